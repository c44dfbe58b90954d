"""The object that an application holds."""

import os
from collections.abc import Iterable
from typing import Self

from picasso.audio import Source, load
from picasso.client.updating import Updating
from picasso.client.words import Said
from picasso.decision import DEFAULT_RISK, Risk
from picasso.engine import enrolling
from picasso.engine.enrolment import Enrolment
from picasso.engine.inputs import load_all, load_strings
from picasso.engine.judgement import MAX_PRESENTATIONS, Result
from picasso.engine.model import WorldModel
from picasso.engine.prompts import PROMPT_DIGITS, PromptedEnrolment, draw_prompt
from picasso.engine.trace import Trace, trace
from picasso.engine.updates import Update
from picasso.errors import SettingError
from picasso.formats.files import write_voiceprint
from picasso.guard.attempt import Attempt, start_attempt
from picasso.guard.guard import Guard
from picasso.guard.history import History
from picasso.guard.keys import Keys
from picasso.guard.limits import DEFAULT_LIMITS, Limits
from picasso.guard.roster import Roster
from picasso.guard.sessions import Sessions
from picasso.guard.state import Terms
from picasso.store import Bundle, Location, MasterKey, Store
from picasso.verifier.desk import Desk
from picasso.world.strings import Answer

StrPath = str | os.PathLike[str]


class Verifier(Desk):
    """Enrols and verifies the clients of one store. Threads may share it.

    `by`, in the calls that take it, names in the client's history who asked.

    >>> with Verifier.open("clients.db") as verifier:
    ...     verifier.enroll("alice", ["take1.wav", "take2.wav", "take3.wav"])
    ...     if verifier.verify("alice", "attempt.wav"):
    ...         open_the_door()
    """

    def __init__(
        self,
        store: Store,
        *,
        world: StrPath | None = None,
        memory: float | None = None,
        guarded: bool = True,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        self.guarded, self.limits = guarded, limits
        roster, updating = Roster(store, world), Updating() if memory is None else Updating(memory)
        super().__init__(roster, History(store, limits, kept=guarded))
        self._guard = Guard(roster, self._history, updating)
        self.keys, self.sessions = Keys(store), Sessions(Guard(roster, History(store, limits), updating))

    @classmethod
    def open(
        cls,
        store: Location | None = None,
        *,
        world: StrPath | None = None,
        memory: float | None = None,
        guarded: bool = True,
        key_file: StrPath | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> Self:
        """`store` is a file or a PostgreSQL URL: by default `$PICASSO_STORE`, or else the user's own file.

        `world` is the model for new clients, by default the shipped one. A client that is in the
        store is always scored with the model that enrolled it, which the store keeps. `memory`
        is the most takes that an updated model rests on: with fewer, it follows a changing voice faster.
        Unless `guarded`, a call judges its recordings alone: that is for experiments. The key in
        `key_file`, or else in `$PICASSO_KEY`, encrypts the store and its exports.
        """
        opened = Store(store, key=MasterKey.find(key_file))
        return cls(opened, world=world, memory=memory, guarded=guarded, limits=limits)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()
        self._roster.forget_clients()

    def enroll(
        self,
        name: str,
        takes: Iterable[Source],
        *,
        text: str | None = None,
        transcriber: str | None = None,
        graph: bool = False,
        replace: bool = False,
        by: str | None = None,
    ) -> Enrolment:
        """Enrol from two or more takes of a password, or raise `EnrolmentError`, naming the take at fault.

        `text` is looked up in place of transcribing the takes, and is not stored. `transcriber` is
        "neural", "hmm" or "alisp". With `graph`, the world HMM keeps each take's variant of the password.
        """
        self._check_free(name, replace)
        model = self._roster.enrolling_world()
        enrolled, enrolment = enrolling.from_takes(
            model, name, takes, text=text, transcriber=transcriber, graph=graph
        )
        self._add(name, model, enrolled, replace, by)
        return enrolment

    def enroll_prompted(
        self,
        name: str,
        takes: Iterable[tuple[Source, str]],
        *,
        transcriber: str | None = None,
        replace: bool = False,
        by: str | None = None,
    ) -> PromptedEnrolment:
        """Enrol from (audio, text) pairs of digit strings or single digits, which must hold all ten."""
        self._check_free(name, replace)
        model = self._roster.enrolling_world()
        enrolled, enrolment = enrolling.from_strings(model, name, takes, transcriber=transcriber)
        self._add(name, model, enrolled, replace, by)
        return enrolment

    def prompt(self, name: str, *, digits: int = PROMPT_DIGITS) -> str:
        """A random string to ask a prompted client for, such as "4 7 0 2 9". It serves one attempt."""
        record = self.store.get(name)
        if not self._roster.current(record).voiceprint.prompted:
            raise SettingError(f"client {name!r} has a password, and answers no prompts; enrol its digits")
        prompt = draw_prompt(digits)
        if self.guarded:
            self._guard.remember_prompt(record, tuple(prompt.split()))
        return prompt

    def verify(
        self,
        name: str,
        *audio: Source,
        prompt: str | None = None,
        risk: Risk = DEFAULT_RISK,
        limit: int = MAX_PRESENTATIONS,
        adapt: bool = False,
        by: str | None = None,
    ) -> Result:
        """Decide on one or more successive presentations: each a path, bytes, or (samples, rate).

        After a `repeat`, call again with the same presentations and one more to continue the attempt.
        """
        record = self.store.get(name)
        terms = Terms(self._roster.current(record).read_prompt(prompt), risk, limit, adapt, by)
        if not (recordings := load_all(audio, "presentation")):
            raise SettingError("there is nothing to verify; give a recording")
        return start_attempt(self._guard, record, terms, recordings).present_all(recordings)

    def attempt(
        self,
        name: str,
        *,
        prompt: str | None = None,
        risk: Risk = DEFAULT_RISK,
        limit: int = MAX_PRESENTATIONS,
        adapt: bool = False,
        by: str | None = None,
    ) -> Attempt:
        """Start an attempt of at most `limit` presentations. A prompted client needs the `prompt`.

        With `adapt`, the client's model learns once several attempts have been accepted beyond doubt.
        """
        record = self.store.get(name)
        terms = Terms(self._roster.current(record).read_prompt(prompt), risk, limit, adapt, by)
        return start_attempt(self._guard, record, terms)

    def update(
        self, name: str, takes: Iterable[Source], *, prompt: str | None = None, by: str | None = None
    ) -> Update:
        """Learn from takes that are known to be the client's: from all, or on `EnrolmentError` from none.

        A recording that was used before is skipped. A prompted client's takes all say `prompt`.
        """
        client = self._roster.current(record := self.store.get(name))
        words, world = client.read_prompt(prompt), client.model.extractor
        said = [Said(Answer(world, each), words) for each in load_all(takes, "take")]
        return self._guard.learner.update(record, said, by)

    def update_prompted(
        self, name: str, takes: Iterable[tuple[Source, str]], *, by: str | None = None
    ) -> Update:
        """`update` a prompted client from (audio, text) pairs."""
        client = self._roster.current(record := self.store.get(name))
        if not client.voiceprint.prompted:
            raise SettingError(f"client {name!r} has a password; give its takes alone", settings=["prompted"])
        return self._guard.learner.update(record, load_strings(client.model.extractor, takes), by)

    def trace(self, name: str, audio: Source, *, prompt: str | None = None) -> Trace:
        """The states, units and ratio of each frame of one presentation. The guard does not see it."""
        client = self._roster.current(self.store.get(name))
        return trace(client, Answer(client.model.extractor, load(audio)), client.read_prompt(prompt))

    def _check_free(self, name: str, replace: bool) -> None:
        if not replace:
            with self.store.transaction() as tables:
                tables.check_free(name)

    def _add(
        self,
        name: str,
        model: WorldModel,
        enrolled: enrolling.Enrolled,
        replace: bool,
        by: str | None,
    ) -> None:
        bundle = Bundle.new(name, write_voiceprint(enrolled.voiceprint), model.data, enrolled.fingerprints)
        self._keep(bundle, "enrolment", replace, by)
