"""The best path through a topology."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.errors import PicassoError, SettingError
from picasso.hmm.emissions import emissions_within, padded
from picasso.hmm.model import Hmm, Topology
from picasso.hmm.recursions import best_path


class NoPathError(PicassoError):
    """There are too few frames to get from an initial state to a final one."""

    @classmethod
    def of(cls, frames: NDArray) -> "NoPathError":
        return cls(f"{len(frames)} frames are too few to reach the end of the model")


@dataclass(frozen=True, eq=False)
class Path:
    """One state for each of T frames."""

    states: NDArray[np.int32]  # (T,)
    arcs: NDArray[np.int32]  # (T - 1,) the arc from each frame to the next
    log_likelihood: float


def decode(model: Hmm, frames: NDArray) -> Path:
    """The model's best path for `frames` (T, D). Only what a path can reach is evaluated."""
    mixtures, topology = model.mixtures, model.topology
    scores = emissions_within(mixtures, padded(mixtures, frames), topology.margins)
    return _search(topology, scores)


def viterbi(topology: Topology, scores: NDArray) -> Path:
    """The best path, given each frame's log score (T, M) under each mixture."""
    if scores.ndim != 2 or scores.shape[1] < topology.mixtures_needed:
        raise SettingError("scores need a column for each mixture")
    return _search(topology, np.ascontiguousarray(scores, np.float32))


def _search(topology: Topology, scores: NDArray[np.float32]) -> Path:
    track = np.empty((2, len(scores)), np.int32)
    best = best_path(scores, *topology.graph, topology.log_moves, track)
    if best == -np.inf:
        raise NoPathError.of(scores)
    return Path(track[0], track[1, 1:], best)


def steps(topology: Topology, path: Path, frames: NDArray) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """For each frame of `path`, its mixture and the place in `log_moves` of the move into it."""
    if not len(frames) == len(path.states) == len(path.arcs) + 1:
        raise SettingError(f"the path has {len(path.states)} frames, and the utterance {len(frames)}")
    moves = np.empty(len(frames), np.intp)
    moves[0], moves[1:] = len(topology.sources) + int(path.states[0]), path.arcs
    return topology.emitters.take(path.states), moves
