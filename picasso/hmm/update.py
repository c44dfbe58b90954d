"""The M step: new models from statistics. The old model is never changed."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.hmm.model import Hmm, Mixtures, Topology
from picasso.hmm.statistics import Moments, Statistics

# With fewer frames than this, a Gaussian or a state keeps its parameters: a division would give noise.
MIN_OCCUPANCY = 1e-3
# No Gaussian and no arc dies for want of training data.
MIN_PROBABILITY = 1e-4
# One frame gives a variance of 0, and so an infinite density.
MIN_VARIANCE = 1e-4
# How far the halves of a split Gaussian move apart, in standard deviations each way.
SPLIT_OFFSET = 0.2


def maximise(model: Hmm, stats: Statistics, *, floor: ArrayLike = MIN_VARIANCE) -> Hmm:
    """The maximum-likelihood model, with variances no lower than `floor`."""
    return Hmm(
        update_mixtures(model.mixtures, stats.moments, floor=floor),
        update_transitions(model.topology, stats.transitions),
    )


def update_mixtures(
    mixtures: Mixtures, moments: Moments, *, prior: ArrayLike = 0.0, floor: ArrayLike = MIN_VARIANCE
) -> Mixtures:
    """Re-estimate weights, means and variances.

    Each Gaussian's present parameters count as `prior` frames, a number or (M, K): 0 gives maximum
    likelihood, and more gives MAP, μ' = (n·μ + Σ g·x) / (n + Σ g). A mixture's weights count as
    the sum of its Gaussians' priors.
    """
    n = np.broadcast_to(np.asarray(prior, np.float64), moments.occupancy.shape)
    total = (n + moments.occupancy)[..., None]
    seen = total > MIN_OCCUPANCY
    total = np.maximum(total, MIN_OCCUPANCY)
    old = mixtures.means.astype(np.float64)
    means = (n[..., None] * old + moments.first) / total
    variances = (n[..., None] * (mixtures.variances + old**2) + moments.second) / total - means**2
    counts = n.sum(axis=1, keepdims=True) * mixtures.weights + moments.occupancy
    mass = counts.sum(axis=1, keepdims=True)
    weights = np.where(mass > MIN_OCCUPANCY, counts / np.maximum(mass, MIN_OCCUPANCY), mixtures.weights)
    weights = np.where(mixtures.weights > 0, np.maximum(weights, MIN_PROBABILITY), 0)
    return Mixtures(
        weights / weights.sum(axis=1, keepdims=True),
        np.where(seen, means, old),
        np.maximum(np.where(seen, variances, mixtures.variances), np.maximum(floor, MIN_VARIANCE)),
    )


def update_transitions(topology: Topology, counts: NDArray, *, prior: ArrayLike = 0.0) -> Topology:
    """Re-estimate the arcs from their occupancies (A,).

    The present probabilities count as `prior` frames, a number or one for each state. The arcs that
    leave a state keep their sum, which is below 1 where the model may end.
    """

    def by_source(values: NDArray) -> NDArray:
        return np.bincount(topology.sources, values, len(topology))[topology.sources]

    old = topology.probabilities
    mass = np.maximum(by_source(old), MIN_PROBABILITY)
    counts = counts + np.broadcast_to(prior, len(topology))[topology.sources] * old / mass
    total = by_source(counts)
    shares = np.where(total > MIN_OCCUPANCY, counts / np.maximum(total, MIN_OCCUPANCY), old / mass)
    shares = np.where(old > 0, np.maximum(shares, MIN_PROBABILITY), 0)
    # The links of a phrase are weights, so the arcs that leave a state may sum to over 1.
    chances = np.minimum(mass * shares / np.maximum(by_source(shares), MIN_PROBABILITY), 1)
    return replace(topology, probabilities=chances)


def split(mixtures: Mixtures, gaussians: int) -> Mixtures:
    """Grow every mixture to `gaussians`, by halving its heaviest Gaussians."""
    weights, means, variances = mixtures.weights, mixtures.means, mixtures.variances
    rows = np.arange(len(mixtures))[:, None]
    while (extra := min(gaussians - weights.shape[1], weights.shape[1])) > 0:
        heaviest = rows, np.argsort(-weights, axis=1, kind="stable")[:, :extra]
        offset = SPLIT_OFFSET * np.sqrt(variances[heaviest])
        weights = np.concatenate([weights, weights[heaviest] / 2], axis=1)
        means = np.concatenate([means, means[heaviest] + offset], axis=1)
        variances = np.concatenate([variances, variances[heaviest]], axis=1)
        weights[heaviest] /= 2
        means[heaviest] -= offset
    return Mixtures(weights, means, variances)
