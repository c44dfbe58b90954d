"""Enrols from all takes at once, or from one at a time. Between takes it holds frames, and never audio."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace

from picasso import archive
from picasso.audio import Recording, Source
from picasso.audio.fingerprints import Memory, Stretch, fingerprint
from picasso.client.words import Said
from picasso.engine.digit_agreement import finds_digits
from picasso.engine.draft import Cut, Draft
from picasso.engine.inputs import load_all
from picasso.engine.model import WorldModel
from picasso.engine.prompts import PROMPT_DIGITS, WANTED_TAKES
from picasso.engine.rating import Enrolment, PromptedEnrolment, describe_digits, describe_password
from picasso.engine.screening import screen, take_fault
from picasso.engine.voiceprint import PASSWORD, Voiceprint
from picasso.errors import EnrolmentError, SettingError
from picasso.world import Take
from picasso.world.digits import DIGITS
from picasso.world.strings import Answer
from picasso.world.take import Kept
from picasso.world.voices import Vector

MODES = ("password", "prompted")
PASSWORD_TAKES = 3
# An enrolment that has had this many takes, good or bad, is given up.
MAX_TRIES = 60
# After so many takes that did not seem to say their digits, the language is taken to be an unknown one.
MAX_MISSES = 2
_ALONE = "the digits cannot be found in a string, so say each one alone first"
_DIFFERS = {
    "other-phrase": "this is not the same phrase as the take before; say the same each time",
    "other-voice": "this is not the same voice as the take before; let one person say every take",
}


@dataclass(frozen=True, eq=False)
class Enrolled:
    """A new client, with the fingerprints of the recordings that enrolled it."""

    voiceprint: Voiceprint
    fingerprints: tuple[bytes, ...]


@dataclass(frozen=True)
class EnrolmentStep:
    """Where an enrolment stands. The person who enrols may see all of it but the `likeness`."""

    state: str  # "more" or "done"
    reason: str | None  # the code of what was wrong with the last take
    takes_needed: int  # still to come
    prompt: str | None  # the digits to say next
    advice: str | None = None  # on the last take, or once done on the password
    strength: str | None = None  # of a password, once done
    snr_db: float | None = None  # of the noisiest take that is kept
    heard: int = 0  # takes so far, good or bad
    kept: tuple[int, ...] = ()  # the numbers, from 1, of those that count
    likeness: float | None = None  # of the new voice to the voiceprint that it replaces, as a log ratio


@dataclass(frozen=True, eq=False)
class Passed:
    """A take that has passed."""

    number: int
    mark: bytes
    words: tuple[str, ...]
    pieces: tuple[Kept, ...]  # one for each word
    whole: dict[str, Vector]  # see `Cut`
    fingerprint: bytes
    snr_db: float

    def recall(self, model: WorldModel) -> Cut:
        name = f"take {self.number}"
        pieces = [Take.recall(model.extractor, piece, name) for piece in self.pieces]
        return Cut(name, self.mark, self.words, pieces, self.whole)


@dataclass(frozen=True, eq=False)
class EnrolmentState:
    world_id: str
    step: EnrolmentStep
    wanted: tuple[tuple[str, ...], ...]  # the words of each take that is still to come
    kept: tuple[Passed, ...] = ()
    rival: Passed | None = None  # a take that differed from the only one before it: either may be the odd one
    misses: int = 0  # the times that a take did not seem to say its digits

    def to_bytes(self) -> bytes:
        return archive.dumps(self, kind="enrolment")

    @staticmethod
    def from_bytes(data: bytes) -> "EnrolmentState":
        return archive.loads(data, EnrolmentState, kind="enrolment", name="the enrolment")


_Outcome = tuple[EnrolmentState, EnrolmentError | None]


def from_takes(
    model: WorldModel,
    name: str,
    takes: Iterable[Source],
    *,
    text: str | None = None,
    transcriber: str | None = None,
    graph: bool = False,
) -> tuple[Enrolled, Enrolment]:
    said = [Said(Answer(model.extractor, recording), ()) for recording in load_all(takes, "take")]
    draft = Draft(model.extractor, said, transcriber=_known(model, transcriber), text=text, graph=graph)
    return _at_once(model, draft), describe_password(name, model, draft)


def from_strings(
    model: WorldModel, name: str, said: list[Said], *, transcriber: str | None = None
) -> tuple[Enrolled, PromptedEnrolment]:
    if not said:
        raise EnrolmentError("there are no takes; give takes that say every digit", code="digits-missing")
    draft = Draft(model.extractor, said, transcriber=_known(model, transcriber))
    return _at_once(model, draft), describe_digits(name, draft)


def start(model: WorldModel, mode: str) -> EnrolmentState:
    """Prompts ask for each digit equally often, in a random order."""
    if mode not in MODES:
        raise SettingError(f"there is no mode {str(mode)[:20]!r}; choose password or prompted")
    wanted = [(PASSWORD,)] * PASSWORD_TAKES if mode == "password" else _prompts()
    return _asking(EnrolmentState(model.id, EnrolmentStep("", None, 0, None), tuple(wanted)))


def add(
    model: WorldModel, state: EnrolmentState, recording: Recording
) -> tuple[EnrolmentState, Enrolled | None]:
    """The state after one more take, and the new client if that was the last."""
    if model.id != state.world_id or state.step.heard >= MAX_TRIES:
        cause = "has had too many takes" if model.id == state.world_id else "began with another world model"
        raise SettingError(f"this enrolment {cause}; start a new one", code="session-over")
    state = replace(state, step=replace(state.step, heard=state.step.heard + 1))
    if Memory(each.fingerprint for each in (*state.kept, state.rival) if each).has_copy(recording):
        return _asking(
            state, EnrolmentError("this is a copy of an earlier take; record it anew", code="copy")
        ), None
    answer = Answer(model.extractor, replace(recording, name="this take"))
    said = Said(answer, () if state.wanted[0] == (PASSWORD,) else state.wanted[0])
    draft, error = _tried(model, state, said)
    if error and state.rival and len(state.kept) == 1 and _code(error) in _DIFFERS:
        other = replace(state, kept=(state.rival,))
        if not (tried := _tried(model, other, said))[1]:
            state, (draft, error) = other, tried
    state, error = (_after_digits if said.words else _after_password)(state, draft, error)
    if state.wanted:
        return _asking(state, error), None
    step = replace(_asking(state).step, state="done")
    if not said.words:
        found = describe_password("", model, draft)
        step = replace(step, advice=found.advice, strength=found.strength)
    # The state that is left holds nothing of the takes.
    enrolled = Enrolled(draft.voiceprint, tuple(each.fingerprint for each in state.kept))
    return EnrolmentState(state.world_id, step, ()), enrolled


def _after_password(state: EnrolmentState, draft: Draft, error: EnrolmentError | None) -> _Outcome:
    if error and len(state.kept) == 1 and _code(error) in _DIFFERS:
        differs = EnrolmentError(_DIFFERS[_code(error)], code=_code(error))
        return replace(state, rival=_passed(state, draft)), differs
    return _without_faults(state, draft, error), error


def _after_digits(state: EnrolmentState, draft: Draft, error: EnrolmentError | None) -> _Outcome:
    if error and _code(error) in ("other-text", "unknown-text"):
        state = replace(state, misses=state.misses + 1)
        if state.misses == MAX_MISSES:
            wanted = (*zip(DIGITS), *_prompts()[len(DIGITS) // PROMPT_DIGITS :])
            return replace(state, kept=(), wanted=wanted), EnrolmentError(_ALONE, code="unknown-text")
    if error and _code(error) == "other-voice" and len(error.faults) > 1:
        # Asking for the odd takes alone would let two people whittle them down until the rest passed.
        wanted = (*(each.words for each in state.kept), *state.wanted)
        advice = "these takes are not all in one voice; let one person say them all again"
        return replace(state, kept=(), wanted=wanted), EnrolmentError(advice, code="other-voice")
    state = _without_faults(state, draft, error)
    if error and _code(error) == "other-text":
        advice = f"a take did not seem to say {' '.join(state.wanted[0])}; say these digits again"
        return state, EnrolmentError(advice, code="other-text")
    return state, error


def _without_faults(state: EnrolmentState, draft: Draft, error: EnrolmentError | None) -> EnrolmentState:
    """With the new take, and without each take that is at fault, whose words are wanted again."""
    new = len(state.kept)
    odd = {fault.index for fault in error.faults} or {new} if error else set()
    kept = [*state.kept, *([] if new in odd else [_passed(state, draft)])]
    again = [each.words for index, each in enumerate(state.kept) if index in odd]
    return replace(
        state,
        kept=tuple(each for index, each in enumerate(kept) if index not in odd),
        rival=state.rival if odd == {new} else None,
        wanted=(*again, *state.wanted[new not in odd :]),
    )


def _known(model: WorldModel, transcriber: str | None) -> str:
    model.calibration.fusion(transcriber := transcriber or model.calibration.transcriber)
    return transcriber


def _at_once(model: WorldModel, draft: Draft) -> Enrolled:
    screen(model, draft)
    return Enrolled(draft.voiceprint, tuple(map(_fingerprint, draft.takes.values())))


def _fingerprint(said: Said) -> bytes:
    frames = said.answer.take.frames
    speech = Stretch(*frames.times[frames.speech][[0, -1]].tolist())
    return fingerprint(said.answer.recording, None if said.words else [speech])


def _prompts() -> list[tuple[str, ...]]:
    orders = (secrets.SystemRandom().sample(DIGITS, len(DIGITS)) for _ in range(WANTED_TAKES))
    return [tuple(order[at : at + PROMPT_DIGITS]) for order in orders for at in range(0, 10, PROMPT_DIGITS)]


def _tried(model: WorldModel, state: EnrolmentState, said: Said) -> tuple[Draft, EnrolmentError | None]:
    earlier, complete = [each.recall(model) for each in state.kept], len(state.wanted) == 1
    draft = Draft(model.extractor, [said], transcriber=model.calibration.transcriber, earlier=earlier)
    try:
        # A take that is unfit is told so, and digits that were said alone need no lexicon.
        guided = len(said.words) < 2 or state.misses >= MAX_MISSES or take_fault(said.answer.take)
        if not (guided or finds_digits(model.extractor, said)):
            raise EnrolmentError("its digits were not found", code="other-text")
        screen(model, draft, complete=complete)
    except EnrolmentError as error:
        return draft, error
    return draft, None


def _passed(state: EnrolmentState, draft: Draft) -> Passed:
    ((number, said),) = draft.takes.items()
    own = {piece.heard: piece.own for pieces in draft.pieces.values() for piece in pieces}
    _, mark, words, pieces, whole = draft.cuts[number]
    kept = tuple(piece.kept(own.get(piece, piece)) for piece in pieces)
    return Passed(
        state.step.heard, mark, words, kept, whole, _fingerprint(said), float(said.answer.take.frames.snr_db)
    )


def _asking(state: EnrolmentState, error: EnrolmentError | None = None) -> EnrolmentState:
    step = EnrolmentStep(
        "more",
        _code(error) if error else None,
        len(state.wanted),
        " ".join(state.wanted[0]) or None if state.wanted else None,
        str(error) if error else None,
        snr_db=min((each.snr_db for each in state.kept), default=None),
        heard=state.step.heard,
        kept=tuple(each.number for each in state.kept),
    )
    return replace(state, step=step)


def _code(error: EnrolmentError) -> str:
    return error.faults[0].code if error.faults else error.code
