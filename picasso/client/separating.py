"""Leaves out of enrolment takes what the line put into them, such as the echo of a spoken prompt.

Nobody says anything twice with the same harmonics from moment to moment. A stretch in which two takes
agree that closely was played back.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from picasso.features import widen
from picasso.numerics.kernel import kernel
from picasso.numerics.matrix import Matrix
from picasso.world import Take

# Each frame in which two takes' `detail` agrees better than `CHANCE` adds the excess to the evidence that
# they are one sound, and each other frame of speech takes from it. This much evidence settles it.
CHANCE, EVIDENCE = 0.3, 11.0
# Each take is held against this many of the takes after it.
_PARTNERS = 3
# A take's own speech must be this much louder than the line's sound for the two to be told apart by level.
# It then reaches this many frames beyond its last loud one.
_LOUDER_DB, _CONSONANT = 4.0, 10


def separate(takes: Sequence[Take]) -> list[Take]:
    """Each take without the line's sounds. One that had none is returned as it is."""
    shared = [np.zeros(len(take.frames), bool) for take in takes]
    for one, take in enumerate(takes):
        for other in range(one + 1, min(one + 1 + _PARTNERS, len(takes))):
            heard = take.frames.speech, takes[other].frames.speech
            _mark(take.detail @ Matrix(takes[other].detail.T), *heard, shared[one], shared[other])
    return [_own_part(take, line) if line.any() else take for take, line in zip(takes, shared, strict=True)]


def _own_part(take: Take, line: NDArray[np.bool_]) -> Take:
    level = take.level_db
    # The line's sound may go on where the other takes' speech hides it, and then only its level betrays it.
    louder = ~line & (level > np.quantile(level[line], 0.9) + _LOUDER_DB)
    dropped = widen(line, 2)
    if louder.any():
        first, last = np.flatnonzero(louder)[[0, -1]]
        dropped[first : last + 1] &= ~widen(louder, _CONSONANT)[first : last + 1]
        for side, beyond in (
            (slice(first), slice(max(first - _CONSONANT, 0))),
            (slice(last + 1, None), slice(last + 1 + _CONSONANT, None)),
        ):
            dropped[beyond] |= take.frames.speech[beyond] & line[side].any()
    return take.without(dropped)


@kernel
def _mark(
    agreements: NDArray, we_speak: NDArray, they_speak: NDArray, ours: NDArray, theirs: NDArray
) -> None:
    """Mark in both takes the best stretch of each diagonal of `agreements` (T, U), if it is good enough."""
    rows, columns = agreements.shape
    for lag in range(1 - rows, columns):
        total, best, start, first, last = 0.0, EVIDENCE, max(-lag, 0), 0, -1
        for t in range(start, min(rows, columns - lag)):
            if we_speak[t] and they_speak[t + lag]:
                total += agreements[t, t + lag] - CHANCE
            if total <= 0:
                total, start = 0.0, t + 1
            elif total > best:
                best, first, last = total, start, t
        for t in range(first, last + 1):
            ours[t] = theirs[t + lag] = True
