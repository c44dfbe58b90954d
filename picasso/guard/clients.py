"""Finding clients, saying what is held about them, and erasing them."""

import math
import unicodedata
from dataclasses import asdict, dataclass
from typing import Any

from picasso.errors import SettingError
from picasso.guard import locks
from picasso.guard.events import Event
from picasso.guard.guard import Guard
from picasso.guard.keys import revoke
from picasso.guard.ledger import View
from picasso.store import ClientSummary, Store
from picasso.store.events import NOBODY, Place
from picasso.store.records import iso_time, tag_of


@dataclass(frozen=True)
class ClientInfo:
    """What may be shown of a client. It says nothing of the password."""

    name: str
    created: str
    updated: str
    world_id: str
    mode: str  # "password" or "prompted"
    transcriber: str
    takes: float
    size: int  # of the voiceprint, in bytes
    failures: int = 0  # attempts in a row that were not accepted
    retry_after: int | None = None  # the seconds until its lock ends, if it is locked
    calibration_id: str | None = None  # None for the world model's own
    consent: str | None = None
    used: str | None = None  # when it last enrolled, was updated or was accepted


@dataclass(frozen=True)
class Listed(ClientSummary):
    moved: bool | None = None  # whether it has the policy's world model; None if the policy names none


def find(view: View, search: str, offset: int, limit: int | None) -> list[Listed]:
    """The name itself comes first, then its other spellings, then names that begin with it, and the rest."""
    if offset < 0 or (limit is not None and limit < 1):
        raise SettingError(
            "give an offset of 0 or more, and a limit of 1 or more", settings=["offset", "limit"]
        )
    names = view.tables.clients.names()
    if part := _folded(search):
        exact, folded = unicodedata.normalize("NFC", search), ((name, _folded(name)) for name in names)
        ranks = [
            (name != exact, each != part, not each.startswith(part), name)
            for name, each in folded
            if part in each
        ]
        names = [rank[-1] for rank in sorted(ranks)]
    chosen, found = view.tables.worlds.chosen, view.tables.clients.summaries(names[offset:][:limit])
    return [Listed(**vars(each), moved=each.world_id == chosen if chosen else None) for each in found]


def describe(guard: Guard, name: str) -> ClientInfo:
    with guard.ledger.read() as view:
        record, profile = view.tables.client(name), view.tables.profiles.get(name)
        lock = view.tables.tallies.get(name).failures, locks.retry_after(view, name)
    voiceprint = guard.roster.current(record).voiceprint
    mode = "prompted" if voiceprint.prompted else "password"
    return ClientInfo(
        *(record.name, record.created, record.updated, record.world_id),
        *(mode, voiceprint.transcriber, voiceprint.takes, len(record.voiceprint)),
        *lock,
        record.calibration_id,
        profile.consent,
        iso_time(profile.used) if profile.used else None,
    )


def disclose(guard: Guard, name: str, by: str | None) -> dict[str, Any]:
    """Voiceprints and fingerprints are only described: their numbers would help a thief, and no reader."""
    info = describe(guard, name)
    with guard.ledger.write() if guard.ledger.guarded else guard.ledger.read() as view:
        tables = view.tables
        record, fingerprints = tables.client(name), tables.fingerprints.get(name)
        events = [asdict(Event.of(record.name, entry)) for entry in tables.events.get(name)]
        held = {
            "first": record.enrolled,
            "updated": record.voiceprint if record.voiceprint != record.enrolled else None,
        }
        held["for_a_new_model"] = tables.successors.get(name, tables.successors.world_id(name))
        view.note(name, "data", key=by)
        return asdict(info) | {
            "voiceprints": {
                "about": "Statistics of how this person says the password or digits, with no audio or text.",
                "bytes": {kind: len(content) for kind, content in held.items() if content},
            },
            "fingerprints": {
                "about": "A sketch of each recording, by which a replay is known. It cannot be played.",
                "enrolment": sum(each.enrolled for each in fingerprints),
                "later": sum(not each.enrolled for each in fingerprints),
            },
            "open_sessions": tables.sessions.count_open(view.now, name),
            "history_days": view.policy.history_days,
            "expire_days": view.policy.expire_days,
            "history": events,
        }


def delete(view: View, name: str, by: str | None) -> None:
    view.tables.delete(name)
    view.note(name, "deletion", key=by)


def catch_up(guard: Guard, newer: Store, by: str | None) -> tuple[int, int]:
    """Repeat the deletions and revocations that a newer copy of the store records. Returns their numbers."""
    newer.check()
    with newer.transaction() as tables:
        deleted: dict[str, float] = {}
        for found in tables.events.search({"kind": "deletion"}, None, -math.inf, Place(math.inf)):
            deleted.setdefault(found.place.tag, found.entry.time)
        revoked = [
            entry for entry in tables.events.of(NOBODY).values() if entry.details["kind"] == "revocation"
        ]
    with guard.on_duty.ledger.write() as view:
        # A name that was added after its deletion is another client, and so is a key with an old label.
        clients = [
            client.name
            for client in view.tables.clients.summaries()
            if (time := deleted.get(tag_of(client.name)))
            and client.created <= iso_time(time)
            and not any(each.time >= time and not each.sealed for each in view.tables.events.get(client.name))
        ]
        labels = [
            key.label
            for key in view.tables.keys.all()
            if any(entry.details["changes"] == asdict(key) for entry in revoked)
        ]
        for name in clients:
            delete(view, name, by)
        for label in labels:
            revoke(view, label, by)
    return len(clients), len(labels)


def _folded(text: str) -> str:
    """Without case, accents and repeated spaces."""
    if not text.isascii():
        text = "".join(
            each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each)
        )
    return " ".join(text.casefold().split())
