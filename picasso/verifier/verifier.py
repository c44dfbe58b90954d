"""The object that an application holds."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Self

from picasso.audio import Source, load
from picasso.client.updating import Updating
from picasso.client.words import Said
from picasso.decision import DEFAULT_RISK, Risk
from picasso.errors import ClientExistsError, EnrolmentError, SettingError
from picasso.store import ClientRecord, ClientSummary, Store, default_path, read_export
from picasso.verifier.attempt import Attempt
from picasso.verifier.enrolment import Enrolment, enrol_password
from picasso.verifier.inputs import load_all, load_strings
from picasso.verifier.judge import Judge
from picasso.verifier.judging import MAX_PRESENTATIONS, Result
from picasso.verifier.model import WorldModel
from picasso.verifier.prompts import PROMPT_DIGITS, PromptedEnrolment, draw_prompt, enrol_digits
from picasso.verifier.screening import screen_takes
from picasso.verifier.trace import Trace, trace
from picasso.verifier.updates import Update, learn_if_sure, learn_vouched
from picasso.verifier.voiceprint import PASSWORD, Voiceprint
from picasso.world import Take
from picasso.world.strings import Answer

StrPath = str | os.PathLike[str]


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


class Verifier:
    """Enrols and verifies the clients of one store. Threads may share it.

    >>> with Verifier.open("clients.db") as verifier:
    ...     verifier.enroll("alice", ["take1.wav", "take2.wav", "take3.wav"])
    ...     if verifier.verify("alice", "attempt.wav"):
    ...         open_the_door()
    """

    def __init__(self, store: Store, *, world: StrPath | None = None, memory: float | None = None) -> None:
        self._store, self._updating = store, Updating() if memory is None else Updating(memory)
        self._enrolling_world = lru_cache(1)(lambda: WorldModel.load(world))
        self._stored_world = lru_cache(4)(self._read_world)
        self._laid_out = lru_cache(32)(self._read_client)

    @classmethod
    def open(
        cls, store: StrPath | None = None, *, world: StrPath | None = None, memory: float | None = None
    ) -> Self:
        """`store` is by default `$PICASSO_STORE`, or else a file in the user's data folder.

        `world` is the model for new clients, by default the shipped one. A client that is in the
        store is always scored with the model that enrolled it, which the store keeps. `memory`
        is the most takes that an updated model rests on: with fewer, it follows a changing voice faster.
        """
        return cls(Store(default_path() if store is None else store), world=world, memory=memory)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()
        self._laid_out.cache_clear()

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
        self._check_free(name, replace)
        recordings = load_all(takes, "take")
        if len(recordings) < 2:
            raise EnrolmentError(f"enrolment needs at least two takes, and got {len(recordings)}; give three")
        model = self._enrolling_world()
        heard = [Take.of(model.extractor, recording) for recording in recordings]
        screen_takes(heard)
        client, enrolment = enrol_password(
            name, model, heard, transcriber=transcriber, text=text, graph=graph
        )
        voiceprint = Voiceprint.of({PASSWORD: client}, recordings)
        self._store.add(name, voiceprint.to_bytes(), model.data, world_id=model.id, replace=replace)
        return enrolment

    def enroll_prompted(
        self,
        name: str,
        takes: Iterable[tuple[Source, str]],
        *,
        transcriber: str | None = None,
        replace: bool = False,
    ) -> PromptedEnrolment:
        """Enrol from (audio, text) pairs of digit strings or single digits, which must hold all ten."""
        self._check_free(name, replace)
        model = self._enrolling_world()
        transcriber = transcriber or model.calibration.transcriber
        model.calibration.fusion(transcriber)
        voiceprint, enrolment = enrol_digits(name, model, load_strings(model.extractor, takes), transcriber)
        self._store.add(name, voiceprint.to_bytes(), model.data, world_id=model.id, replace=replace)
        return enrolment

    def prompt(self, name: str, *, digits: int = PROMPT_DIGITS) -> str:
        """A random string to ask a prompted client for, such as "4 7 0 2 9". Use each one once."""
        if not Voiceprint.from_bytes(self._store.get(name).voiceprint, name=f"client {name!r}").prompted:
            raise SettingError(f"client {name!r} has a password, and answers no prompts; enrol it --prompted")
        return draw_prompt(digits)

    def verify(
        self,
        name: str,
        *audio: Source,
        prompt: str | None = None,
        risk: Risk = DEFAULT_RISK,
        limit: int = MAX_PRESENTATIONS,
        adapt: bool = False,
    ) -> Result:
        """Decide on one or more successive presentations: each a path, bytes, or (samples, rate)."""
        attempt = self.attempt(name, prompt=prompt, risk=risk, limit=limit, adapt=adapt)
        for recording in load_all(audio, "presentation"):
            if not attempt.finished:
                attempt.present(recording)
        if attempt.result is None:
            raise SettingError("there is nothing to verify; give a recording")
        return attempt.result

    def attempt(
        self,
        name: str,
        *,
        prompt: str | None = None,
        risk: Risk = DEFAULT_RISK,
        limit: int = MAX_PRESENTATIONS,
        adapt: bool = False,
    ) -> Attempt:
        """Start an attempt of at most `limit` presentations. A prompted client needs the `prompt`.

        With `adapt`, the client's model learns from a presentation that is accepted beyond doubt.
        """
        record = self._store.get(name)
        client = self._client(record)
        words = client.read_prompt(prompt)
        return Attempt(
            client, words, risk, limit, partial(self._adapt, record, words, risk) if adapt else None
        )

    def update(self, name: str, takes: Iterable[Source], *, prompt: str | None = None) -> Update:
        """Learn from takes that are known to be the client's: from all, or on `EnrolmentError` from none.

        A recording that was used before is skipped. A prompted client's takes all say `prompt`.
        """
        record = self._store.get(name)
        client = self._client(record)
        words, world = client.read_prompt(prompt), client.model.extractor
        return self._update(record, [Said(Answer(world, each), words) for each in load_all(takes, "take")])

    def update_prompted(self, name: str, takes: Iterable[tuple[Source, str]]) -> Update:
        """`update` a prompted client from (audio, text) pairs."""
        record = self._store.get(name)
        client = self._client(record)
        if not client.voiceprint.prompted:
            raise SettingError(f"client {name!r} has a password; give its takes without --prompted")
        return self._update(record, load_strings(client.model.extractor, takes))

    def reset(self, name: str) -> None:
        """Undo every update, back to the enrolled model."""
        self._store.reset(name)
        self._laid_out.cache_clear()

    def trace(self, name: str, audio: Source, *, prompt: str | None = None) -> Trace:
        """The states, units and ratio of each frame of one presentation, as `verify --plot` draws them."""
        client = self._client(self._store.get(name))
        return trace(client, Answer(client.model.extractor, load(audio)), client.read_prompt(prompt))

    def clients(self) -> list[ClientSummary]:
        return self._store.clients()

    def client(self, name: str) -> ClientInfo:
        record = self._store.get(name)
        voiceprint = Voiceprint.from_bytes(record.voiceprint, name=f"client {name!r}")
        mode = "prompted" if voiceprint.prompted else "password"
        details = mode, voiceprint.transcriber, voiceprint.takes, len(record.voiceprint)
        return ClientInfo(record.name, record.created, record.updated, record.world_id, *details)

    def delete(self, name: str) -> None:
        self._store.delete(name)
        self._laid_out.cache_clear()

    def export_client(self, name: str, path: StrPath) -> None:
        """Write the client, with its world model, to a file that only its owner can read."""
        self._store.export(name, path)

    def import_client(self, path: StrPath, *, replace: bool = False) -> str:
        """Add an exported client, and return its name."""
        record, world = read_export(path)
        model = WorldModel.from_bytes(world, name=str(path))
        for voiceprint in (record.voiceprint, record.enrolled):
            Judge.from_bytes(model, voiceprint, name=str(path))
        return self._store.restore(record, world, replace=replace).name

    def _check_free(self, name: str, replace: bool) -> None:
        if not replace and name in self._store:
            raise ClientExistsError(f"client {name!r} exists already; give --replace to overwrite it")

    def _update(self, heard_by: ClientRecord, takes: Sequence[Said]) -> Update:
        if not takes:
            raise SettingError("there is nothing to update with; give a take")
        skipped: list[str] = []

        def learn(client: Judge, enrolled: Judge) -> Voiceprint | None:
            voiceprint, skipped[:] = learn_vouched(client, enrolled.voiceprint, takes, self._updating)
            return voiceprint if len(skipped) < len(takes) else None

        voiceprint, _ = self._change(heard_by, learn)
        return Update(heard_by.name, len(takes) - len(skipped), tuple(skipped), voiceprint.takes)

    def _adapt(self, heard_by: ClientRecord, words: tuple[str, ...], risk: Risk, answer: Answer) -> bool:
        learn = partial(learn_if_sure, said=Said(answer, words), updating=self._updating, risk=risk)
        return self._change(heard_by, learn)[1]

    def _change(
        self, heard_by: ClientRecord, learn: Callable[[Judge, Judge], Voiceprint | None]
    ) -> tuple[Voiceprint, bool]:
        """Store `learn(current, enrolled)`, unless it is None. Returns what is stored, and if it is new."""
        enrolled = self._laid_out(heard_by.world_id, heard_by.enrolled, heard_by.name)
        # Most attempts teach nothing, and should not wait for the store's one writer.
        if (learned := learn(self._client(heard_by), enrolled)) is None:
            return self._client(heard_by).voiceprint, False

        def change(record: ClientRecord) -> bytes:
            nonlocal learned
            if (record.world_id, record.enrolled) != (heard_by.world_id, heard_by.enrolled):
                raise EnrolmentError(f"client {record.name!r} was enrolled anew meanwhile; try again")
            if record.voiceprint != heard_by.voiceprint:  # another update came first
                learned = learn(self._client(record), enrolled)
            return learned.to_bytes() if learned else record.voiceprint

        stored = self._store.update(heard_by.name, change)
        return self._client(stored).voiceprint, learned is not None

    def _client(self, record: ClientRecord) -> Judge:
        return self._laid_out(record.world_id, record.voiceprint, record.name)

    def _read_world(self, world_id: str) -> WorldModel:
        return WorldModel.from_bytes(self._store.world(world_id), name=str(self._store.path))

    def _read_client(self, world_id: str, voiceprint: bytes, name: str) -> Judge:
        return Judge.from_bytes(self._stored_world(world_id), voiceprint, name=f"client {name!r}")
