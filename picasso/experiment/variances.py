"""Ways to give a client variances, which a few takes are too little to estimate."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from picasso.client.adaptation import scale_variances
from picasso.errors import SettingError
from picasso.hmm import Hmm, Moments, update_mixtures
from picasso.hmm.update import MIN_OCCUPANCY, MIN_VARIANCE


@dataclass(frozen=True, eq=False)
class Prior:
    """What is known of a phrase before its client speaks. Its first two mixtures are pause and garbage."""

    hmm: Hmm
    units: NDArray[np.int32]  # (M,) the word or phone of each mixture, numbered along the phrase
    overall: NDArray[np.float32]  # (D,) V, the variance of all the world's training speech


class Variances(Protocol):
    def __call__(self, prior: Prior, moments: Moments, means: NDArray) -> NDArray:
        """(M, K, D): the variances of a client with these `moments` and new `means` (M, K, D)."""


@dataclass(frozen=True)
class MaximumLikelihood:
    def __call__(self, prior: Prior, moments: Moments, means: NDArray) -> NDArray:
        return _divide(prior, _scatter(moments, means), moments.occupancy)


@dataclass(frozen=True)
class Flooring:
    """Maximum likelihood, held at γ·V or above."""

    gamma: float = 1.0

    def __post_init__(self) -> None:
        _check_positive("γ", self.gamma)

    def __call__(self, prior: Prior, moments: Moments, means: NDArray) -> NDArray:
        return np.maximum(MaximumLikelihood()(prior, moments, means), self.gamma * prior.overall)


@dataclass(frozen=True)
class Scaling:
    """α times the world's. Nothing is estimated."""

    alpha: float = 1.0

    def __post_init__(self) -> None:
        _check_positive("α", self.alpha)

    def __call__(self, prior: Prior, moments: Moments, means: NDArray) -> NDArray:
        return scale_variances(prior.hmm, self.alpha).mixtures.variances


@dataclass(frozen=True)
class Tying:
    """One maximum-likelihood vector for all the Gaussians of a state, a word or the model."""

    level: str = "state"

    def __post_init__(self) -> None:
        if self.level not in ("state", "word", "model"):
            raise SettingError(f"variances are tied over a state, a word or the model, not {self.level!r}")

    def __call__(self, prior: Prior, moments: Moments, means: NDArray) -> NDArray:
        states = np.arange(len(means))
        levels: dict[str, NDArray] = {"state": states, "word": prior.units, "model": 0 * states}
        groups = levels[self.level]
        together = (groups[:, None] == groups).astype(np.float64)
        scatter = together @ _scatter(moments, means).sum(axis=1)
        return _divide(prior, scatter[:, None], (together @ moments.occupancy.sum(axis=1))[:, None])


@dataclass(frozen=True)
class Adapting:
    """MAP, with the world's variance counting as `relevance` frames."""

    relevance: float = 32.0

    def __post_init__(self) -> None:
        _check_positive("the relevance", self.relevance)

    def __call__(self, prior: Prior, moments: Moments, means: NDArray) -> NDArray:
        return update_mixtures(prior.hmm.mixtures, moments, prior=self.relevance).variances


def _scatter(moments: Moments, means: NDArray) -> NDArray[np.float64]:
    """(M, K, D): Σ g·(x − μ)²."""
    means = means.astype(np.float64)
    return moments.second - 2 * means * moments.first + moments.occupancy[..., None] * means**2


def _divide(prior: Prior, scatter: NDArray, occupancy: NDArray) -> NDArray:
    """Where no frame fell, the world's variance stays."""
    frames = occupancy[..., None]
    estimated = np.maximum(scatter / np.maximum(frames, MIN_OCCUPANCY), MIN_VARIANCE)
    return np.where(frames > MIN_OCCUPANCY, estimated, prior.hmm.mixtures.variances)


def _check_positive(name: str, value: float) -> None:
    if not 1e-6 <= value <= 1e6:
        raise SettingError(f"{name} must lie between 1e-6 and 1e6, not {value:g}")
