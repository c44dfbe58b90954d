"""Gaussian mixtures, the graph of states that uses them, and the HMM that is both."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from picasso.errors import SettingError


def _freeze(owner: object, name: str, dtype: DTypeLike) -> None:
    array = np.array(getattr(owner, name), dtype=dtype, order="C")
    array.flags.writeable = False
    object.__setattr__(owner, name, array)


@dataclass(frozen=True, eq=False)
class Mixtures:
    """M mixtures of K diagonal Gaussians in D dimensions. A Gaussian of weight 0 is unused."""

    weights: NDArray[np.float32]  # (M, K)
    means: NDArray[np.float32]  # (M, K, D)
    variances: NDArray[np.float32]  # (M, K, D)

    def __post_init__(self) -> None:
        for name in ("weights", "means", "variances"):
            _freeze(self, name, np.float32)
        shape = self.means.shape
        if len(shape) != 3 or 0 in shape or self.variances.shape != shape or self.weights.shape != shape[:2]:
            raise SettingError("mixtures need weights (M, K), and means and variances (M, K, D)")
        if not (np.isfinite(self.means).all() and np.isfinite(self.variances).all()):
            raise SettingError("means and variances must be finite")
        if self.variances.min() <= 0:
            raise SettingError("variances must be positive")
        if not (self.weights.min() >= 0 and np.abs(self.weights.sum(axis=1) - 1).max() < 1e-2):
            raise SettingError("a mixture's weights must be probabilities that sum to 1")

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def gaussians(self) -> int:
        return self.means.shape[1]

    @property
    def dimensions(self) -> int:
        return self.means.shape[2]

    def select(self, indices: ArrayLike) -> "Mixtures":
        """Copies of the mixtures at `indices`, which may repeat."""
        at = np.asarray(indices)
        return Mixtures(self.weights[at], self.means[at], self.variances[at])

    @cached_property
    def coefficients(self) -> NDArray[np.float32]:
        """(M, K, 2D + 1): a Gaussian's weighted log density is its row times [x, x², 1]."""
        precisions = 1 / self.variances
        linear = self.means * precisions
        # A finite stand-in for log 0 keeps the kernels free of infinities.
        log_weights = np.log(self.weights, where=self.weights > 0, out=np.full_like(self.weights, -1e30))
        terms = np.log(2 * np.pi * self.variances) + self.means * linear
        constant = log_weights - 0.5 * terms.sum(axis=2)
        return np.concatenate([linear, -0.5 * precisions, constant[..., None]], axis=2)

    @cached_property
    def matrix(self) -> NDArray[np.float32]:
        """(2D + 1, K·M): the coefficients, with the mixtures side by side for SIMD."""
        return np.ascontiguousarray(self.coefficients.T).reshape(2 * self.dimensions + 1, -1)


@dataclass(frozen=True, eq=False)
class Topology:
    """S states and the A arcs between them, sorted by target.

    States that share a mixture, as the pauses of a phrase do, have it evaluated once.
    """

    emitters: NDArray[np.int32]  # (S,) each state's mixture
    initial: NDArray[np.float64]  # (S,) the probability of starting there
    final: NDArray[np.bool_]  # (S,) a path must end in one of these
    sources: NDArray[np.int32]  # (A,)
    targets: NDArray[np.int32]  # (A,)
    probabilities: NDArray[np.float64]  # (A,)

    def __post_init__(self) -> None:
        for name in ("emitters", "sources", "targets"):
            _freeze(self, name, np.int32)
        for name in ("initial", "probabilities"):
            _freeze(self, name, np.float64)
        _freeze(self, "final", np.bool_)
        states, arcs = (self.emitters.size,), (self.sources.size,)
        if not (
            self.emitters.shape == self.initial.shape == self.final.shape == states
            and self.sources.shape == self.targets.shape == self.probabilities.shape == arcs
        ):
            raise SettingError("a topology needs three values for each state and three for each arc")
        if not (self.initial.any() and self.final.any() and self.sources.size):
            raise SettingError("a topology needs an initial state, a final state and an arc")
        ends = np.concatenate([self.sources, self.targets])
        if ends.min() < 0 or ends.max() >= len(self) or self.emitters.min() < 0:
            raise SettingError("an arc or a state points outside the model")
        if (np.diff(self.targets) < 0).any():
            raise SettingError("arcs must be sorted by target")
        chances = np.concatenate([self.initial, self.probabilities])
        if not (chances.min() >= 0 and chances.max() <= 1 + 1e-6):
            raise SettingError("transition probabilities must lie in [0, 1]")

    def __len__(self) -> int:
        return len(self.emitters)

    @classmethod
    def from_arcs(
        cls, emitters: ArrayLike, initial: ArrayLike, final: ArrayLike, arcs: dict[tuple[int, int], float]
    ) -> Self:
        """Build from `{(source, target): probability}`, in any order."""
        pairs = sorted(arcs, key=lambda pair: pair[::-1])
        sources, targets = np.array(pairs, dtype=np.int32).reshape(-1, 2).T
        chances = np.array([arcs[pair] for pair in pairs])
        return cls(np.asarray(emitters), np.asarray(initial), np.asarray(final), sources, targets, chances)

    @classmethod
    def left_right(cls, states: int, *, stay: float = 0.7, skip: float = 0.0) -> Self:
        """A chain from the first state to the last. `skip` is the probability of jumping one state."""
        arcs = {(states - 1, states - 1): 1.0}
        for state in range(states - 1):
            jump = skip if state + 2 < states else 0.0
            arcs[state, state] = stay
            arcs[state, state + 1] = 1 - stay - jump
            if jump:
                arcs[state, state + 2] = jump
        numbers = np.arange(states)
        return cls.from_arcs(numbers, numbers == 0, numbers == states - 1, arcs)

    @cached_property
    def first_arcs(self) -> NDArray[np.int64]:
        """(S + 1,): the arcs into state s are those from `first_arcs[s]` up to `first_arcs[s + 1]`."""
        return np.searchsorted(self.targets, np.arange(len(self) + 1))

    @cached_property
    def log_initial(self) -> NDArray[np.float64]:
        with np.errstate(divide="ignore"):
            return np.log(self.initial)

    @cached_property
    def log_probabilities(self) -> NDArray[np.float64]:
        with np.errstate(divide="ignore"):
            return np.log(self.probabilities)


@dataclass(frozen=True, eq=False)
class Hmm:
    """A hidden Markov model whose states emit from Gaussian mixtures."""

    mixtures: Mixtures
    topology: Topology

    def __post_init__(self) -> None:
        if self.topology.emitters.max() >= len(self.mixtures):
            raise SettingError("a state uses a mixture that the model does not have")
