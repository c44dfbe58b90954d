"""Takes that would make a bad model are refused while the person is still there to record again."""

from collections.abc import Sequence

import numpy as np

from picasso.audio import Recording, same_recording
from picasso.client.fingerprints import Fingerprints
from picasso.errors import EnrolmentError
from picasso.scoring import Scorer
from picasso.verifier.enrolment import make_client
from picasso.verifier.judging import judge
from picasso.verifier.model import WorldModel
from picasso.world import Take

MAX_TAKES = 100
# Time and memory grow with the square of a password's length, and nobody needs one as long as this.
MAX_PASSWORD_SECONDS = 20.0
MIN_SPEECH_SECONDS = 0.1
MIN_SNR_DB = 10.0
MAX_CLIPPED = 0.02
# A take is cut off if it starts or ends this near the level of speech, and is this short beside the rest.
CUT_LEVEL_DB, CUT_LENGTH = -6.0, 0.65
# Below this `agreement` with the others, a take is another phrase. It is the lowest that still refuses
# 90% of mixed enrolments on each development corpus.
MIN_AGREEMENT = -2.0
# Takes that are modelled alone. More would make the work grow as the square.
_REFERENCES = 3
# Comparing waveforms is slow, so a take is held against only this many: those with the nearest fingerprints.
_SUSPECTS = 3


def screen_take(recording: Recording, take: Take) -> None:
    """Raise `EnrolmentError` if one take has no speech, or is clipped, noisy or too long."""
    if take.speech_seconds < MIN_SPEECH_SECONDS or not take.surely_speech:
        fault = f"no speech found in {recording.seconds:.1f} s of audio; record it again"
    elif recording.clipped > MAX_CLIPPED:
        fault = f"{recording.clipped:.0%} of it is clipped; record it again, more softly or further away"
    elif take.frames.snr_db < MIN_SNR_DB:
        fault = f"too noisy, at an SNR of {take.frames.snr_db:.0f} dB; record it again in a quieter place"
    elif take.frames.speech_seconds > MAX_PASSWORD_SECONDS:
        fault = f"has over {MAX_PASSWORD_SECONDS:.0f} s of speech; record the password alone, once a take"
    else:
        return
    raise EnrolmentError(f"{take.name}: {fault}")


def screen_copies(recordings: Sequence[Recording]) -> None:
    prints = [Fingerprints().plus(recording) for recording in recordings]
    for number, later in enumerate(recordings):
        for index in np.argsort([each.distance(later) for each in prints[:number]])[:_SUSPECTS]:
            if same_recording(earlier := recordings[index], later):
                raise EnrolmentError(f"{later.name}: is the same recording as {earlier.name}; record it anew")


def screen_password(model: WorldModel, takes: Sequence[Take]) -> None:
    """Raise `EnrolmentError` if a take is cut off, or is not the phrase that the others are."""
    for take in takes:
        usual = np.median([other.speech_seconds for other in takes if other is not take])
        edge_db = 10 * np.log10(np.exp(take.frames.spectrum[[0, -1]]).sum(axis=1).max())
        if edge_db > CUT_LEVEL_DB and take.speech_seconds < CUT_LENGTH * usual:
            raise EnrolmentError(
                f"{take.name}: is cut off; record it again, with a moment's pause at each end"
            )
    scores = agreement(model, takes)
    if scores.min() < MIN_AGREEMENT:
        odd = takes[int(scores.argmin())]
        others = (
            next(take.name for take in takes if take is not odd) if len(takes) == 2 else "the other takes"
        )
        raise EnrolmentError(f"{odd.name}: is not the same phrase as {others}; say the same each time")


def agreement(model: WorldModel, takes: Sequence[Take]) -> np.ndarray:
    """(N,): each take's mean phrase_llr against models of the first few others, one take each."""
    rows = []
    for reference in takes[:_REFERENCES]:
        alone = make_client(model.world, model.training, [reference], transcriber=model.transcriber)
        scorer = Scorer(model.world, alone)
        rows.append([judge(model, scorer, take).phrase_llr for take in takes])
    scores = np.clip(rows, -20, 20)
    # Where both of a pair have a model, both directions count.
    square = scores[:, : len(scores)]
    scores[:, : len(scores)] = (square + square.T) / 2
    return scores.mean(axis=0, where=np.eye(len(scores), len(takes)) == 0)
