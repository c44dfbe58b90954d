"""An enrolment that takes one take at a time. Between takes it holds their frames, and never audio."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from picasso import archive
from picasso.audio import Recording, Source
from picasso.audio.copies import Fingerprints
from picasso.client import ClientModel
from picasso.client.words import Said, infer_words, learn_words
from picasso.engine import replays
from picasso.engine.enrolment import Enrolment, enrol_password
from picasso.engine.inputs import load_all, load_strings
from picasso.engine.model import WorldModel
from picasso.engine.prompts import (
    MIN_LEAD,
    PROMPT_DIGITS,
    WANTED_TAKES,
    PromptedEnrolment,
    agreements,
    enrol_digits,
    enrol_words,
)
from picasso.engine.screening import screen_takes, take_fault
from picasso.engine.voiceprint import PASSWORD, Voiceprint
from picasso.errors import EnrolmentError, SettingError
from picasso.world import Take
from picasso.world.digits import DIGITS
from picasso.world.strings import Answer
from picasso.world.take import Kept

MODES = ("password", "prompted")
PASSWORD_TAKES = 3
# An enrolment that has had this many takes, good or bad, is given up.
MAX_TRIES = 60
_DIFFERS = {
    "other-phrase": "this is not the same phrase as the take before; say the same each time",
    "other-voice": "this is not the same voice as the take before; let one person say every take",
}


@dataclass(frozen=True)
class EnrolmentStep:
    """Where an enrolment stands. The person who enrols may see all of it."""

    state: str  # "more" or "done"
    reason: str | None  # the code of what was wrong with the last take
    takes_needed: int  # still to come
    prompt: str | None  # the digits to say next
    advice: str | None = None  # on the last take, or once done on the password
    strength: str | None = None  # of a password, once done
    snr_db: float | None = None  # of the noisiest take that is kept


@dataclass(frozen=True, eq=False)
class Enrolled:
    """A new client, with the fingerprints of the recordings that enrolled it."""

    voiceprint: Voiceprint
    fingerprints: tuple[bytes, ...]


def from_takes(
    model: WorldModel,
    name: str,
    takes: Iterable[Source],
    *,
    text: str | None = None,
    transcriber: str | None = None,
    graph: bool = False,
) -> tuple[Enrolled, Enrolment]:
    recordings = load_all(takes, "take")
    if len(recordings) < 2:
        raise EnrolmentError(f"enrolment needs at least two takes, and got {len(recordings)}; give three")
    heard = [Take.of(model.extractor, recording) for recording in recordings]
    screen_takes(heard)
    client, enrolment = enrol_password(name, model, heard, transcriber=transcriber, text=text, graph=graph)
    voiceprint = Voiceprint.of({PASSWORD: client}, (take.core for take in heard))
    return Enrolled(voiceprint, tuple(map(replays.fingerprint, recordings))), enrolment


def from_strings(
    model: WorldModel, name: str, takes: Iterable[tuple[Source, str]], *, transcriber: str | None = None
) -> tuple[Enrolled, PromptedEnrolment]:
    transcriber = transcriber or model.calibration.transcriber
    model.calibration.fusion(transcriber)
    strings = load_strings(model.extractor, takes)
    voiceprint, enrolment = enrol_digits(name, model, strings, transcriber)
    return Enrolled(
        voiceprint, tuple(replays.fingerprint(said.answer.recording) for said in strings)
    ), enrolment


@dataclass(frozen=True, eq=False)
class Passed:
    """A take that has passed."""

    words: tuple[str, ...]
    pieces: tuple[Kept, ...]  # one for each word
    fingerprint: bytes
    snr_db: float

    def takes(self, model: WorldModel, name: str) -> list[Take]:
        return [Take.recall(model.extractor, kept, name) for kept in self.pieces]


@dataclass(frozen=True, eq=False)
class EnrolmentState:
    world_id: str
    step: EnrolmentStep
    wanted: tuple[tuple[str, ...], ...]  # the words of each take that is still to come
    kept: tuple[Passed, ...] = ()
    rival: Passed | None = None  # a take that differed from the only one before it: either may be the odd one
    used: Fingerprints | None = field(default=None, repr=False)
    tries: int = 0

    def to_bytes(self) -> bytes:
        return archive.dumps(self, kind="enrolment")

    @staticmethod
    def from_bytes(data: bytes) -> "EnrolmentState":
        return archive.loads(data, EnrolmentState, kind="enrolment", name="the enrolment")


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
    if model.id != state.world_id or state.tries >= MAX_TRIES:
        cause = "has had too many takes" if model.id == state.world_id else "began with another world model"
        raise SettingError(f"this enrolment {cause}; start a new one", code="session-over")
    state, recording = replace(state, tries=state.tries + 1), replace(recording, name="this take")
    answer = Answer(model.extractor, recording)
    try:
        new = _hear(model, state, answer)
    except EnrolmentError as error:
        return _asking(state, error), None
    state = replace(state, used=(state.used or Fingerprints.of([])).plus(answer.take.core))
    return _add_password(model, state, new) if new.words == (PASSWORD,) else _add_digits(model, state, new)


def _prompts() -> list[tuple[str, ...]]:
    orders = (secrets.SystemRandom().sample(DIGITS, len(DIGITS)) for _ in range(WANTED_TAKES))
    return [tuple(order[at : at + PROMPT_DIGITS]) for order in orders for at in range(0, 10, PROMPT_DIGITS)]


def _hear(model: WorldModel, state: EnrolmentState, answer: Answer) -> Passed:
    recording, words = answer.recording, state.wanted[0]
    if fault := take_fault(answer.take):
        raise EnrolmentError(fault[1], code=fault[0])
    if replays.is_copy(recording, [each.fingerprint for each in (*state.kept, state.rival) if each]):
        raise EnrolmentError("this is a copy of an earlier take; record it anew", code="copy")
    pieces = [answer.take]
    if words != (PASSWORD,):
        found = learn_words(model.extractor, [Said(answer, words)], transcriber=model.calibration.transcriber)
        pieces = [found[word].takes[0] for word in words]
    return Passed(
        words,
        tuple(piece.kept for piece in pieces),
        replays.fingerprint(recording),
        answer.take.frames.snr_db,
    )


def _add_password(
    model: WorldModel, state: EnrolmentState, new: Passed
) -> tuple[EnrolmentState, Enrolled | None]:
    def enrol(*kept: Passed) -> tuple[ClientModel, Enrolment] | EnrolmentError:
        takes = [each.takes(model, "this take" if each is new else "an earlier take")[0] for each in kept]
        try:
            return enrol_password("", model, takes)
        except EnrolmentError as error:
            return error

    kept, rival = (*state.kept, new), None
    found = enrol(*kept) if state.kept else None
    error = found if isinstance(found, EnrolmentError) else None
    if error:
        odd = [kept[fault.index] for fault in error.faults] or [new]
        if len(kept) > 2 or _code(error) not in _DIFFERS:
            kept = tuple(each for each in kept if each not in odd)
        elif state.rival and not isinstance(enrol(state.rival, new), EnrolmentError):
            kept, error = (state.rival, new), None
        else:
            kept, rival, error = state.kept, new, EnrolmentError(_DIFFERS[_code(error)], code=_code(error))
    state = replace(state, kept=kept, rival=rival, wanted=((PASSWORD,),) * (PASSWORD_TAKES - len(kept)))
    if state.wanted or not isinstance(found, tuple):
        return _asking(state, error), None
    return _done(model, state, {PASSWORD: found[0]}, found[1].advice, found[1].strength)


def _add_digits(
    model: WorldModel, state: EnrolmentState, new: Passed
) -> tuple[EnrolmentState, Enrolled | None]:
    """Whether a take says its digits shows only beside the others, so that is checked after the last."""
    kept = (*state.kept, new)
    if len(state.wanted) > 1:
        return _asking(replace(state, kept=kept, wanted=state.wanted[1:])), None
    pieces = defaultdict(list)
    for index, each in enumerate(kept):
        for word, take in zip(each.words, each.takes(model, str(index)), strict=True):
            pieces[word].append(take)
    try:
        words = infer_words(model.extractor, model.calibration.transcriber, pieces)
        models = enrol_words(model, words)
        lead, index_name, word = min(agreements(model, words, models))
    except EnrolmentError:
        lead, index_name, word = MIN_LEAD - 1, str(len(kept) - 1), "digits"
    if lead >= MIN_LEAD:
        return _done(model, replace(state, kept=kept), models)
    odd = kept[int(index_name)]
    unlike = f"in {' '.join(odd.words)}, the {word} was unlike the other takes'; say these digits again"
    state = replace(state, kept=tuple(each for each in kept if each is not odd), wanted=(odd.words,))
    return _asking(state, EnrolmentError(unlike, code="other-text")), None


def _asking(state: EnrolmentState, error: EnrolmentError | None = None) -> EnrolmentState:
    reason, advice = (_code(error), str(error)) if error else (None, None)
    prompt = " ".join(state.wanted[0]) or None
    return replace(
        state, step=EnrolmentStep("more", reason, len(state.wanted), prompt, advice, None, _snr(state))
    )


def _done(
    model: WorldModel,
    state: EnrolmentState,
    models: dict[str, ClientModel],
    advice: str | None = None,
    strength: str | None = None,
) -> tuple[EnrolmentState, Enrolled]:
    """The state that is left holds nothing of the takes."""
    voiceprint = Voiceprint(models, state.used or Fingerprints.of([]))
    enrolled = Enrolled(voiceprint, tuple(each.fingerprint for each in state.kept))
    step = EnrolmentStep("done", None, 0, None, advice, strength, _snr(state))
    return EnrolmentState(state.world_id, step, ()), enrolled


def _code(error: EnrolmentError) -> str:
    return error.faults[0].code if error.faults else error.code


def _snr(state: EnrolmentState) -> float | None:
    return min((float(each.snr_db) for each in state.kept), default=None)
