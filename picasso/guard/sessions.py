"""Attempts and enrolments that live in the store, so that any process can continue them by their id."""

import hashlib
import secrets
import uuid
from dataclasses import dataclass, field, replace

from picasso.audio import Source, load
from picasso.decision import Risk
from picasso.engine import enrolling
from picasso.engine.enrolling import EnrolmentState, EnrolmentStep
from picasso.engine.prompts import PROMPT_DIGITS
from picasso.engine.result import MAX_PRESENTATIONS, Result
from picasso.errors import SettingError
from picasso.guard import admission, attempt, decoys, population
from picasso.guard.attempt import ATTEMPT, Attempt
from picasso.guard.codec import decode, encode
from picasso.guard.enrolments import Application
from picasso.guard.events import Origin
from picasso.guard.guard import Guard
from picasso.guard.ledger import View
from picasso.guard.state import AttemptState, Terms
from picasso.store import Session
from picasso.store.records import canonical_name, iso_time

ENROLMENT = "enrolment"


@dataclass(frozen=True)
class Ticket:
    """A session that has just started. The `token` is for the caller, and can only send audio to it."""

    id: str = field(repr=False)
    token: str = field(repr=False)
    prompt: str | None
    expires: str  # ISO 8601, in UTC
    takes_needed: int | None = None  # of an enrolment


@dataclass(frozen=True)
class AttemptInfo:
    id: str = field(repr=False)
    name: str
    prompt: str | None
    expires: str
    finished: bool  # decided or expired
    result: Result | None  # None before the first presentation
    reference: str | None = None
    line: str | None = None


@dataclass(frozen=True)
class _OpenEnrolment:
    application: Application
    state: bytes  # the engine's
    last: bytes = b""  # the digest of its latest take

    def step(self, token: str | None) -> EnrolmentStep:
        """How like the replaced voice a take is would guide an imitator, so a token is not told."""
        step = EnrolmentState.from_bytes(self.state).step
        return step if token or step.state != "done" else replace(step, likeness=self.application.likeness)


def for_caller(result: Result) -> dict[str, str | None]:
    """All that the person who spoke may learn: the decision, and why to repeat."""
    return {"decision": result.decision, "reason": result.reason if result.decision == "repeat" else None}


class Sessions:
    """Always guarded. A call checks its `token`; without one, the application vouches for the caller."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard.on_duty
        self._ledger, self._roster = self._guard.ledger, guard.roster

    def start_attempt(
        self,
        name: str,
        *,
        risk: Risk | None = None,
        limit: int = MAX_PRESENTATIONS,
        adapt: bool = False,
        by: str | None = None,
        reference: str | None = None,
        line: str | None = None,
    ) -> Ticket:
        """A name that does not exist gets an attempt like any other, which is never accepted."""
        name, origin, token = canonical_name(name), Origin(by, reference, line), _new_token()
        with self._ledger.read() as view:
            terms = Terms(risk or view.policy.risk, (), limit, adapt, origin)
            client = view.tables.clients.get(name)
            record = client or decoys.stand_in(view.tables, name)
        prompted = record and self._roster.current(record).voiceprint.prompted
        with self._ledger.write(create=True) as view:
            prompt = admission.admit(view, name, origin, PROMPT_DIGITS if prompted else None)
            version = client.version if client else None
            state = attempt.begin(view, name, version, replace(terms, prompt=prompt), _id_of(token))
            attempt.save(view, state.id, ATTEMPT, state)
        return Ticket(state.id, token, " ".join(prompt) or None, iso_time(state.deadline))

    def present(self, id: str, audio: Source, *, token: str | None = None) -> Result:
        """A file that this attempt has had already gets its first answer again, and counts for nothing."""
        return self.resume(id, token=token).present(audio)

    def resume(self, id: str, *, token: str | None = None) -> Attempt:
        """The attempt as an object, which can also hear a stream."""
        with self._ledger.read() as view:
            return Attempt(self._guard, _attempt(view, id, token, decided=True), id, ATTEMPT, saved=True)

    def attempt(self, id: str, *, token: str | None = None) -> AttemptInfo:
        """Where an attempt stands, with its result so far."""
        with self._ledger.read() as view:
            state = _attempt(view, id, token)
        prompt, origin = " ".join(state.terms.prompt) or None, state.terms.origin
        finished = state.finished or state.has_expired(view.now)
        return AttemptInfo(
            id,
            state.name,
            prompt,
            iso_time(state.deadline),
            finished,
            state.result,
            origin.reference,
            origin.line,
        )

    def start_enrolment(
        self,
        name: str,
        *,
        mode: str = "password",
        replace: bool = False,
        by: str | None = None,
        reference: str | None = None,
        line: str | None = None,
        consent: str | None = None,
    ) -> Ticket:
        """`mode` is "password" or "prompted". Nothing about the client changes until the last take."""
        application, token = Application(name, replace, Origin(by, reference, line), consent), _new_token()
        state = enrolling.start(self._roster.enrolling_world(), mode)
        content = encode(_OpenEnrolment(application, state.to_bytes()))
        with self._ledger.write(create=True) as view:
            application.check(view)
            admission.check_room(view, name)
            deadline = view.now + view.limits.enrolment_seconds
            view.tables.sessions.put(_id_of(token), name, Session(ENROLMENT, deadline, deadline, content))
        return Ticket(_id_of(token), token, state.step.prompt, iso_time(deadline), state.step.takes_needed)

    def add_take(self, id: str, audio: Source, *, token: str | None = None) -> EnrolmentStep:
        """Hear one take. A bad one is no error: the step says what is wrong, and asks for another."""
        with self._ledger.read() as view:
            session, before = _enrolment(view, id, token, decided=True)
        recording, model = load(audio), self._roster.enrolling_world()
        while not session.over:
            state = EnrolmentState.from_bytes(before.state)
            digits = tuple((state.step.prompt or "").split())
            state, enrolled = enrolling.add(model, state, recording)
            application = before.application.hearing(self._guard, [(recording, digits)])
            application = application.keeping(state.step.kept) if enrolled else application
            after = _OpenEnrolment(application, state.to_bytes(), recording.digest)
            bundle = enrolled and application.bundle(model, enrolled)
            with self._ledger.write() as view:
                latest, before = _enrolment(view, id, token, decided=True)
                if is_current := latest == session:
                    record = bundle and application.grant(view, bundle, id=id)
                    open_until = -session.deadline if bundle else session.deadline
                    changed = session._replace(open_until=open_until, content=encode(after))
                    view.tables.sessions.put(id, application.name, changed)
            if is_current:
                if record:
                    population.refit(self._guard, record)
                return after.step(token)
            session = latest  # another take came first
        if recording.digest != before.last:
            raise _over(ENROLMENT)
        return before.step(token)  # its answer may have been lost on the way

    def enrolment(self, id: str, *, token: str | None = None) -> EnrolmentStep:
        """Where an enrolment stands, and what it asks for next."""
        with self._ledger.read() as view:
            return _enrolment(view, id, token)[1].step(token)

    def check_token(self, kind: str, id: str, token: str, *, decided: bool = False) -> None:
        """Raise unless the token is that of this session, and the session is open or may be `decided`."""
        with self._ledger.read() as view:
            _session(view, kind, id, token, decided)

    def locate(self, token: str) -> tuple[str, str]:
        """The kind and the id of a token's open session."""
        with self._ledger.read() as view:
            return _session(view, None, _id_of(token), token, False).kind, _id_of(token)

    def deadline(self, token: str) -> float:
        """When the token of an open session expires, in seconds since 1970."""
        with self._ledger.read() as view:
            return _session(view, None, _id_of(token), token, False).deadline

    def count_open(self) -> int:
        """How many attempts and enrolments are open, in all processes."""
        with self._ledger.read() as view:
            return view.tables.sessions.count_open(view.now)

    def sweep(self) -> None:
        """Erase the sessions, the history and the clients that have expired. Guarded writes do that too."""
        self._ledger.sweep()


def _session(view: View, kind: str | None, id: str, token: str | None, decided: bool) -> Session:
    if token is not None and not secrets.compare_digest(_id_of(token).encode(), id.encode(errors="replace")):
        raise _unknown(kind, token)
    session = view.tables.sessions.get(id, view.now)
    if session is None or session.kind != (kind or session.kind):
        raise _unknown(kind, token)
    if token is not None:  # an attempt's result outlasts its token
        if view.now >= session.deadline:
            raise _unknown(kind, token)
        if session.over and not decided:
            raise _over(session.kind)
    return session


def _attempt(view: View, id: str, token: str | None, *, decided: bool = False) -> AttemptState:
    if (state := decode(AttemptState, _session(view, ATTEMPT, id, token, decided).content)) is None:
        raise _unknown(ATTEMPT, token)
    return state


def _enrolment(
    view: View, id: str, token: str | None, *, decided: bool = False
) -> tuple[Session, _OpenEnrolment]:
    session = _session(view, ENROLMENT, id, token, decided)
    if (enrolment := decode(_OpenEnrolment, session.content)) is None:
        raise _unknown(ENROLMENT, token)
    return session, enrolment


def _new_token() -> str:
    """128 random bits, written as a UUID, since that is all that some telephone switches can send."""
    return str(uuid.UUID(bytes=secrets.token_bytes(16)))


def _id_of(token: str) -> str:
    """The token gives the id, and the id the row. Neither step can be taken backwards."""
    return hashlib.sha256(b"id " + token.lower().encode(errors="replace")).hexdigest()[:32]


def _unknown(kind: str | None, token: str | None) -> SettingError:
    if token is not None:
        return SettingError("the token is wrong, or has expired; start again", code="bad-token")
    return SettingError(f"there is no such {kind}, or it has ended; start a new one", code="unknown-session")


def _over(kind: str) -> SettingError:
    return SettingError(f"this {kind} is over; start a new one", code="session-over")
