"""Gaussian mixtures, the graph of states that uses them, and the HMM that is both."""

from dataclasses import dataclass, fields
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from picasso.errors import SettingError
from picasso.hmm.gaussians import pack
from picasso.hmm.recursions import find_margins
from picasso.lazy import cached_property
from picasso.numerics.kernel import kernel

# On arrays as small as a topology's, this is quicker than any, all, min or max.
_count = np.count_nonzero


def _freeze(owner: object, name: str, dtype: DTypeLike) -> None:
    array = np.array(getattr(owner, name), dtype, order="C")
    array.setflags(write=False)
    object.__setattr__(owner, name, array)


@kernel
def _faults(weights: NDArray, means: NDArray, variances: NDArray) -> tuple[bool, bool, bool]:
    """Whether a value is not finite, a variance not positive, a row of weights no distribution."""
    finite = positive = balanced = True
    for i in range(len(means)):
        finite &= (abs(means[i]) < np.inf) & (abs(variances[i]) < np.inf)
        positive &= variances[i] > 0
    for m in range(len(weights)):
        mass = 0.0
        for k in range(weights.shape[1]):
            mass += weights[m, k] if weights[m, k] >= 0 else np.inf
        balanced &= abs(mass - 1) < 1e-2
    return not finite, not positive, not balanced


def _by_fields(owner: Any) -> tuple:
    """Pickle only the fields: what is derived from them is large, and would come back misaligned."""
    return type(owner), tuple(getattr(owner, field.name) for field in fields(owner))


@dataclass(frozen=True, eq=False)
class Mixtures:
    """M mixtures of K diagonal Gaussians in D dimensions. A Gaussian of weight 0 is unused."""

    weights: NDArray  # (M, K); all three are kept as float32
    means: NDArray  # (M, K, D)
    variances: NDArray  # (M, K, D)

    __reduce__ = _by_fields

    def __post_init__(self) -> None:
        for name in ("weights", "means", "variances"):
            _freeze(self, name, np.float32)
        shape = self.means.shape
        if len(shape) != 3 or 0 in shape or self.variances.shape != shape or self.weights.shape != shape[:2]:
            raise SettingError("mixtures need weights (M, K), and means and variances (M, K, D)")
        infinite, flat, unbalanced = _faults(self.weights, self.means.ravel(), self.variances.ravel())
        if infinite:
            raise SettingError("means and variances must be finite")
        if flat:
            raise SettingError("variances must be positive")
        if unbalanced:
            raise SettingError("a mixture's weights must be probabilities that sum to 1")

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def gaussians(self) -> int:
        return self.means.shape[1]

    @cached_property
    def dimensions(self) -> int:
        return self.means.shape[2]

    def select(self, indices: ArrayLike) -> "Mixtures":
        """Copies of the mixtures at `indices`, which may repeat."""
        at = np.asarray(indices)
        return Mixtures(self.weights[at], self.means[at], self.variances[at])

    @cached_property
    def packed(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The parameters as the kernels read them."""
        return pack(self.weights, self.means, self.variances)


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

    __reduce__ = _by_fields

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
        if not (_count(self.initial) and _count(self.final) and self.sources.size):
            raise SettingError("a topology needs an initial state, a final state and an arc")
        ends = np.concatenate([self.sources, self.targets])
        if _count((ends < 0) | (ends >= len(self))) or _count(self.emitters < 0):
            raise SettingError("an arc or a state points outside the model")
        if _count(self.targets[1:] < self.targets[:-1]):
            raise SettingError("arcs must be sorted by target")
        chances = np.concatenate([self.initial, self.probabilities])
        if _count((chances >= 0) & (chances <= 1 + 1e-6)) < len(chances):
            raise SettingError("transition probabilities must lie in [0, 1]")

    def __len__(self) -> int:
        return len(self.emitters)

    @classmethod
    def from_arcs(
        cls, emitters: ArrayLike, initial: ArrayLike, final: ArrayLike, arcs: dict[tuple[int, int], float]
    ) -> Self:
        """Build from `{(source, target): probability}`, in any order."""
        sources, targets = np.fromiter(chain.from_iterable(arcs), np.int32).reshape(-1, 2).T
        order = np.lexsort((sources, targets))
        chances = np.fromiter(arcs.values(), np.float64)
        states = np.asarray(emitters), np.asarray(initial), np.asarray(final)
        return cls(*states, sources[order], targets[order], chances[order])

    @classmethod
    def from_matrix(
        cls, emitters: ArrayLike, initial: ArrayLike, final: ArrayLike, matrix: ArrayLike
    ) -> Self:
        """Build from the probabilities (S, S) of going from each row's state to each column's."""
        chances = np.asarray(matrix)
        targets, sources = np.argwhere(chances.T).T.astype(np.int32)
        states = np.asarray(emitters), np.asarray(initial), np.asarray(final)
        return cls(*states, sources, targets, chances[sources, targets])

    @classmethod
    def left_right(cls, states: int, *, stay: float = 0.7, skip: float = 0.0) -> Self:
        """A chain from the first state to the last. `skip` is the probability of jumping one state."""
        if states < 1:
            raise SettingError(f"a model needs at least one state, not {states}")
        arcs = {(states - 1, states - 1): 1.0}
        for state in range(states - 1):
            jump = skip if state + 2 < states else 0.0
            arcs[state, state] = stay
            arcs[state, state + 1] = 1 - stay - jump
            if jump:
                arcs[state, state + 2] = jump
        numbers = np.arange(states)
        return cls.from_arcs(numbers, numbers == 0, numbers == states - 1, arcs)

    def as_matrix(self) -> NDArray[np.float64]:
        """(S, S): the probability of going from each row's state to each column's."""
        matrix = np.zeros((len(self), len(self)))
        np.add.at(matrix, (self.sources, self.targets), self.probabilities)
        return matrix

    @cached_property
    def first_arcs(self) -> NDArray[np.int64]:
        """(S + 1,): the arcs into state s are those from `first_arcs[s]` up to `first_arcs[s + 1]`."""
        return self.targets.searchsorted(np.arange(len(self) + 1, dtype=np.int32))

    @cached_property
    def log_moves(self) -> NDArray[np.float64]:
        """(A + S,): the log probability of each arc, then of starting in each state."""
        with np.errstate(divide="ignore"):
            return np.log(np.concatenate([self.probabilities, self.initial]))

    @property
    def log_probabilities(self) -> NDArray[np.float64]:
        return self.log_moves[: len(self.sources)]

    @property
    def log_initial(self) -> NDArray[np.float64]:
        return self.log_moves[len(self.sources) :]

    @cached_property
    def mixtures_needed(self) -> int:
        return int(self.emitters.max()) + 1

    @cached_property
    def margins(self) -> NDArray[np.int32]:
        """(M, 2): the fewest frames that any path has before and after each mixture."""
        margins = np.empty((self.mixtures_needed, 2), np.int32)
        find_margins(self.emitters, self.log_initial, self.final, self.sources, self.targets, margins)
        return margins

    @cached_property
    def graph(self) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """The states and arcs as the kernels read them. numba is slower to accept a read-only array."""
        return self.emitters.copy(), self.final.copy(), self.first_arcs.astype(np.uintp), self.sources.copy()

    @cached_property
    def outline(self) -> tuple[bytes, ...]:
        """Equal for topologies that differ only in their probabilities."""
        return tuple(part.tobytes() for part in (self.emitters, self.final, self.sources, self.targets))


@dataclass(frozen=True, eq=False)
class Hmm:
    """A hidden Markov model whose states emit from Gaussian mixtures."""

    mixtures: Mixtures
    topology: Topology

    def __post_init__(self) -> None:
        if self.topology.mixtures_needed > len(self.mixtures):
            raise SettingError("a state uses a mixture that the model does not have")
