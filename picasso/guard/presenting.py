"""One presentation: heard outside any transaction, then decided, counted and noted inside one.

The write checks the lock and the client again, and counts the result before anyone learns it. So neither
parallel attempts nor a crash gain a try.
"""

import math
from collections.abc import Container
from dataclasses import replace
from typing import NamedTuple

from picasso.audio import Recording
from picasso.audio.fingerprints import Memory, Verdict, fingerprint
from picasso.client.words import Said
from picasso.engine.judge import Hearing
from picasso.engine.model import WorldModel
from picasso.engine.result import Judgement
from picasso.engine.updates import GATE
from picasso.formats.fingerprints import read_memory
from picasso.guard import admission, decoys, locks, moving, population
from picasso.guard.events import KEYS
from picasso.guard.ledger import View
from picasso.guard.roster import Roster
from picasso.guard.state import AttemptState
from picasso.store import ClientRecord, Fingerprint
from picasso.world.strings import Answer

_UNHEARD = Hearing(Judgement.unscored("no-speech"))


class Case(NamedTuple):
    """What a presentation is held against, as the store had it before the recording was heard."""

    record: ClientRecord | None  # the client's or a stand-in's; None if nobody is to listen
    known: list[Fingerprint]
    seen: int  # the number of the client's newest fingerprint
    wait: int | None  # the seconds for which it was locked
    is_to_move: bool = False  # to the policy's world model
    lacks_cohort: bool = False

    @staticmethod
    def of(view: View, state: AttemptState, *, discreet: bool) -> "Case":
        """A `discreet` attempt listens even where it cannot accept, so that it takes as long."""
        tables, name = view.tables, state.name
        if not view.ledger.guarded:
            return Case(tables.client(name), [], 0, None)
        wait = None if state.counted else locks.retry_after(view, name)
        if wait and not discreet:
            return Case(None, [], 0, wait)
        record = decoys.stand_in(tables, name) if state.version is None else tables.client(name)
        if record is None:
            return Case(None, [], 0, wait)
        known, seen = tables.fingerprints.get(record.name), tables.fingerprints.latest(name)
        lacks_cohort = not record.population_id and population.is_due(view, record.world_id)
        return Case(record, known, seen, wait, moving.is_due(view, record), lacks_cohort)


class Heard(NamedTuple):
    model: WorldModel
    said: Said
    hearing: Hearing
    verdict: Verdict = Verdict.FRESH
    in_the_best_voice: float = -math.inf  # the highest ratio that its words allow


def hear(roster: Roster, case: Case, state: AttemptState, recording: Recording, *, guarded: bool) -> Heard:
    client = case.record and roster.current(case.record)
    model = client.model if client else roster.enrolling_world()
    said = Said(Answer(model.extractor, recording), state.terms.prompt)
    if not (case.record and client) or (state.version is None and not client.knows(said.words)):
        return Heard(model, said, _UNHEARD)
    hearing = client.hear(*said)
    verdict = Verdict.FRESH
    if guarded and hearing.judgement.speech_seconds:
        verdict = roster.memory(case.record, case.known).check(recording, hearing.stretches)
    _, other_words, _ = client.fusion.rivals
    return Heard(model, said, hearing, verdict, hearing.judgement.phrase_llr - math.log(other_words))


def judged(
    state: AttemptState, heard: Heard, *, remembered: Container[str], discreet: bool = False
) -> AttemptState:
    """The attempt after a presentation to its own client. One that it has heard before only uses a turn.

    It keeps a fingerprint if its decision is one of those that are `remembered`.
    """
    recording, hearing, real = heard.said.answer.recording, heard.hearing, heard.hearing.judgement
    if heard.verdict is Verdict.REPLAYED:
        return state.plus(recording, real, state.refusal("replayed", real))
    judgement = real
    if heard.verdict is Verdict.DOUBTFUL and real.llr > min(0, state.terms.risk.threshold):
        judgement = Judgement.unscored("unclear", real.snr_db, real.speech_seconds)._replace(doubt="unclear")
    elif state.result is not None and not real.fault and Memory(state.fingerprints).has_copy(recording):
        judgement = Judgement.unscored(state.result.reason)
    result = state.concluded(heard.model, judgement, hearing.digits)
    if flaw := _flaw(heard) if discreet and not result.accepted else None:
        result = state.concluded(heard.model, judgement := judgement._replace(doubt=flaw), hearing.digits)
    if discreet and result.decision == "repeat":
        if flaw:
            result = replace(result, reason=flaw)
        elif not decoys.comes_near(real, result):
            result = state.concluded(heard.model, judgement, hearing.digits, last=True)
    needed = not judgement.fault and result.decision in remembered
    return state.plus(
        recording, judgement, result, fingerprint(recording, hearing.stretches) if needed else None
    )


def decide(
    view: View, state: AttemptState, case: Case, heard: Heard | None, recording: Recording, *, discreet: bool
) -> tuple[AttemptState, int]:
    """Decide, count and note a presentation. Returns the attempt and, if it is accepted, the trust."""
    name, prompt = state.name, state.terms.prompt
    # An attempt that was let in may be finished, though its own failure has locked the client.
    locked = None if state.counted else locks.settle(view, name)
    if locked and not state.turns:
        admission.answered(view, name)
    wait = None if state.counted else locked or case.wait or state.barred
    if wait or heard is None:
        state = _refused(state, heard if discreet else None, recording, "locked", wait)
        return _note(view, state, case), 0
    if state.version is None:
        state = _refused(state, heard, recording, "unknown-client")
    elif admission.is_spent(view, name, prompt, state.started):
        state = _refused(state, heard if discreet else None, recording, "replayed")
    else:
        state = judged(
            state, _rechecked(view, name, case, heard), remembered=("accept", "repeat"), discreet=discreet
        )
    trust, lock, first = 0, 0.0, not state.counted
    if state.result:  # it is true if accepted
        sure = GATE.is_sure(state.judgements[-1].llr, state.terms.risk)
        trust = locks.count_acceptance(view, name, sure=sure, first=first)
        view.tables.fingerprints.add(name, map(Fingerprint, state.fingerprints))
        view.touch(name)
        if prompt:
            admission.spend(view, name, prompt)
    elif first:
        lock = locks.count_failure(view, name)
    if first:
        admission.answered(view, name)
    state = _note(view, replace(state, counted=True), case)
    if lock and state.version is not None:
        view.note(name, "lock", **vars(state.terms.origin), attempt=state.id, retry_after=lock)
    return state, trust


def _rechecked(view: View, name: str, case: Case, heard: Heard) -> Heard:
    """Parallel attempts may have had recordings accepted while this one was being heard."""
    newer = view.tables.fingerprints.get(name, after=case.seen)
    if not newer:
        return heard
    memory = read_memory([each.content for each in newer])
    verdict = memory.check(heard.said.answer.recording, heard.hearing.stretches)
    return heard._replace(verdict=max(verdict, heard.verdict))


def _refused(
    state: AttemptState, heard: Heard | None, recording: Recording, reason: str, wait: int | None = None
) -> AttemptState:
    """It cannot be accepted. If it was `heard`, it is asked again just where a stranger would be."""
    flaw = heard and _flaw(heard)
    judgement = Judgement.unscored(flaw or reason)._replace(doubt=flaw)
    result = state.refusal(reason, judgement, retry_after=wait)
    if flaw and result.presentations < state.terms.limit:
        result = replace(result, decision="repeat", reason=flaw)
    return state.plus(recording, judgement, result)


def _flaw(heard: Heard) -> str | None:
    return decoys.flaw_of(heard.said.answer.take, bool(heard.said.words))


def _note(view: View, state: AttemptState, case: Case) -> AttemptState:
    if state.version is None:
        return state
    details = {key: value for key, value in vars(state.result).items() if key in KEYS}
    if case.record:
        details |= {"world_id": case.record.world_id, "calibration_id": case.record.calibration_id}
    files = tuple(turn.file_sha256 for turn in state.turns if turn.file_sha256)
    repeats = tuple(turn.result.reason for turn in state.turns if turn.result.decision == "repeat")
    details |= vars(state.terms.origin) | {"attempt": state.id, "recordings": files, "repeats": repeats}
    return replace(state, event=view.note(state.name, "attempt", state.event, **details))
