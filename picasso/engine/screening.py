"""Takes that would make a bad model are refused while the person is still there to record again."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from picasso.audio.copies import find_copies
from picasso.client import make_client
from picasso.client.separating import separate
from picasso.engine.judgement import judge
from picasso.engine.model import WorldModel
from picasso.errors import EnrolmentError, Fault
from picasso.scoring import Scorer
from picasso.world import Take

MAX_TAKES = 100
# Time and memory grow with the square of a password's length, and nobody needs one as long as this.
MAX_PASSWORD_SECONDS = 20.0
MIN_TAKE_SECONDS = 0.1
MIN_TAKE_SNR_DB = 10.0
MAX_CLIPPED = 0.02
# A take is cut off if it starts or ends this near the level of speech, and is this short beside the rest.
CUT_LEVEL_DB, CUT_LENGTH = -6.0, 0.65
# Below these ratios of `agreement` with the others, a take is another phrase, or another person.
MIN_PHRASE_AGREEMENT, MIN_VOICE_AGREEMENT = -2.0, -2.5
# Takes that are modelled alone. More would make the work grow as the square.
_REFERENCES = 3


def screen_takes(takes: Sequence[Take]) -> None:
    """Raise `EnrolmentError` for all takes that are unfit on their own, or copies of another."""
    _refuse(_unfit(takes))


def screen_password(model: WorldModel, takes: Sequence[Take]) -> list[Take]:
    """The takes without what the line put into them.

    Raises `EnrolmentError` for all that are then empty or cut off, or are not the others' phrase and voice.
    """
    whole, takes = takes, separate(takes)
    advice = "is a sound that other takes hold too; wait for the prompt to end, and record it anew"
    # An outside network has heard the whole take, and can hear what is left only while there is audio.
    deaf = model.extractor.embedder and not all(len(take.recording.samples) for take in takes)
    _refuse(
        _fault(takes, index, "line-sound", advice)
        for index, take in enumerate(takes)
        if not take.surely_speech or (deaf and take is not whole[index])
    )
    faults = list(_cut_off(takes))
    rest = [index for index in range(len(takes)) if index not in {fault.index for fault in faults}]
    # One odd take lowers the others' agreement too, so they are held together again without it.
    while len(rest) > 1:
        voices, phrases = agreement(model, [takes[index] for index in rest])
        if phrases.min() < MIN_PHRASE_AGREEMENT:
            odd, code, advice = (
                phrases.argmin(),
                "other-phrase",
                "is not the same phrase as {}; say the same each time",
            )
        elif voices.min() < MIN_VOICE_AGREEMENT:
            odd, code, advice = (
                voices.argmin(),
                "other-voice",
                "is not the same voice as {}; let one person say every take",
            )
        else:
            break
        index = rest.pop(odd)
        others = takes[rest[0]].name if len(rest) == 1 else "the other takes"
        faults.append(_fault(takes, index, code, advice.format(others)))
    _refuse(faults)
    return takes


def take_fault(take: Take) -> tuple[str, str] | None:
    """The code and the advice for a take that has no speech, or is clipped, noisy or too long."""
    recording, snr_db = take.recording, take.frames.snr_db
    if take.speech_seconds < MIN_TAKE_SECONDS or not take.surely_speech:
        return "no-speech", f"no speech found in {recording.seconds:.1f} s of audio; record it again"
    if recording.clipped > MAX_CLIPPED:
        return (
            "clipped",
            f"{recording.clipped:.0%} of it is clipped; record it again, more softly or further away",
        )
    if snr_db < MIN_TAKE_SNR_DB:
        return "noisy", f"too noisy, at an SNR of {snr_db:.0f} dB; record it again in a quieter place"
    if take.frames.speech_seconds > MAX_PASSWORD_SECONDS:
        return (
            "too-long",
            f"has over {MAX_PASSWORD_SECONDS:.0f} s of speech; record the password alone, once a take",
        )
    return None


def _unfit(takes: Sequence[Take]) -> Iterator[Fault]:
    copies = dict(find_copies(take.recording for take in takes))
    for index, take in enumerate(takes):
        if fault := take_fault(take):
            yield _fault(takes, index, *fault)
        elif index in copies:
            yield _fault(
                takes, index, "copy", f"is the same recording as {takes[copies[index]].name}; record it anew"
            )


def _cut_off(takes: Sequence[Take]) -> Iterator[Fault]:
    for index, take in enumerate(takes):
        usual = np.median([other.speech_seconds for other in takes if other is not take])
        edge_db = 10 * np.log10(take.energy[[0, -1]].max())
        if edge_db > CUT_LEVEL_DB and take.speech_seconds < CUT_LENGTH * usual:
            yield _fault(
                takes, index, "cut-off", "is cut off; record it again, with a moment's pause at each end"
            )


def _fault(takes: Sequence[Take], index: int, code: str, advice: str) -> Fault:
    return Fault(index, code, f"{takes[index].name}: {advice}")


def _refuse(faults: Iterable[Fault]) -> None:
    if found := list(faults):
        raise EnrolmentError.of(found)


def agreement(model: WorldModel, takes: Sequence[Take]) -> np.ndarray:
    """(2, N): each take's mean speaker_llr and phrase_llr against the first few others, one take each."""
    rows = []
    for reference in takes[:_REFERENCES]:
        alone = make_client(model.extractor, [reference], transcriber=model.calibration.transcriber)
        scorer = Scorer(model.extractor, alone)
        heard = (judge(model, scorer, take) if take is not reference else None for take in takes)
        rows.append([(each.speaker_llr, each.phrase_llr) if each else (0, 0) for each in heard])
    scores = np.clip(rows, -20, 20).transpose(2, 0, 1)
    # Where both of a pair have a model, both directions count.
    square = scores[..., : len(rows)]
    scores[..., : len(rows)] = (square + square.transpose(0, 2, 1)) / 2
    return scores.mean(axis=1, where=np.eye(len(rows), len(takes)) == 0)
