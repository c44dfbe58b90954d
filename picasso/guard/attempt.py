"""One caller's try at being accepted, which may take several presentations."""

import math
import secrets
from collections.abc import Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from picasso.audio import RATE, Recording, Source, load
from picasso.audio.endpointing import EndPointer
from picasso.client.words import Said
from picasso.engine.judgement import Result
from picasso.errors import SettingError
from picasso.guard.guard import CALL, Guard, check_open, prompt_id
from picasso.guard.state import AttemptState, Terms
from picasso.store import ClientRecord
from picasso.world.strings import Answer


class Attempt:
    """Takes presentations one at a time, until the decision is not `repeat`. It belongs to one caller.

    >>> attempt = verifier.attempt("alice")
    >>> while (result := attempt.present(record())).decision == "repeat":
    ...     say(PROMPTS[result.reason])
    """

    def __init__(self, guard: Guard, state: AttemptState, id: str | None, *, saved: bool = False) -> None:
        """`id` finds the attempt in the store, where it is `saved` already. An unguarded one has none."""
        self._guard, self._state, self._id, self._saved = guard, state, id, saved
        self._end_pointer: EndPointer | None = None

    @property
    def result(self) -> Result | None:
        return self._state.result

    @property
    def finished(self) -> bool:
        return self._state.finished

    def present(self, audio: Source) -> Result:
        """Hear one more presentation. Speech that this attempt has heard already only uses up a turn."""
        check_open(self._state)
        return self._present(load(audio))

    def _present(self, recording: Recording, *, last: bool = False) -> Result:
        before = self._state
        if self._id is None:
            state = self._unguarded(recording, last)
        else:
            unsaved = None if self._saved else before
            state = self._guard.present(self._id, CALL, recording, unsaved=unsaved, terms=before.terms)
        if state is None or state.result is None:
            gone = f"this attempt is over, or client {before.name!r} was deleted or enrolled anew"
            raise SettingError(f"{gone}; start a new one", code="unknown-session")
        self._state, self._saved = state, True
        return state.result

    def feed(self, chunk: ArrayLike, rate: int = RATE) -> Result | None:
        """Hear the next samples of a stream. Gives a result each time the speaker has finished, else None."""
        check_open(self._state)
        self._end_pointer = self._end_pointer or EndPointer(rate, prompted=bool(self._state.terms.prompt))
        if rate != self._end_pointer.rate:
            raise SettingError(f"this stream began at {self._end_pointer.rate} Hz; keep to one rate")
        recording = self._end_pointer.feed(chunk)
        return None if recording is None else self.present(recording)

    def present_all(self, recordings: Sequence[Recording]) -> Result:
        """Hear recordings until the attempt is decided, but for those that an earlier call gave it.

        If all are such, the last is heard again, so that every attempt ends. Use the object no further.
        """
        check_open(self._state)
        new = list(recordings)
        for digest in self._state.digests:
            if new and new[0].digest.hex() == digest:
                del new[0]
        for number, recording in enumerate(new or recordings[-1:], 1):
            if (result := self._present(recording, last=number == len(new))).decision != "repeat":
                break
        return result

    def _unguarded(self, recording: Recording, last: bool) -> AttemptState | None:
        guard, state = self._guard, self._state
        with guard.history.store.transaction() as tables:
            record = tables.clients.get(state.name)
        if record is None or record.version != state.version:
            return None
        client = guard.roster.current(record)
        said = Said(Answer(client.model.extractor, recording), state.terms.prompt)
        state = state.plus(client.model, recording, client.hear(*said), remember=() if last else ("repeat",))
        if state.result and state.result.accepted and state.terms.adapt:
            adapted = guard.learner.adapt(record, said, state.terms.risk, None)
            state = replace(state, result=replace(state.result, adapted=adapted))
        return state


def start_attempt(
    guard: Guard, record: ClientRecord, terms: Terms, given: Sequence[Recording] = ()
) -> Attempt:
    """A new attempt, or the open one that has this prompt or has heard only what is `given` again."""
    state = guard.start(record.name, record.version, terms)
    if not guard.history.kept:
        return Attempt(guard, replace(state, deadline=math.inf), None)
    if not (terms.prompt or given):
        return Attempt(guard, state, secrets.token_hex(16))
    digests = [recording.digest.hex() for recording in given]
    id = prompt_id(record, terms.prompt) if terms.prompt else f"{record.version} {digests[0]} {record.name}"
    with guard.history.store.transaction() as tables:
        stored = guard.load(tables, id, CALL)
    if stored is None and terms.prompt:
        raise SettingError(
            f"this prompt was not drawn for client {record.name!r}, or is used or expired; draw a new one",
            code="unknown-prompt",
            settings=["unguarded"],
        )
    if stored is None:
        return Attempt(guard, state, id)
    if not terms.prompt and set(stored.digests) - set(digests):
        # Two callers may both begin with the same silence, and neither may gain from the other's voice.
        return Attempt(guard, state, secrets.token_hex(16))
    return Attempt(guard, replace(stored, terms=terms), id, saved=True)
