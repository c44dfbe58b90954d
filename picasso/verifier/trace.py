"""A take as the engine heard it, frame by frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.features import FRAMES_PER_SECOND
from picasso.hmm import NoPathError
from picasso.scoring import Scorer
from picasso.world import GARBAGE, Take


@dataclass(frozen=True, eq=False)
class Trace:
    """It is empty for a take that could not be aligned."""

    frame_times: NDArray[np.float32]  # (T,) seconds
    states: NDArray[np.int32]  # (T,)
    units: list[tuple[str, float, float]]  # each one's name, start and end
    ratios: NDArray[np.float64]  # (T,) client against world; 0 in pause and garbage


def trace(scorer: Scorer, take: Take) -> Trace:
    try:
        alignment = scorer.align(take) if take.has_speech else None
    except NoPathError:
        alignment = None
    if alignment is None:
        return Trace(np.zeros(0, np.float32), np.zeros(0, np.int32), [], np.zeros(0))
    path, times, half = alignment.path, take.frames.times, 0.5 / FRAMES_PER_SECOND
    units = [
        (name, float(times[start]) - half, float(times[end - 1]) + half)
        for name, start, end in scorer.phrase.units_on(take.world, path)
    ]
    return Trace(
        times, path.states, units, np.where(scorer.phrase.mixtures_on(path) > GARBAGE, alignment.ratios, 0)
    )
