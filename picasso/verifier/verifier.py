"""The object that an application holds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace as replaced
from typing import Self

from picasso.audio import Recording, Source, load
from picasso.client.updating import Updating
from picasso.client.words import Said
from picasso.decision import Risk
from picasso.engine import enrolling
from picasso.engine.inputs import load_all, load_strings
from picasso.engine.model import WorldModel
from picasso.engine.prompts import PROMPT_DIGITS, draw_prompt
from picasso.engine.rating import Enrolment, PromptedEnrolment
from picasso.engine.result import MAX_PRESENTATIONS, Result
from picasso.engine.trace import Trace, trace
from picasso.engine.updates import Update
from picasso.errors import SettingError
from picasso.guard import attempt, learning, population
from picasso.guard.attempt import Attempt
from picasso.guard.enrolments import Application
from picasso.guard.events import Origin
from picasso.guard.guard import Guard
from picasso.guard.keys import Keys
from picasso.guard.ledger import Ledger
from picasso.guard.limits import Limits
from picasso.guard.roster import Roster
from picasso.guard.sessions import Sessions
from picasso.guard.state import Terms
from picasso.output import StrPath
from picasso.store import Location, MasterKey, Store
from picasso.verifier.desk import Desk
from picasso.world.strings import Answer


class Verifier(Desk):
    """Enrols and verifies the clients of one store. Threads may share it.

    `by`, `reference` and `line`, in the calls that take them, go into the history: who asked, the
    application's own id for the request, and the trunk or app that it came over.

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
        limits: Limits | None = None,
    ) -> None:
        updating = Updating() if memory is None else Updating(memory)
        super().__init__(Guard(Ledger(store, limits, guarded), Roster(store, world), updating))
        self.guarded = guarded
        self.keys, self.sessions = Keys(self._guard.on_duty.ledger), Sessions(self._guard)

    @classmethod
    def open(
        cls,
        store: Location | None = None,
        *,
        world: StrPath | None = None,
        memory: float | None = None,
        guarded: bool = True,
        key_file: StrPath | None = None,
        limits: Limits | None = None,
    ) -> Self:
        """`store` is a file or a PostgreSQL URL: by default `$PICASSO_STORE`, or else the user's own file.

        `world` is the model for new clients, by default the policy's. A client that is in the
        store is scored with its own model, which the store keeps, until it has moved to another. `memory`
        is the most takes that an updated model rests on: with fewer, it follows a changing voice faster.
        Unless `guarded`, a call judges its recordings alone: that is for experiments. The key in
        `key_file`, or else in `$PICASSO_KEY`, encrypts a new store, and exports. `limits` bind this
        verifier alone.
        """
        opened = Store(store, key=MasterKey.find(key_file))
        return cls(opened, world=world, memory=memory, guarded=guarded, limits=limits)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the store, and forget the voiceprints that are held in memory."""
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
        consent: str | None = None,
        by: str | None = None,
        reference: str | None = None,
        line: str | None = None,
    ) -> Enrolment:
        """Enrol from two or more takes of a password, or raise `EnrolmentError`, naming the take at fault.

        `text` is looked up in place of transcribing the takes, and is not stored. `transcriber` is
        "neural", "hmm" or "alisp". With `graph`, the world HMM keeps each take's variant of the password.
        """
        application = Application(name, replace, Origin(by, reference, line), consent)
        model, recordings = self._model_for(application), load_all(takes, "take")
        enrolled, enrolment = enrolling.from_takes(
            model, name, recordings, text=text, transcriber=transcriber, graph=graph
        )
        return replaced(
            enrolment, likeness=self._add(application, model, enrolled, [(each, ()) for each in recordings])
        )

    def enroll_prompted(
        self,
        name: str,
        takes: Iterable[tuple[Source, str]],
        *,
        transcriber: str | None = None,
        replace: bool = False,
        consent: str | None = None,
        by: str | None = None,
        reference: str | None = None,
        line: str | None = None,
    ) -> PromptedEnrolment:
        """Enrol from (audio, text) pairs of digit strings or single digits, which must hold all ten."""
        application = Application(name, replace, Origin(by, reference, line), consent)
        model = self._model_for(application)
        said = load_strings(model.extractor, takes)
        enrolled, enrolment = enrolling.from_strings(model, name, said, transcriber=transcriber)
        strings = [(each.answer.recording, each.words) for each in said]
        return replaced(enrolment, likeness=self._add(application, model, enrolled, strings))

    def prompt(self, name: str, *, digits: int = PROMPT_DIGITS) -> str:
        """A random string to ask a prompted client for, such as "4 7 0 2 9". It serves one attempt."""
        if not self._roster.current(record := self.store.get(name)).voiceprint.prompted:
            raise SettingError(f"client {name!r} has a password, and answers no prompts; enrol its digits")
        if not self.guarded:
            return draw_prompt(digits)
        with self._ledger.write() as view:
            return " ".join(attempt.remember_prompt(view, record, digits))

    def verify(
        self,
        name: str,
        *audio: Source,
        prompt: str | None = None,
        risk: Risk | None = None,
        limit: int = MAX_PRESENTATIONS,
        adapt: bool = False,
        by: str | None = None,
        reference: str | None = None,
        line: str | None = None,
    ) -> Result:
        """Decide on one or more successive presentations: each a path, bytes, or (samples, rate).

        Without a `risk`, the policy's threshold counts. After a `repeat`, call again with the same
        presentations and one more to continue the attempt.
        """
        if not (recordings := load_all(audio, "presentation")):
            raise SettingError("there is nothing to verify; give a recording")
        return self._start(
            name, prompt, risk, limit, adapt, Origin(by, reference, line), recordings
        ).present_all(recordings)

    def attempt(
        self,
        name: str,
        *,
        prompt: str | None = None,
        risk: Risk | None = None,
        limit: int = MAX_PRESENTATIONS,
        adapt: bool = False,
        by: str | None = None,
        reference: str | None = None,
        line: str | None = None,
    ) -> Attempt:
        """Start an attempt of at most `limit` presentations. A prompted client needs the `prompt`.

        With `adapt`, the client's model learns once several attempts have been accepted beyond doubt.
        """
        return self._start(name, prompt, risk, limit, adapt, Origin(by, reference, line))

    def update(
        self,
        name: str,
        takes: Iterable[Source],
        *,
        prompt: str | None = None,
        by: str | None = None,
        reference: str | None = None,
        line: str | None = None,
    ) -> Update:
        """Learn from takes that are known to be the client's: from all, or on `EnrolmentError` from none.

        A recording that was used before is skipped. A prompted client's takes all say `prompt`.
        """
        client = self._roster.current(record := self.store.get(name))
        words, world = client.read_prompt(prompt), client.model.extractor
        said = [Said(Answer(world, each), words) for each in load_all(takes, "take")]
        return learning.update(self._guard, record, said, Origin(by, reference, line))

    def update_prompted(
        self, name: str, takes: Iterable[tuple[Source, str]], *, by: str | None = None
    ) -> Update:
        """`update` a prompted client from (audio, text) pairs."""
        client = self._roster.current(record := self.store.get(name))
        if not client.voiceprint.prompted:
            raise SettingError(f"client {name!r} has a password; give its takes alone", settings=["prompted"])
        return learning.update(self._guard, record, load_strings(client.model.extractor, takes), Origin(by))

    def trace(self, name: str, audio: Source, *, prompt: str | None = None, by: str | None = None) -> Trace:
        """The states, units and ratio of each frame of one presentation. It is an event, and no attempt."""
        client, recording = self._roster.current(self.store.get(name)), load(audio)
        found = trace(client, Answer(client.model.extractor, recording), client.read_prompt(prompt))
        if self.guarded:
            with self._ledger.write() as view:
                files = (recording.file_sha256,) if recording.file_sha256 else ()
                view.note(view.tables.client(name).name, "evidence", key=by, recordings=files)
        return found

    def _start(
        self,
        name: str,
        prompt: str | None,
        risk: Risk | None,
        limit: int,
        adapt: bool,
        origin: Origin,
        given: Sequence[Recording] = (),
    ) -> Attempt:
        words = self._roster.current(record := self.store.get(name)).read_prompt(prompt)
        with self._ledger.read() as view:
            terms = Terms(risk or view.policy.risk, words, limit, adapt, origin)
            return attempt.start(self._guard, view, record, terms, given)

    def _model_for(self, application: Application) -> WorldModel:
        with self._ledger.read() as view:
            application.check(view)
        return self._roster.enrolling_world()

    def _add(
        self,
        application: Application,
        model: WorldModel,
        enrolled: enrolling.Enrolled,
        takes: list[tuple[Recording, tuple[str, ...]]],
    ) -> float | None:
        application, bundle = application.hearing(self._guard, takes), application.bundle(model, enrolled)
        with self._ledger.write(create=True) as view:
            record = application.grant(view, bundle)
        population.refit(self._guard, record)
        return application.likeness
