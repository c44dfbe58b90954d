"""One caller's try at being accepted, which may take several presentations.

It is the same whether it lives in this object alone, as an unguarded one does, or in the store.
"""

import math
import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from numpy.typing import ArrayLike

from picasso.audio import RATE, Recording, Source, load
from picasso.audio.endpointing import Listener
from picasso.engine.result import Result
from picasso.engine.updates import GATE
from picasso.errors import SettingError
from picasso.guard import admission, learning, locks, moving, population, presenting
from picasso.guard.codec import decode, encode
from picasso.guard.events import Origin
from picasso.guard.guard import Guard
from picasso.guard.ledger import View
from picasso.guard.state import AttemptState, Terms
from picasso.store import ClientRecord, Session
from picasso.world.digits import meaning

# An application holds the id of an `ATTEMPT`, and its caller sees the answers. A `CALL` is one whose id
# only the library knows: nobody can ask for its result, so it is erased as soon as it is decided.
ATTEMPT, CALL = "attempt", "call"


class Reply(NamedTuple):
    """What became of a recording."""

    result: Result | None  # None for an early take that was not accepted, which the caller must not learn
    said: bool = False  # whether it holds the right words
    resent: bool = False  # whether the attempt had answered it already


class Attempt:
    """Takes presentations one at a time, until the decision is not `repeat`. It belongs to one caller.

    >>> attempt = verifier.attempt("alice")
    >>> while (result := attempt.present(record())).decision == "repeat":
    ...     say(PROMPTS[result.reason])
    """

    def __init__(
        self, guard: Guard, state: AttemptState, row: str, kind: str = CALL, *, saved: bool = False
    ) -> None:
        """`row` finds the attempt in the store, where it may be `saved` already."""
        self._guard, self._state, self._row, self._kind, self._saved = guard, state, row, kind, saved
        self._listener: Listener | None = None
        self._early: tuple[tuple, presenting.Heard] | None = None  # an early take, which may come again
        self._remembered: tuple[str, ...] = ("repeat",)  # the decisions after which a copy must be known

    @property
    def result(self) -> Result | None:
        """The answer so far. It is None before the first presentation."""
        return self._state.result

    @property
    def finished(self) -> bool:
        """Whether it has been accepted or rejected."""
        return self._state.finished

    @property
    def line(self) -> str | None:
        """The application's label for the line that it came over."""
        return self._state.terms.origin.line

    def present(self, audio: Source) -> Result:
        """Hear one more presentation. Speech that this attempt has heard already only uses up a turn."""
        result = self.hear(load(audio)).result
        assert result is not None
        return result

    def feed(self, chunk: ArrayLike, rate: int = RATE) -> Result | None:
        """Hear the next samples of a stream. Gives a result each time the speaker has finished, else None."""
        self._state.check_open(time.time())
        listener = self._listener = self._listener or Listener(rate)
        if rate != listener.rate:
            raise SettingError(f"this stream began at {listener.rate} Hz; keep to one rate")
        for take, early in listener.hear(chunk):
            result, said, _ = self.hear(take, early=early)
            if result is not None:
                return result
            if said:
                listener.hold(take)
        return None

    def hear(self, recording: Recording, *, early: bool = False) -> Reply:
        """`present`, for a service. A stream's `early` take is a presentation only if it is accepted."""
        if self._kind == CALL:
            self._state.check_open(time.time())
        ledger, discreet = self._guard.ledger, self._kind == ATTEMPT
        with ledger.read() as view:
            before = self._latest(view)
            if reply := self._known(view, before, recording, early):
                return reply
            case = presenting.Case.of(view, before, discreet=discreet)
        if case.record and case.lacks_cohort:
            case = case._replace(record=population.refit(self._guard, case.record))
        heard = self._listen(case, recording, early) if case.record or discreet else None
        if heard and not ledger.guarded:
            self._state = _kept(
                before, presenting.judged(before, heard, remembered=self._remembered), heard, early
            )
            return self._reply(case, heard, GATE.attempts, early)
        with ledger.write() as view:
            before = self._latest(view)
            if reply := self._known(view, before, recording, early):
                return reply
            after, trust = presenting.decide(view, before, case, heard, recording, discreet=discreet)
            save(view, self._row, self._kind, state := _kept(before, after, heard, early))
        self._state, self._saved = state, True
        return self._reply(case, heard, trust, early)

    def present_all(self, recordings: Sequence[Recording]) -> Result:
        """Hear recordings until the attempt is decided, but for those that an earlier call gave it.

        If all are such, the last is heard again, so that every attempt ends.
        """
        new = list(recordings)
        for turn in self._state.turns:
            if new and new[0].digest == turn.digest:
                del new[0]
        for number, recording in enumerate(new or recordings[-1:], 1):
            if number >= len(new):
                self._remembered = ()  # nobody can continue it, unless it is in the store
            if (result := self.present(recording)).decision != "repeat":
                break
        return result

    def _latest(self, view: View) -> AttemptState:
        """Another process may have continued the attempt, or replaced its client."""
        stored = read(view, self._row, self._kind) if view.ledger.guarded else None
        state = stored or (None if self._saved else self._state)
        if state is None or view.tables.clients.version(state.name) != state.version:
            gone = "this attempt is over, or its client was deleted or enrolled anew"
            raise SettingError(f"{gone}; start a new one", code="unknown-session")
        return replace(state, terms=self._state.terms)

    def _known(self, view: View, state: AttemptState, recording: Recording, early: bool) -> Reply | None:
        """A session's answer may be lost on its way, so a file of the same audio gets it again."""
        if self._kind == ATTEMPT and recording.file_sha256 and not state.has_expired(view.now):
            for turn in state.turns:
                if turn.digest == recording.digest:
                    return Reply(turn.result, resent=True)
        state.check_open(view.now)
        return Reply(None) if early and not state.hears_early else None

    def _listen(self, case: presenting.Case, recording: Recording, early: bool) -> presenting.Heard:
        """A stream's take mostly ends as it was offered early, and is then not heard a second time."""
        key, guard = (recording.digest, case.record, case.seen), self._guard
        if self._early and self._early[0] == key:
            heard = self._early[1]
        else:
            heard = presenting.hear(guard.roster, case, self._state, recording, guarded=guard.ledger.guarded)
        self._early = (key, heard) if early else None
        return heard

    def _reply(self, case: presenting.Case, heard: presenting.Heard | None, trust: int, early: bool) -> Reply:
        if self.result and heard:  # it is true if accepted
            self._learn(case, heard, trust)
        return Reply(self.result if self.result or not early else None, _is_said(self._state, heard))

    def _learn(self, case: presenting.Case, heard: presenting.Heard, trust: int) -> None:
        """After an acceptance, adapt the client and move it towards the policy's model, where that is due."""
        guard, record, terms, self._early = self._guard, case.record, self._state.terms, None
        assert record is not None
        if terms.adapt and trust >= GATE.attempts and learning.adapt(guard, record, heard.said, terms):
            self._state = self._state.adapted()
            if self._kind == ATTEMPT:
                with guard.ledger.write() as view:
                    if read(view, self._row, self._kind):
                        save(view, self._row, self._kind, self._state)
        if case.is_to_move:
            moving.after_acceptance(guard, record, heard.said, heard.hearing, terms)


def _is_said(state: AttemptState, heard: presenting.Heard | None) -> bool:
    """Words that not even the best voice would get accepted, such as a password's first, are no try."""
    return heard is not None and heard.in_the_best_voice > state.terms.risk.threshold


def _kept(
    before: AttemptState, after: AttemptState, heard: presenting.Heard | None, early: bool
) -> AttemptState:
    return before.unheard(after, said=_is_said(before, heard)) if early and not after.result else after


def begin(view: View, name: str, version: str | None, terms: Terms, id: str | None = None) -> AttemptState:
    """An unguarded attempt never expires."""
    now, seconds = view.now, view.limits.attempt_seconds
    life = (now, now + seconds) if view.ledger.guarded else (-math.inf, math.inf)
    barred = locks.retry_after(view, name) if terms.prompt and view.ledger.guarded else None
    return AttemptState(id or secrets.token_hex(16), name, version, terms, *life, barred=barred)


def read(view: View, row: str, kind: str) -> AttemptState | None:
    session = view.tables.sessions.get(row, view.now)
    return decode(AttemptState, session.content) if session and session.kind == kind else None


def save(view: View, row: str, kind: str, state: AttemptState) -> None:
    if kind == CALL and state.finished:
        view.tables.sessions.delete(row)
        return
    expires = state.deadline + (view.limits.result_seconds if kind == ATTEMPT else 0)
    open_until = -state.deadline if state.finished else state.deadline
    view.tables.sessions.put(row, state.name, Session(kind, open_until, expires, encode(state.kept())))


def remember_prompt(view: View, record: ClientRecord, digits: int) -> tuple[str, ...]:
    """Draw a prompt, and keep it as an attempt that is found by its digits."""
    prompt = admission.admit(view, record.name, Origin(), digits)
    state = begin(view, record.name, record.version, Terms(view.policy.risk, prompt))
    save(view, _prompt_row(record, prompt), CALL, state)
    return prompt


def start(
    guard: Guard, view: View, record: ClientRecord, terms: Terms, given: Sequence[Recording]
) -> Attempt:
    """A new attempt, or the open one that has this prompt or has heard only what is `given` again."""
    state = begin(view, record.name, record.version, terms)
    if not (view.ledger.guarded and (terms.prompt or given)):
        return Attempt(guard, state, state.id)
    row = (
        _prompt_row(record, terms.prompt)
        if terms.prompt
        else f"{record.version} {given[0].digest.hex()} {record.name}"
    )
    if (stored := read(view, row, CALL)) is None:
        if not terms.prompt:
            return Attempt(guard, state, row)
        raise SettingError(
            f"this prompt was not drawn for client {record.name!r}, or is used or expired; draw a new one",
            code="unknown-prompt",
            settings=["unguarded"],
        )
    if not terms.prompt and {turn.digest for turn in stored.turns} - {each.digest for each in given}:
        # Two callers may both begin with the same silence, and neither may gain from the other's voice.
        return Attempt(guard, state, state.id)
    return Attempt(guard, replace(stored, terms=terms), row, saved=True)


def _prompt_row(record: ClientRecord, words: tuple[str, ...]) -> str:
    return f"{record.version} prompt {''.join(map(meaning, words))} {record.name}"
