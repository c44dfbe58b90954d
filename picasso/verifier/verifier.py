"""The object that an application holds."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from picasso.audio import Recording, Source, load
from picasso.decision import DEFAULT_RISK, Risk
from picasso.errors import ClientExistsError, EnrolmentError, FormatError, SettingError
from picasso.scoring import Scorer
from picasso.store import ClientSummary, Store, default_path, read_export
from picasso.verifier.attempt import Attempt
from picasso.verifier.enrolment import Enrolment, describe, make_client
from picasso.verifier.judging import MAX_PRESENTATIONS, Result
from picasso.verifier.model import WorldModel
from picasso.verifier.screening import MAX_TAKES, screen_copies, screen_password, screen_take
from picasso.verifier.trace import Trace, trace
from picasso.verifier.voiceprint import Voiceprint

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class ClientInfo:
    """What may be shown of a client. It says nothing of the password."""

    name: str
    created: str
    updated: str
    world_id: str
    transcriber: str
    takes: float
    size: int  # of the voiceprint, in bytes


class Verifier:
    """Enrols and verifies the clients of one store. Threads may share it.

    >>> with Verifier.open("clients.db") as verifier:
    ...     verifier.enroll("alice", ["take1.wav", "take2.wav", "take3.wav"])
    ...     if verifier.verify("alice", "attempt.wav"):
    ...         open_the_door()
    """

    def __init__(self, store: Store, *, world: StrPath | None = None) -> None:
        self._store = store
        self._enrolling_world = lru_cache(1)(lambda: WorldModel.load(world))
        self._stored_world = lru_cache(4)(self._read_world)
        self._scorer = lru_cache(32)(self._read_scorer)

    @classmethod
    def open(cls, store: StrPath | None = None, *, world: StrPath | None = None) -> Self:
        """`store` is by default `$PICASSO_STORE`, or else a file in the user's data folder.

        `world` is the model for new clients, by default the shipped one. A client that is in the
        store is always scored with the model that enrolled it, which the store keeps.
        """
        return cls(Store(default_path() if store is None else store), world=world)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()
        self._scorer.cache_clear()

    def enroll(
        self,
        name: str,
        takes: Iterable[Source],
        *,
        text: str | None = None,
        transcriber: str | None = None,
        graph: bool = False,
        replace: bool = False,
    ) -> Enrolment:
        """Enrol from two or more takes of a password, or raise `EnrolmentError`, naming the take at fault.

        `text` is looked up in place of transcribing the takes, and is not stored. `transcriber` is
        "neural", "hmm" or "alisp". With `graph`, the world HMM keeps each take's variant of the password.
        """
        if not replace and name in self._store:
            raise ClientExistsError(f"client {name!r} exists already; give --replace to overwrite it")
        recordings = _load_all(takes, "take")
        if len(recordings) < 2:
            raise EnrolmentError(f"enrolment needs at least two takes, and got {len(recordings)}; give three")
        model = self._enrolling_world()
        transcriber = transcriber or model.transcriber
        model.calibration(transcriber)
        heard = [model.world.hear(recording) for recording in recordings]
        for recording, take in zip(recordings, heard, strict=True):
            screen_take(recording, take)
        screen_copies(recordings)
        screen_password(model, heard)
        client = make_client(
            model.world, model.training, heard, transcriber=transcriber, text=text, graph=graph
        )
        enrolment = describe(name, Scorer(model.world, client), heard)
        self._store.add(name, Voiceprint(client).to_bytes(), model.data, world_id=model.id, replace=replace)
        return enrolment

    def verify(
        self, name: str, *audio: Source, risk: Risk = DEFAULT_RISK, limit: int = MAX_PRESENTATIONS
    ) -> Result:
        """Decide on one or more successive presentations: each a path, bytes, or (samples, rate)."""
        attempt = self.attempt(name, risk=risk, limit=limit)
        for recording in _load_all(audio, "presentation"):
            if not attempt.finished:
                attempt.present(recording)
        if attempt.result is None:
            raise SettingError("there is nothing to verify; give a recording")
        return attempt.result

    def attempt(self, name: str, *, risk: Risk = DEFAULT_RISK, limit: int = MAX_PRESENTATIONS) -> Attempt:
        """Start an attempt of at most `limit` presentations."""
        return Attempt(*self._open_client(name), risk, limit)

    def trace(self, name: str, audio: Source) -> Trace:
        """The states, units and ratio of each frame of one presentation, as `verify --plot` draws them."""
        model, scorer = self._open_client(name)
        return trace(scorer, model.world.hear(load(audio)))

    def clients(self) -> list[ClientSummary]:
        return self._store.clients()

    def client(self, name: str) -> ClientInfo:
        record = self._store.get(name)
        model = Voiceprint.from_bytes(record.voiceprint, name=f"client {name!r}").password
        details = model.phrase.transcriber, model.takes, len(record.voiceprint)
        return ClientInfo(record.name, record.created, record.updated, record.world_id, *details)

    def delete(self, name: str) -> None:
        self._store.delete(name)
        self._scorer.cache_clear()

    def export_client(self, name: str, path: StrPath) -> None:
        """Write the client, with its world model, to a file that only its owner can read."""
        self._store.export(name, path)

    def import_client(self, path: StrPath, *, replace: bool = False) -> str:
        """Add an exported client, and return its name."""
        record, world = read_export(path)
        model = WorldModel.from_bytes(world, name=str(path))
        for voiceprint in (record.voiceprint, record.enrolled):
            _scorer_of(model, voiceprint, str(path))
        return self._store.restore(record, world, replace=replace).name

    def _open_client(self, name: str) -> tuple[WorldModel, Scorer]:
        record = self._store.get(name)
        return self._stored_world(record.world_id), self._scorer(
            record.world_id, record.voiceprint, record.name
        )

    def _read_world(self, world_id: str) -> WorldModel:
        return WorldModel.from_bytes(self._store.world(world_id), name=str(self._store.path))

    def _read_scorer(self, world_id: str, voiceprint: bytes, name: str) -> Scorer:
        return _scorer_of(self._stored_world(world_id), voiceprint, f"client {name!r}")


def _scorer_of(model: WorldModel, voiceprint: bytes, name: str) -> Scorer:
    try:
        return Scorer(model.world, Voiceprint.from_bytes(voiceprint, name=name).password)
    except (ValueError, IndexError) as error:
        raise FormatError(f"{name}: the voiceprint does not fit its world model; enrol it again") from error


def _load_all(sources: Iterable[Source], noun: str) -> list[Recording]:
    """Audio that has no path is named by its place, as in "take 2"."""
    given = [sources] if isinstance(sources, str | bytes | os.PathLike) else list(sources)
    if len(given) > MAX_TAKES:
        raise SettingError(f"{len(given)} {noun}s are too many; give at most {MAX_TAKES} at a time")
    return [
        load(source, name=None if isinstance(source, str | os.PathLike | Recording) else f"{noun} {number}")
        for number, source in enumerate(given, 1)
    ]
