"""How far a take is from all the speech that a calibration was fitted on.

Whatever distorts both an enrolment and a test makes any two voices alike, and no fit has seen every
distortion. So where both are strange, the voice's ratio is drawn back towards 0.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from picasso.scoring import BackEnd
from picasso.world import Take

# Each sign counts from its median among plain takes of `train` speakers, with their 98th percentile as 1.
# The rows are those of `of_sound`, and the last is that of `of_voice`.
_USUAL = np.array([(0.82, 1.21), (-4.43, -3.2), (-2.92, -1.74), (0.055, 0.161), (0.72, 0.93)])
_MOST = 4.0  # that one sign counts for
# Caution begins at the first where the enrolment is known to be as strange. Beyond the second, which about
# one plain take in 200 reaches, a take is distorted.
CAUTIOUS, DISTORTED = 1.4, 2.5
_NATS = 8.0  # that each further unit takes from the voice's ratio


def of_sound(takes: Sequence[Take]) -> float:
    """For the typical one of some takes, by the sound alone."""
    return float(np.median([_of_sound(take) for take in takes if take.has_speech] or [0.0]))


def of_voice(back_ends: Mapping[str, BackEnd], vectors: Mapping[str, NDArray]) -> float:
    """By how far raw `vectors` (N, E) lie from the voices that each PLDA, if any, was fitted on."""
    distances = [
        np.square(each.space(vectors[name])).sum(axis=1).mean() / each.plda.spreads.sum()
        for name, each in back_ends.items()
        if each.space and each.plda and len(vectors.get(name, ()))
    ]
    return float(_counted(np.mean(distances), _USUAL[-1])) if distances else 0.0


def of_takes(back_ends: Mapping[str, BackEnd], takes: Sequence[Take]) -> float:
    heard = [take for take in takes if take.has_speech]
    vectors = {
        name: np.array([vector for take in heard if (vector := take.vector(name)) is not None])
        for name, each in back_ends.items()
        if each.space and each.plda
    }
    return math.hypot(of_sound(heard), of_voice(back_ends, vectors))


def caution(client: float | None, back_ends: Mapping[str, BackEnd], takes: Sequence[Take]) -> float:
    """The nats to take from the voice's ratio. The `client`'s strangeness is None if it is not known."""
    if client is None:
        client = of_sound(takes) if of_sound(takes) > DISTORTED else 0.0
    return _NATS * max(min(client, of_takes(back_ends, takes)) - CAUTIOUS, 0) if client > CAUTIOUS else 0.0


def _of_sound(take: Take) -> float:
    if _of_sound not in take.derived:
        speech = take.frames.speech
        weights = np.minimum(take.energy, 1) * speech
        signs = (
            # How fast its spectrum changes.
            np.abs(np.diff(take.frames.spectrum, axis=0))[speech[1:]].mean(),
            # How much of it the phone network, and the sound network, take for no speech.
            math.log(take.pause @ weights / weights.sum() + 0.01),
            math.log(1.03 - take.spoken @ weights / weights.sum()),
            take.repetition,
        )
        take.derived[_of_sound] = float(np.linalg.norm(_counted(np.array(signs), _USUAL[:-1].T)))
    return take.derived[_of_sound]


def _counted(signs: NDArray | np.floating, usual: NDArray) -> NDArray:
    return np.clip((signs - usual[0]) / (usual[1] - usual[0]), 0, _MOST)
