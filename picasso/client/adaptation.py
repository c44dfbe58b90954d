"""MAP adaptation. Enrolment adapts the world model, and an update adapts the client's in the same way."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.hmm import Hmm, Mixtures, Moments, Statistics, update_mixtures, update_transitions


@dataclass(frozen=True, eq=False)
class Occupancy:
    """How many of the client's frames each Gaussian and each arc has seen."""

    gaussians: NDArray[np.float32]  # (M, K)
    arcs: NDArray[np.float32]  # (A,)

    @classmethod
    def zeros_like(cls, model: Hmm) -> Self:
        arcs = np.zeros(len(model.topology.sources), np.float32)
        return cls(np.zeros_like(model.mixtures.weights), arcs)

    def plus(self, stats: Statistics) -> "Occupancy":
        sums = self.gaussians + stats.moments.occupancy, self.arcs + stats.transitions
        return Occupancy(*(each.astype(np.float32) for each in sums))

    def scaled(self, factor: float) -> "Occupancy":
        return Occupancy(self.gaussians * np.float32(factor), self.arcs * np.float32(factor))


@dataclass(frozen=True)
class Map:
    """The relevance of each parameter: the frames that the world's value counts as. None leaves it alone.

    Before each mean moves on its own, all of a state's move together, with the relevance `shift`
    for the state. That reaches the Gaussians which a few takes never visit.
    """

    means: float | None = 10.0
    shift: float | None = 8.0
    weights: float | None = None
    variances: float | None = None
    transitions: float | None = None

    def __post_init__(self) -> None:
        if not all(value is None or 0 < value < np.inf for value in vars(self).values()):
            raise SettingError("a relevance must be a number above 0")

    @classmethod
    def of(cls, relevances: Mapping[str, float]) -> Self:
        """A parameter that is not named is left alone."""
        return cls(**{"means": None, "shift": None, **relevances})

    def __call__(self, prior: Hmm, stats: Statistics, seen: Occupancy | None = None) -> Hmm:
        """A new model. `prior` is the world's, or one that was adapted from it and has `seen` some frames."""
        seen = seen or Occupancy.zeros_like(prior)
        mixtures, topology, moments = prior.mixtures, prior.topology, stats.moments
        weights, means, variances = mixtures.weights, mixtures.means, mixtures.variances
        n = moments.occupancy[..., None]
        if self.shift:
            means = means + _common_shift(mixtures, moments, self.shift / mixtures.gaussians + seen.gaussians)
        if self.means:
            means = means + (moments.first - n * means) / (self.means + seen.gaussians[..., None] + n)
        if self.variances:
            variances = update_mixtures(mixtures, moments, prior=self.variances + seen.gaussians).variances
        if self.weights:
            before = self.weights / mixtures.gaussians + seen.gaussians
            weights = update_mixtures(mixtures, moments, prior=before).weights
        if self.transitions:
            stays = self.transitions + np.bincount(topology.sources, seen.arcs, len(topology))
            topology = update_transitions(topology, stats.transitions, prior=stays)
        return Hmm(Mixtures(weights, means, variances), topology)


def scale_variances(model: Hmm, alpha: float) -> Hmm:
    """var_client = α · var_world, where `model` has the world's variances."""
    return replace(
        model, mixtures=replace(model.mixtures, variances=np.float32(alpha) * model.mixtures.variances)
    )


def _common_shift(mixtures: Mixtures, moments: Moments, prior: NDArray) -> NDArray:
    """(M, 1, D): the most probable offset of all the means of each mixture."""
    n, precisions = moments.occupancy[..., None], 1 / mixtures.variances
    pull = ((moments.first - n * mixtures.means) * precisions).sum(axis=1, keepdims=True)
    return pull / ((n + prior[..., None]) * precisions).sum(axis=1, keepdims=True)
