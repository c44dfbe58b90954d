"""The best path through a topology."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from picasso.errors import PicassoError, SettingError
from picasso.hmm.emissions import emissions
from picasso.hmm.model import Hmm, Topology


class NoPathError(PicassoError):
    """There are too few frames to get from an initial state to a final one."""


@dataclass(frozen=True, eq=False)
class Path:
    """One state for each of T frames."""

    states: NDArray[np.int32]  # (T,)
    arcs: NDArray[np.int32]  # (T - 1,) the arc from each frame to the next
    log_likelihood: float


def decode(model: Hmm, frames: NDArray) -> Path:
    """The model's best path for `frames` (T, D)."""
    return viterbi(model.topology, emissions(model.mixtures, frames))


def viterbi(topology: Topology, scores: NDArray) -> Path:
    """The best path, given each frame's log score (T, M) under each mixture."""
    if scores.ndim != 2 or scores.shape[1] <= topology.emitters.max():
        raise SettingError("scores need a column for each mixture")
    if len(scores):
        states, arcs, best = _viterbi(
            np.ascontiguousarray(scores, dtype=np.float32),
            topology.emitters,
            topology.log_initial,
            topology.final,
            topology.first_arcs,
            topology.sources,
            topology.log_probabilities,
        )
        if best > -np.inf:
            return Path(states, arcs, best)
    raise NoPathError(f"{len(scores)} frames are too few to reach the end of the model")


@njit(cache=True, nogil=True)
def _viterbi(
    scores: NDArray,
    emitters: NDArray,
    log_initial: NDArray,
    final: NDArray,
    first_arcs: NDArray,
    sources: NDArray,
    log_probabilities: NDArray,
) -> tuple[NDArray, NDArray, float]:
    frames, count = len(scores), len(emitters)
    came_by = np.zeros((frames, count), np.int32)
    before, now = np.empty(count), np.empty(count)
    for s in range(count):
        now[s] = log_initial[s] + scores[0, emitters[s]]
    for t in range(1, frames):
        before, now = now, before
        for s in range(count):
            best, best_arc = -np.inf, 0
            for arc in range(first_arcs[s], first_arcs[s + 1]):
                value = before[sources[arc]] + log_probabilities[arc]
                if value > best:
                    best, best_arc = value, arc
            now[s] = best + scores[t, emitters[s]]
            came_by[t, s] = best_arc
    best, state = -np.inf, 0
    for s in range(count):
        if final[s] and now[s] > best:
            best, state = now[s], s
    states, arcs = np.empty(frames, np.int32), np.empty(frames - 1, np.int32)
    for t in range(frames - 1, 0, -1):
        states[t] = state
        arcs[t - 1] = came_by[t, state]
        state = sources[arcs[t - 1]]
    states[0] = state
    return states, arcs, best
