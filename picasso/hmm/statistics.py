"""The E step: sufficient statistics, as values that add up."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.hmm.emissions import checked_emitters, emissions_within, padded
from picasso.hmm.gaussians import evaluate_along
from picasso.hmm.model import Hmm, Mixtures
from picasso.hmm.recursions import all_paths
from picasso.hmm.viterbi import NoPathError, Path, steps
from picasso.numerics.kernel import kernel

# Frames whose posteriors are held at a time, however long the utterance.
_BLOCK = 512
# A Gaussian with a smaller share of a frame than this is not worth updating.
_MIN_SHARE = 1e-6


@dataclass(frozen=True, eq=False)
class Moments:
    """What frames tell about each Gaussian."""

    occupancy: NDArray[np.float64]  # (M, K) Σ g
    first: NDArray[np.float64]  # (M, K, D) Σ g·x
    second: NDArray[np.float64]  # (M, K, D) Σ g·x²

    @classmethod
    def zeros_like(cls, mixtures: Mixtures) -> Self:
        shape = mixtures.means.shape
        # Two large arrays, freed together, would go back to the system and be faulted in anew for each take.
        sums = np.zeros((2, *shape))
        return cls(np.zeros(shape[:2]), sums[0], sums[1])

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.occupancy + other.occupancy, self.first + other.first, self.second + other.second)


@dataclass(frozen=True, eq=False)
class Statistics:
    """What utterances tell about an HMM."""

    moments: Moments
    transitions: NDArray[np.float64]  # (A,) each arc's occupancy
    log_likelihood: float

    @classmethod
    def zeros_like(cls, model: Hmm) -> Self:
        return cls(Moments.zeros_like(model.mixtures), np.zeros(len(model.topology.sources)), 0.0)

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.moments + other.moments,
            self.transitions + other.transitions,
            self.log_likelihood + other.log_likelihood,
        )


def moments_along(mixtures: Mixtures, frames: NDArray, emitters: NDArray) -> tuple[Moments, float]:
    """The moments and log density of frames (T, D), each given to the one mixture `emitters[t]`."""
    rows = padded(mixtures, frames)
    return _moments(mixtures, rows, checked_emitters(mixtures, rows, emitters), np.ones(len(rows)))


def accumulate(model: Hmm, frames: NDArray, *, path: Path | None = None) -> Statistics:
    """The statistics of one utterance (T, D): along `path`, or without one over all paths (Baum-Welch)."""
    topology, mixtures = model.topology, model.mixtures
    rows = padded(mixtures, frames)
    if path is not None:
        emitters, moves = steps(topology, path, rows)
        moments, density = _moments(mixtures, rows, emitters, np.ones(len(rows)))
        counts = np.bincount(path.arcs, minlength=len(topology.sources)).astype(np.float64)
        return Statistics(moments, counts, density + float(topology.log_moves[moves].sum()))

    scores = emissions_within(mixtures, rows, topology.margins)
    occupied, counts = np.zeros(scores.shape[::-1]), np.zeros(len(topology.sources))
    total = all_paths(scores, *topology.graph, topology.log_moves, occupied, counts)
    if total == -np.inf:
        raise NoPathError.of(rows)
    # Each frame has only a few likely states, so their Gaussians are evaluated again rather than all kept.
    likely, times = np.divmod(np.flatnonzero(occupied > _MIN_SHARE), len(rows))
    moments, _ = _moments(mixtures, rows.take(times, 0), likely.astype(np.int32), occupied[likely, times])
    return Statistics(moments, counts, total)


def _moments(mixtures: Mixtures, rows: NDArray, emitters: NDArray, weights: NDArray) -> tuple[Moments, float]:
    moments, densities = Moments.zeros_like(mixtures), np.zeros(len(rows))
    posteriors = np.empty((min(len(rows), _BLOCK), mixtures.gaussians), np.float32)
    for start in range(0, len(rows), _BLOCK):
        at = slice(start, start + _BLOCK)
        evaluate_along(*mixtures.packed, rows[at], emitters[at], densities[at], posteriors)
        _gather(
            rows[at], emitters[at], weights[at], posteriors, moments.occupancy, moments.first, moments.second
        )
    return moments, float(densities.sum())


@kernel
def _gather(
    rows: NDArray,
    emitters: NDArray,
    weights: NDArray,
    posteriors: NDArray,
    occupancy: NDArray,
    first: NDArray,
    second: NDArray,
) -> None:
    for t in range(len(rows)):
        m = np.uintp(emitters[t])
        for k in range(posteriors.shape[1]):
            if posteriors[t, k] > _MIN_SHARE:
                g = weights[t] * posteriors[t, k]
                occupancy[m, k] += g
                for i in range(first.shape[2]):
                    x = np.float64(rows[t, i])
                    first[m, k, i] += g * x
                    second[m, k, i] += g * x * x
