"""Linear maps into spaces where what networks give can be compared."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.lazy import cached_property
from picasso.numerics.matrix import Matrix

# Whitening stops short of directions that hardly vary, as their size is poorly known.
_SHRINKAGE = 0.1


def unit_length(vectors: NDArray) -> NDArray:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-12)[..., None]


@dataclass(frozen=True, eq=False)
class Projection:
    mean: NDArray[np.float32]  # (inputs,)
    matrix: NDArray[np.float32]  # (inputs, outputs)

    def __post_init__(self) -> None:
        if self.matrix.ndim != 2 or not self.matrix.size or self.mean.shape != self.matrix.shape[:1]:
            raise SettingError("a projection needs a mean (inputs,) and a matrix (inputs, outputs)")

    def __call__(self, vectors: NDArray) -> NDArray[np.float32]:
        return (vectors - self.mean) @ self._laid_out

    @cached_property
    def _laid_out(self) -> Matrix:
        return Matrix(self.matrix)

    @classmethod
    def principal(cls, vectors: NDArray, size: int, *, shrinkage: float = _SHRINKAGE) -> Self:
        """Keep the `size` directions in which `vectors` (N, inputs) vary most, and even them out."""
        mean = vectors.mean(axis=0, dtype=np.float64)
        return cls(mean.astype(np.float32), _whitening(vectors - mean, size, shrinkage))


def compared_in(space: Projection | None, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return unit_length(space(vectors) if space else vectors)


def group_means(vectors: NDArray, groups: NDArray[np.intp]) -> NDArray[np.float32]:
    """(G, inputs): the mean of each group's `vectors`. Groups are numbered from 0, with no gaps."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    return (np.add.reduceat(vectors[order], np.cumsum(sizes) - sizes) / sizes[:, None]).astype(np.float32)


def diagonalised(overall: NDArray, within: NDArray, *, shrinkage: float) -> tuple[NDArray, NDArray]:
    """The rising variances of `overall`, and their directions, where `within` varies by about 1 in each."""
    evened = _whitening(within, within.shape[1], shrinkage)
    spreads, directions = np.linalg.eigh(np.cov((overall @ evened).T))
    return spreads, evened @ directions


def _whitening(centred: NDArray, size: int, shrinkage: float = _SHRINKAGE) -> NDArray[np.float32]:
    """(inputs, size): a map that evens out the directions in which `centred` (N, inputs) varies most."""
    variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    variances, directions = variances[-size:], directions[:, -size:]
    return (directions / np.sqrt(variances + shrinkage * variances.mean() + 1e-12)).astype(np.float32)
