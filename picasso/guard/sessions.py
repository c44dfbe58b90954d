"""Attempts and enrolments that live in the store, so that any process can continue them by their id."""

import hashlib
import json
import secrets
import time
import uuid
from dataclasses import dataclass, field

from picasso.audio import Source, load
from picasso.decision import DEFAULT_RISK, Risk
from picasso.engine import enrolling
from picasso.engine.enrolling import EnrolmentState, EnrolmentStep
from picasso.engine.judgement import MAX_PRESENTATIONS, Result
from picasso.engine.prompts import draw_prompt
from picasso.errors import SettingError
from picasso.formats.files import write_voiceprint
from picasso.guard.guard import ATTEMPT, ENROLMENT, Guard
from picasso.guard.state import Terms
from picasso.store import Bundle, Session, Transaction
from picasso.store.records import canonical_name, iso_time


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


def for_caller(result: Result) -> dict[str, str | None]:
    """All that the person who spoke may learn: the decision, and why to repeat."""
    return {"decision": result.decision, "reason": result.reason if result.decision == "repeat" else None}


class Sessions:
    """Always guarded. A call checks its `token`; without one, the application vouches for the caller."""

    def __init__(self, guard: Guard) -> None:
        self._guard, self._history = guard, guard.history
        self._store, self._limits = guard.history.store, guard.history.limits

    def start_attempt(
        self,
        name: str,
        *,
        risk: Risk = DEFAULT_RISK,
        limit: int = MAX_PRESENTATIONS,
        adapt: bool = False,
        by: str | None = None,
    ) -> Ticket:
        """A name that does not exist gets an attempt like any other, which is never accepted."""
        name, token = canonical_name(name), _new_token()
        with self._store.transaction() as tables:
            record = tables.clients.neighbour(name)
        version = record.version if record and record.name == name else None
        prompt = draw_prompt() if record and self._guard.roster.current(record).voiceprint.prompted else None
        state = self._guard.start(name, version, Terms(tuple((prompt or "").split()), risk, limit, adapt, by))
        with self._store.transaction("create") as tables:
            self._guard.admit(tables, name)
            self._guard.save(tables, _id_of(token), ATTEMPT, state)
        return Ticket(_id_of(token), token, prompt, iso_time(state.deadline))

    def present(self, id: str, audio: Source, *, token: str | None = None) -> Result:
        if token is not None:
            self.check_token(ATTEMPT, id, token)
        state = self._guard.present(id, ATTEMPT, load(audio))
        if state is None or state.result is None:
            raise _unknown(ATTEMPT, token)
        return state.result

    def attempt(self, id: str, *, token: str | None = None) -> AttemptInfo:
        if token is not None:
            self.check_token(ATTEMPT, id, token)
        with self._store.transaction() as tables:
            if (state := self._guard.load(tables, id, ATTEMPT)) is None:
                raise _unknown(ATTEMPT, token)
        prompt, finished = (
            " ".join(state.terms.prompt) or None,
            state.finished or time.time() >= state.deadline,
        )
        return AttemptInfo(id, state.name, prompt, iso_time(state.deadline), finished, state.result)

    def start_enrolment(
        self, name: str, *, mode: str = "password", replace: bool = False, by: str | None = None
    ) -> Ticket:
        name, state = canonical_name(name), enrolling.start(self._guard.roster.enrolling_world(), mode)
        head = json.dumps([name, replace, by]).encode() + b"\n"
        token, deadline = _new_token(), time.time() + self._limits.enrolment_seconds
        with self._store.transaction("create") as tables:
            if not replace:
                tables.check_free(name)
            self._guard.admit(tables, name)
            tables.sessions.put(
                _id_of(token), name, Session(ENROLMENT, deadline, deadline, head + state.to_bytes())
            )
        return Ticket(_id_of(token), token, state.step.prompt, iso_time(deadline), state.step.takes_needed)

    def add_take(self, id: str, audio: Source, *, token: str | None = None) -> EnrolmentStep:
        """Hear one take. A bad one is no error: the step says what is wrong, and asks for another."""
        if token is not None:
            self.check_token(ENROLMENT, id, token)
        recording, model = load(audio), self._guard.roster.enrolling_world()
        while True:
            with self._store.transaction() as tables:
                session = self._enrolment(tables, id, token)
            if not session.open_until:
                raise _over(ENROLMENT)
            head, _, content = session.content.partition(b"\n")
            name, replace, by = json.loads(head)
            state, new = enrolling.add(model, EnrolmentState.from_bytes(content), recording)
            bundle = new and Bundle.new(name, write_voiceprint(new.voiceprint), model.data, new.fingerprints)
            changed = session._replace(
                content=head + b"\n" + state.to_bytes(), open_until=0.0 if bundle else session.open_until
            )
            with self._store.transaction("write") as tables:
                if self._enrolment(tables, id, token) != session:
                    continue  # another take came first
                if bundle:
                    tables.add(bundle, overwrite=replace)
                    self._history.note(tables, name, "enrolment", by)
                tables.sessions.put(id, name, changed)
            return state.step

    def enrolment(self, id: str, *, token: str | None = None) -> EnrolmentStep:
        if token is not None:
            self.check_token(ENROLMENT, id, token)
        with self._store.transaction() as tables:
            return EnrolmentState.from_bytes(
                self._enrolment(tables, id, token).content.partition(b"\n")[2]
            ).step

    def check_token(self, kind: str, id: str, token: str) -> None:
        """Raise unless the token is that of this session, and the session is open."""
        if not secrets.compare_digest(_id_of(token).encode(), id.encode(errors="replace")):
            raise _unknown(kind, token)
        if self.locate(token)[0] != kind:
            raise _unknown(kind, token)

    def locate(self, token: str) -> tuple[str, str]:
        """The kind and the id of a token's open session."""
        with self._store.transaction() as tables:
            session = tables.sessions.get(_id_of(token), now := time.time())
        # An attempt's result outlasts its token.
        outlasts = self._limits.result_seconds if session and session.kind == ATTEMPT else 0
        if session is None or now >= (session.open_until or session.expires - outlasts):
            raise _unknown("session", token)
        if not session.open_until:
            raise _over(session.kind)
        return session.kind, _id_of(token)

    def count_open(self) -> int:
        with self._store.transaction() as tables:
            return tables.sessions.count_open(time.time())

    def sweep(self) -> None:
        """Erase the sessions and the history that have expired. Guarded writes do that too."""
        with self._store.transaction() as tables:
            needed = self._history.has_expired(tables)
        if needed:
            with self._store.transaction("write") as tables:
                self._history.erase_expired(tables)

    def _enrolment(self, tables: Transaction, id: str, token: str | None) -> Session:
        session = tables.sessions.get(id, time.time())
        if session is None or session.kind != ENROLMENT:
            raise _unknown(ENROLMENT, token)
        return session


def _new_token() -> str:
    """128 random bits, written as a UUID, since that is all that some telephone switches can send."""
    return str(uuid.UUID(bytes=secrets.token_bytes(16)))


def _id_of(token: str) -> str:
    """The token gives the id, and the id the row. Neither step can be taken backwards."""
    return hashlib.sha256(b"id " + token.lower().encode(errors="replace")).hexdigest()[:32]


def _unknown(kind: str, token: str | None) -> SettingError:
    if token is not None:
        return SettingError("the token is wrong, or has expired; start again", code="bad-token")
    return SettingError(f"there is no such {kind}, or it has ended; start a new one", code="unknown-session")


def _over(kind: str) -> SettingError:
    return SettingError(f"this {kind} is over; start a new one", code="session-over")
