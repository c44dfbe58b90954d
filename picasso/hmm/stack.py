"""Many models of one shape in one array, so that one call follows a path through them all."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.hmm.emissions import padded
from picasso.hmm.gaussians import evaluate_along, evaluate_side_by_side, pack
from picasso.hmm.model import Hmm
from picasso.hmm.synchronous import check_alike, follow
from picasso.hmm.viterbi import Path, decode, steps
from picasso.numerics.kernel import kernel
from picasso.numerics.simd import LANES


class Stack:
    """N models with the same states, arcs and number of Gaussians. Keep it to score many utterances."""

    def __init__(self, models: Sequence[Hmm]) -> None:
        if len({model.mixtures.means.shape for model in models}) != 1:
            raise SettingError("a stack needs one or more models, with mixtures of one shape")
        self._first = models[0]
        for model in models:
            check_alike(model, self._first)
        self._log_moves = np.array([model.topology.log_moves for model in models])
        # Many models lie side by side in the lanes of a vector. A few would leave most lanes empty.
        if len(models) >= 2 * LANES:
            self._factors, self._constants = _laid_out(models, LANES, self._first.mixtures.dimensions)
            self._add_densities = _add_side_by_side
        else:
            self._factors, self._constants = (each[..., 0] for each in _laid_out(models, 1, None))
            self._add_densities = _add_in_turn

    def follow(self, frames: NDArray, path: Path, *, only: NDArray | None = None) -> NDArray[np.float64]:
        """(N, T): each model's log likelihood of each frame along `path`, or of those that `only` picks."""
        emitters, moves = steps(self._first.topology, path, frames)
        if only is not None:
            frames, emitters, moves = frames[only], emitters[only], moves[only]
        rows, likelihoods = padded(self._first.mixtures, frames), self._log_moves.take(moves, axis=1)
        self._add_densities(self._factors, self._constants, rows, emitters, likelihoods)
        return likelihoods

    def score(self, world: Hmm, frames: NDArray) -> NDArray[np.float64]:
        """(N,): `align(client, world, frames).score` for each model. The world's path is found once."""
        check_alike(world, self._first)
        path = decode(world, frames)
        ratios = self.follow(frames, path)
        ratios -= follow(world, frames, path)
        return ratios.sum(axis=1)


def _laid_out(models: Sequence[Hmm], lanes: int, width: int | None) -> list[NDArray[np.float32]]:
    """The first `width` dimensions of their factors, and their constants, each as (groups, ..., lanes)."""
    arrays: list[NDArray[np.float32]] = []
    for n, model in enumerate(models):
        factors, constants = pack(model.mixtures.weights, model.mixtures.means, model.mixtures.variances)
        parts = factors[..., :width], constants
        arrays = arrays or [_aligned((-(-len(models) // lanes), *part.shape, lanes)) for part in parts]
        for array, part in zip(arrays, parts, strict=True):
            array[n // lanes, ..., n % lanes] = part
    return arrays


def _aligned(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Zeros. numpy's own would let every other vector straddle two cache lines."""
    room = np.zeros(math.prod(shape) + LANES, np.float32)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + math.prod(shape)].reshape(shape)


@kernel
def _add_in_turn(
    factors: NDArray, constants: NDArray, rows: NDArray, emitters: NDArray, sums: NDArray
) -> None:
    no_posteriors = np.empty((0, 0), np.float32)
    for n in range(len(factors)):
        evaluate_along(factors[n], constants[n], rows, emitters, sums[n], no_posteriors)


@kernel
def _add_side_by_side(
    factors: NDArray, constants: NDArray, rows: NDArray, emitters: NDArray, sums: NDArray
) -> None:
    densities = np.empty((len(rows), LANES), np.float32)
    for group in range(len(factors)):
        evaluate_side_by_side(factors[group], constants[group], rows, emitters, densities)
        for n in range(group * LANES, min((group + 1) * LANES, len(sums))):
            for t in range(len(rows)):
                sums[np.uintp(n), t] += densities[t, np.uintp(n % LANES)]
