"""The guard: attempts that are counted, limited, checked for replays and written into the history.

A presentation is scored outside any transaction. One write then checks the lock and the client again,
and counts the result before anyone learns it. So neither parallel attempts nor a crash gain a try.
"""

import math
import time
from dataclasses import replace
from typing import NamedTuple

from picasso.audio import Recording
from picasso.client.updating import Updating
from picasso.client.words import Said
from picasso.engine import replays
from picasso.engine.judge import Hearing
from picasso.engine.judgement import Judgement
from picasso.engine.model import WorldModel
from picasso.engine.updates import GATE
from picasso.errors import SettingError
from picasso.formats.fingerprints import read_memory
from picasso.guard.decoys import made_up, scored_as
from picasso.guard.history import History
from picasso.guard.learning import Learner
from picasso.guard.roster import Roster
from picasso.guard.state import AttemptState, Terms
from picasso.store import ClientRecord, Fingerprint, Session, Tally, Transaction
from picasso.world.digits import meaning
from picasso.world.strings import Answer

# The kinds of session. An application holds the id of an attempt. A `CALL` is one whose id only the
# library knows: nobody can ask for its result, so it is erased as soon as it is decided.
ATTEMPT, CALL, ENROLMENT = "attempt", "call", "enrolment"


def prompt_id(record: ClientRecord, words: tuple[str, ...]) -> str:
    """A prompt is remembered as an attempt that is found by its digits."""
    return f"{record.version} prompt {''.join(map(meaning, words))} {record.name}"


def check_open(state: AttemptState) -> None:
    if state.finished:
        raise SettingError("this attempt has been decided; start a new one", code="session-over")
    if time.time() >= state.deadline:
        raise SettingError("this attempt has expired; start a new one", code="session-expired")


def retry_after(tally: Tally) -> int | None:
    """The seconds until a lock ends, or None if there is none."""
    return math.ceil(left) if (left := tally.locked_until - time.time()) > 0 else None


class Heard(NamedTuple):
    model: WorldModel
    said: Said
    hearing: Hearing
    replayed: bool


class Guard:
    def __init__(self, roster: Roster, history: History, updating: Updating) -> None:
        self.roster, self.history, self.learner = roster, history, Learner(roster, history, updating)

    def start(self, name: str, version: str | None, terms: Terms) -> AttemptState:
        return AttemptState(name, version, terms, time.time() + self.history.limits.attempt_seconds)

    def admit(self, tables: Transaction, name: str) -> None:
        """Raise unless there is room for one more open session."""
        self.history.erase_expired(tables)
        limits, now = self.history.limits, time.time()
        for whose, most in ((name, limits.open_per_name), (None, limits.open_sessions)):
            if tables.sessions.count_open(now, whose) >= most:
                crowd = f"{most} attempts, prompts or enrolments are open{' for this name' * bool(whose)}"
                raise SettingError(f"{crowd}; finish some, or let them expire", code="too-many-sessions")

    def remember_prompt(self, record: ClientRecord, words: tuple[str, ...]) -> None:
        with self.history.store.transaction("write") as tables:
            self.admit(tables, record.name)
            state = self.start(record.name, record.version, Terms(words))
            self.save(tables, prompt_id(record, words), CALL, state)

    def load(self, tables: Transaction, id: str, kind: str) -> AttemptState | None:
        session = tables.sessions.get(id, time.time())
        return AttemptState.from_bytes(session.content) if session and session.kind == kind else None

    def save(self, tables: Transaction, id: str, kind: str, state: AttemptState) -> None:
        if kind == CALL and state.finished:
            tables.sessions.delete(id)
            return
        expires = state.deadline + (self.history.limits.result_seconds if kind == ATTEMPT else 0)
        open_until = 0.0 if state.finished else state.deadline
        tables.sessions.put(id, state.name, Session(kind, open_until, expires, state.to_bytes()))

    def present(
        self,
        id: str,
        kind: str,
        recording: Recording,
        *,
        unsaved: AttemptState | None = None,
        terms: Terms | None = None,
    ) -> AttemptState | None:
        """Continue the stored attempt, or else the `unsaved` one. None if there is neither.

        `terms` replace those that the attempt started with.
        """

        def latest(tables: Transaction) -> AttemptState | None:
            state = self.load(tables, id, kind) or unsaved
            if state is None or tables.clients.version(state.name) != state.version:
                return None
            check_open(state)
            return replace(state, terms=terms or state.terms)

        with self.history.store.transaction() as tables:
            if (state := latest(tables)) is None:
                return None
            wait, seen = _wait(tables, state), tables.fingerprints.latest(state.name)
            record = None if wait else scored_as(tables, state)
            known = tables.fingerprints.get(record.name) if record else []
        heard = self._hear(state, record, known, recording) if record else None
        with self.history.store.transaction("write") as tables:
            if (before := latest(tables)) is None:
                return None
            if wait := _wait(tables, before) or wait:
                state = before.refused("locked", retry_after=wait)
            else:
                state = _judged(before, heard, tables.fingerprints.get(before.name, after=seen))
            state, tally = self._count(tables, state, first=before.result is None)
            self.save(tables, id, kind, state)
        if record and heard and state.terms.adapt and tally.trust >= GATE.attempts:
            return self._adapt(id, kind, state, record, heard.said)
        return state

    def _adapt(
        self, id: str, kind: str, state: AttemptState, record: ClientRecord, said: Said
    ) -> AttemptState:
        result, terms = state.result, state.terms
        if not (result and result.accepted and self.learner.adapt(record, said, terms.risk, terms.by)):
            return state
        state = replace(state, result=replace(result, adapted=True))
        if kind == ATTEMPT:
            with self.history.store.transaction("write") as tables:
                if self.load(tables, id, kind):
                    self.save(tables, id, kind, state)
        return state

    def _hear(
        self, state: AttemptState, record: ClientRecord, known: list[Fingerprint], recording: Recording
    ) -> Heard:
        client = self.roster.current(record)
        said = Said(Answer(client.model.extractor, recording), state.terms.prompt)
        if state.version is None and not client.knows(said.words):  # its stand-in has changed meanwhile
            return Heard(client.model, said, Hearing(Judgement.unscored("no-speech")), False)
        hearing = client.hear(*said)
        replayed = self._is_replay(record, known, recording, hearing)
        if state.version is None:
            return Heard(client.model, said, made_up(hearing, state.name, recording), False)
        return Heard(client.model, said, hearing, replayed)

    def _is_replay(
        self, record: ClientRecord, known: list[Fingerprint], recording: Recording, hearing: Hearing
    ) -> bool:
        if not hearing.judgement.speech_seconds:
            return False
        if replays.is_replay(recording, [each.content for each in known], hearing):
            return True
        # A client from before the guard has the fingerprints of its takes only inside its voiceprints.
        older = () if any(each.enrolled for each in known) else (self.roster.current, self.roster.enrolled)
        return read_memory((), (x for each in older for x in each(record).voiceprint.learned)).has_copy(
            recording
        )

    def _count(self, tables: Transaction, state: AttemptState, *, first: bool) -> tuple[AttemptState, Tally]:
        """An attempt counts as a failure from its first presentation, until it is accepted."""
        name, by, result, limits = state.name, state.terms.by, state.result, self.history.limits
        assert result is not None
        tally, lock = tables.tallies.get(name), 0.0
        if result.accepted:
            sure = GATE.is_sure(state.judgements[-1].llr, state.terms.risk)
            tally = Tally(trust=GATE.trust_after(tally.trust, sure) if sure or first else tally.trust)
            tables.fingerprints.add(name, map(Fingerprint, state.fingerprints))
        elif first and result.reason != "locked":
            lock = limits.lock_after(tally.failures + 1)
            tally = Tally(
                tally.failures + 1, time.time() + lock if lock else 0.0, GATE.trust_after(tally.trust, False)
            )
        if state.version is None:
            tables.tallies.put(name, tally, expires=time.time() + limits.history_seconds)
            return state, tally
        tables.tallies.put(name, tally)
        event = self.history.note(tables, name, "attempt", by, state.event, **vars(result))
        if lock:
            self.history.note(tables, name, "lock", by, retry_after=lock)
        return replace(state, event=event), tally


def _wait(tables: Transaction, state: AttemptState) -> int | None:
    """An attempt that was let in may be finished, though its own failure has locked the client."""
    return retry_after(tables.tallies.get(state.name)) if state.result is None else None


def _judged(before: AttemptState, heard: Heard | None, newer: list[Fingerprint]) -> AttemptState:
    """`newer` are of recordings that parallel attempts had accepted while this one was being scored."""
    if heard is None:
        return before.refused("unknown-client")
    recording = heard.said.answer.recording
    state = before.plus(heard.model, recording, heard.hearing, remember=("repeat", "accept"))
    if heard.replayed or replays.is_replay(recording, [each.content for each in newer], heard.hearing):
        return state.refused("replayed")
    return state.refused("unknown-client") if state.version is None and state.finished else state
