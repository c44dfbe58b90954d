"""How far a take's sound is from that of plain speech.

Whatever distorts both an enrolment and a test makes any two voices alike, and no fit has seen every
distortion. So where both are strange, the voice's ratio is drawn back towards 0.
"""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np

from picasso.world import Take

# Each sign counts from its median among plain takes of `train` speakers, with their 98th percentile as 1.
_MEDIANS = np.array([0.84, -4.46, -2.92, 0.052, 4.4])
_RARE = np.array([1.24, -3.24, -1.77, 0.157, 8.6])
_MOST = 4.0  # that one sign counts for
# Caution begins at the first where the enrolment is known to be as strange. Beyond the second, which about
# one plain take in 200 reaches, a take is distorted.
CAUTIOUS, DISTORTED = 1.1, 2.4
_NATS = 12.0  # that each further unit takes from the voice's ratio

_ENROLMENT = 0.25  # one take may seem plainer than its line by chance, so the enrolment has this share too


def of_sound(takes: Sequence[Take]) -> float:
    """For the typical one of some takes."""
    return median([_of_take(take) for take in takes if take.has_speech] or [0.0])


def caution(client: float | None, takes: Sequence[Take]) -> float:
    """The nats to take from the voice's ratio. The `client`'s strangeness is None if it is not known."""
    if client is None:
        client = heard if (heard := of_sound(takes)) > DISTORTED else 0.0
    if client <= CAUTIOUS:
        return 0.0
    test = min(of_sound(takes), client)
    return _NATS * max(test + _ENROLMENT * (client - test) - CAUTIOUS, 0)


def _of_take(take: Take) -> float:
    if _of_take not in take.derived:
        counted = np.clip((_signs(take) - _MEDIANS) / (_RARE - _MEDIANS), 0, _MOST)
        take.derived[_of_take] = float(np.linalg.norm(counted))
    return take.derived[_of_take]


def _signs(take: Take) -> tuple[float, ...]:
    speech = take.frames.speech
    upper = take.line[len(take.line) * 7 // 20 : -3]  # the lower bands resolve a voice's harmonics
    ripples = upper[:-4] + upper[4:] - 2 * upper[2:-2]
    return (
        # How fast its spectrum changes.
        np.abs(np.diff(take.frames.spectrum, axis=0))[speech[1:]].mean(),
        # How much of it the phone network, and the sound network, take for no speech.
        math.log(take.pause @ take.weights + 0.01),
        math.log(1.03 - take.spoken @ take.weights),
        take.repetition,
        # The peaks and notches that stay. Those of speech itself even out as it goes on.
        math.sqrt(ripples @ ripples / max(len(ripples), 1)) * min(int(speech.sum()), 120) ** 0.35,
    )
