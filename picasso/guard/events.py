"""What happened to each client and to the store, and how it is searched."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from itertools import islice
from typing import Any, NamedTuple

from picasso.errors import SettingError
from picasso.guard.ledger import View
from picasso.store import Entry
from picasso.store.events import Place
from picasso.store.records import canonical_name, iso_time

KINDS = (
    *("enrolment", "import", "attempt", "unanswered", "update", "reset", "lock", "unlock"),
    *("evidence", "data", "move", "deletion", "policy", "revocation", "population"),
)
DECISIONS = ("accept", "reject", "repeat")
MAX_LABEL_LENGTH = 256

Time = str | datetime | None


@dataclass(frozen=True)
class Event:
    """One line of the history. What does not apply to its kind is None."""

    time: str  # ISO 8601, in UTC
    kind: str  # what happened, such as "enrolment", "attempt", "update" or "lock"
    key: str | None = None  # the label of the key that asked for it
    decision: str | None = None  # "repeat" for an attempt that is still open, or was abandoned
    reason: str | None = None
    llr: float | None = None
    threshold: float | None = None
    speaker_llr: float | None = None
    phrase_llr: float | None = None
    presentations: int | None = None
    retry_after: float | None = None
    name: str | None = None  # None for the whole store, and for a client who was deleted
    attempt: str | None = None  # the id of the attempt or the enrolment
    reference: str | None = None
    line: str | None = None
    recordings: tuple[str, ...] = ()  # the SHA-256 of each file that was given
    world_id: str | None = None
    calibration_id: str | None = None  # None for the world model's own
    consent: str | None = None
    likeness: float | None = None  # of a new voice to the one that it replaced, as a log likelihood ratio
    changes: dict[str, Any] | None = None  # of the policy: each field's old and new value
    repeats: tuple[str, ...] = ()  # why an attempt was asked again, each time

    @staticmethod
    def of(name: str | None, entry: Entry) -> "Event":
        lists = {key: tuple(entry.details.get(key, ())) for key in ("recordings", "repeats")}
        details: dict[str, Any] = entry.details | lists | {"name": name}
        return Event(iso_time(entry.time), **{key: value for key, value in details.items() if key in KEYS})


KEYS = frozenset(field.name for field in fields(Event))


class Page(NamedTuple):
    events: list[Event]  # the newest first
    next: str | None  # if there are older ones, the `before` that gives them


@dataclass(frozen=True)
class Origin:
    """Who asked for something, in the keys of its event."""

    key: str | None = None
    reference: str | None = None
    line: str | None = None

    def __post_init__(self) -> None:
        for name in ("reference", "line"):
            object.__setattr__(self, name, label(name, getattr(self, name)))


def label(what: str, text: str | None) -> str | None:
    """An application's own text, once it is sure that it can be kept and shown. A blank one is None."""
    if text is not None and not (
        isinstance(text, str) and len(text) <= MAX_LABEL_LENGTH and not re.search("[\ud800-\udfff]", text)
    ):
        raise SettingError(
            f"the {what} must be text of at most {MAX_LABEL_LENGTH} characters", settings=[what]
        )
    return text if text and text.strip() else None


def client_history(view: View, name: str, limit: int | None) -> list[Event]:
    _check_limit(limit)
    entries = view.tables.events.get(name, since=view.now - view.limits.history_seconds, limit=limit)
    if not entries and name not in view.tables.clients:
        raise view.tables.unknown(name)
    return [Event.of(canonical_name(name), entry) for entry in entries]


def search(
    view: View,
    *,
    name: str | None = None,
    since: Time = None,
    until: Time = None,
    kind: str | None = None,
    decision: str | None = None,
    line: str | None = None,
    reference: str | None = None,
    recording: str | None = None,
    limit: int = 100,
    before: str | None = None,
) -> Page:
    """The events from `since`, and before `until`. A time without a zone is in UTC."""
    _check_limit(limit)
    wanted = {
        "kind": _one_of("kind", kind, KINDS),
        "decision": _one_of("decision", decision, DECISIONS),
        "line": label("line", line),
        "reference": label("reference", reference),
        "recordings": _sha256(recording),
    }
    first = max(_seconds("since", since, -math.inf), view.now - view.limits.history_seconds)
    last = min(Place(_seconds("until", until, math.inf)), _place(before))
    if decision and wanted["kind"] not in (None, "attempt"):  # only an attempt has one
        return Page([], None)
    details = {key: value for key, value in wanted.items() if value}
    found: Iterator = view.tables.events.search(
        details, None if name is None else canonical_name(name), first, last
    )
    page = list(islice(found, min(limit, 2**62)))
    cursor = "_".join(map(str, page[-1].place)) if next(found, None) else None
    return Page([Event.of(each.name, each.entry) for each in page], cursor)


def _check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise SettingError(f"the limit of events is {limit}; give 1 or more", settings=["limit"])


def _one_of(what: str, given: str | None, choices: tuple[str, ...]) -> str | None:
    if given and given.strip().lower() not in choices:
        raise SettingError(
            f"there is no {what} {given[:40]!r}; choose from {', '.join(choices)}", settings=[what]
        )
    return given and given.strip().lower()


def _sha256(given: str | None) -> str | None:
    if given and not re.fullmatch(r"[\da-fA-F]{64}", given):
        raise SettingError("a recording is sought by its file's SHA-256, which has 64 hexadecimal digits")
    return given and given.lower()


def _seconds(what: str, given: Time, default: float) -> float:
    if not given:
        return default
    try:
        # In a URL, the plus of a zone arrives as a space.
        text = re.sub(r"(?<=:\d\d) (?=\d\d:?\d\d$)", "+", str(given).strip().upper())
        time = datetime.fromisoformat(text)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        wanted = "give one such as 2026-01-31 or 2026-01-31T09:30:00+01:00"
        raise SettingError(f"{what}: {str(given)[:40]!r} is not a time; {wanted}", settings=[what]) from None


def _place(cursor: str | None) -> Place:
    if not cursor:
        return Place(math.inf)
    if not (parts := re.fullmatch(r"(-?\d{1,12}(?:\.\d+)?)_([\da-f]{0,32})_(\d{1,15})", cursor, re.ASCII)):
        raise SettingError("`before` is not what an earlier page gave as its `next`", settings=["before"])
    return Place(float(parts[1]), parts[2], int(parts[3]))
