"""The E step: sufficient statistics, as values that add up."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from picasso.hmm.emissions import checked, emissions, emissions_along, expand
from picasso.hmm.model import Hmm, Mixtures
from picasso.hmm.viterbi import NoPathError, Path


@dataclass(frozen=True, eq=False)
class Moments:
    """What frames tell about each Gaussian."""

    occupancy: NDArray[np.float64]  # (M, K) Σ g
    first: NDArray[np.float64]  # (M, K, D) Σ g·x
    second: NDArray[np.float64]  # (M, K, D) Σ g·x²

    @classmethod
    def zeros_like(cls, mixtures: Mixtures) -> Self:
        shape = mixtures.means.shape
        return cls(np.zeros(shape[:2]), np.zeros(shape), np.zeros(shape))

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
    densities, posteriors = emissions_along(mixtures, frames, emitters)
    moments = Moments.zeros_like(mixtures)
    _gather(checked(mixtures, frames), emitters, posteriors, moments.occupancy, moments.first, moments.second)
    return moments, float(densities.sum(dtype=np.float64))


def accumulate(model: Hmm, frames: NDArray, *, path: Path | None = None) -> Statistics:
    """The statistics of one utterance (T, D): along `path`, or without one over all paths (Baum-Welch)."""
    topology, mixtures = model.topology, model.mixtures
    if path is not None:
        moments, density = moments_along(mixtures, frames, topology.emitters[path.states])
        moves = topology.log_initial[path.states[0]] + topology.log_probabilities[path.arcs].sum()
        counts = np.bincount(path.arcs, minlength=len(topology.sources)).astype(np.float64)
        return Statistics(moments, counts, density + moves)

    scores = emissions(mixtures, frames)
    occupied, counts, total = _forward_backward(
        scores,
        topology.emitters,
        topology.log_initial,
        topology.final,
        topology.sources,
        topology.targets,
        topology.log_probabilities,
    )
    if total == -np.inf:
        raise NoPathError(f"{len(scores)} frames are too few to reach the end of the model")
    terms = expand(checked(mixtures, frames))
    densities = (terms @ mixtures.matrix).reshape(len(terms), mixtures.gaussians, -1)
    posteriors = np.exp(densities - scores[:, None]) * occupied[:, None]
    sums = np.tensordot(posteriors, terms, (0, 0)).transpose(1, 0, 2)
    first, second = np.split(sums[..., :-1], 2, axis=2)
    return Statistics(Moments(sums[..., -1], first, second), counts, total)


@njit(cache=True, nogil=True, fastmath=True)
def _gather(
    frames: NDArray, emitters: NDArray, posteriors: NDArray, occupancy: NDArray, first: NDArray, second: NDArray
) -> None:
    for t in range(len(frames)):
        m = emitters[t]
        for k in range(posteriors.shape[1]):
            g = posteriors[t, k]
            if g > 1e-6:
                occupancy[m, k] += g
                for i in range(frames.shape[1]):
                    x = np.float64(frames[t, i])
                    first[m, k, i] += g * x
                    second[m, k, i] += g * x * x


@njit(cache=True, nogil=True)
def _forward_backward(
    scores: NDArray,
    emitters: NDArray,
    log_initial: NDArray,
    final: NDArray,
    sources: NDArray,
    targets: NDArray,
    log_probabilities: NDArray,
) -> tuple[NDArray, NDArray, float]:
    frames, count = len(scores), len(emitters)
    occupied, counts = np.zeros(scores.shape), np.zeros(len(sources))
    if frames == 0:
        return occupied, counts, -np.inf
    alpha = np.full((frames, count), -np.inf)
    alpha[0] = log_initial
    for t in range(frames):
        for arc in range(len(sources) if t else 0):
            value = alpha[t - 1, sources[arc]] + log_probabilities[arc]
            alpha[t, targets[arc]] = np.logaddexp(alpha[t, targets[arc]], value)
        for s in range(count):
            alpha[t, s] += scores[t, emitters[s]]
    total = -np.inf
    beta = np.where(final, 0.0, -np.inf)
    for s in range(count):
        total = np.logaddexp(total, alpha[-1, s] + beta[s])
    if total == -np.inf:
        return occupied, counts, total
    for t in range(frames - 1, -1, -1):
        for s in range(count):
            occupied[t, emitters[s]] += np.exp(alpha[t, s] + beta[s] - total)
        earlier = np.full(count, -np.inf)
        for arc in range(len(sources) if t else 0):
            value = log_probabilities[arc] + scores[t, emitters[targets[arc]]] + beta[targets[arc]]
            counts[arc] += np.exp(alpha[t - 1, sources[arc]] + value - total)
            earlier[sources[arc]] = np.logaddexp(earlier[sources[arc]], value)
        beta = earlier
    return occupied, counts, total
