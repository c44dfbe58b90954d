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
        packs = (pack(m.mixtures.weights, m.mixtures.means, m.mixtures.variances) for m in models)
        # Many models lie side by side in the lanes of a vector. A few would leave most lanes empty.
        self._side_by_side = len(models) >= 2 * LANES
        lanes = LANES if self._side_by_side else 1
        width = self._first.mixtures.dimensions if self._side_by_side else None
        for n, (factors, constants) in enumerate(packs):
            if n == 0:
                self._factors, self._constants = (
                    _aligned((-(-len(models) // lanes), *each.shape, lanes))
                    for each in (factors[..., :width], constants)
                )
            self._factors[n // lanes, ..., n % lanes] = factors[..., :width]
            self._constants[n // lanes, ..., n % lanes] = constants

    def follow(
        self, frames: NDArray, path: Path, *, only: NDArray | slice = slice(None)
    ) -> NDArray[np.float64]:
        """(N, T): each model's log likelihood of each frame along `path`, or of those that `only` picks."""
        emitters, moves = steps(self._first.topology, path, frames)
        rows = padded(self._first.mixtures, frames[only])
        likelihoods = np.empty((len(self._log_moves), len(rows)))
        track = np.ascontiguousarray(emitters[only]), np.ascontiguousarray(moves[only])
        if self._side_by_side:
            _follow_in_lanes(self._factors, self._constants, self._log_moves, rows, *track, likelihoods)
        else:
            _follow(
                self._factors[..., 0], self._constants[..., 0], self._log_moves, rows, *track, likelihoods
            )
        return likelihoods

    def score(self, world: Hmm, frames: NDArray) -> NDArray[np.float64]:
        """(N,): `align(client, world, frames).score` for each model. The world's path is found once."""
        check_alike(world, self._first)
        path = decode(world, frames)
        ratios = self.follow(frames, path)
        ratios -= follow(world, frames, path)
        return ratios.sum(axis=1)


def _aligned(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Zeros. numpy's own would let every other vector straddle two cache lines."""
    room = np.zeros(math.prod(shape) + LANES, np.float32)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + math.prod(shape)].reshape(shape)


@kernel
def _follow(
    factors: NDArray,
    constants: NDArray,
    log_moves: NDArray,
    rows: NDArray,
    emitters: NDArray,
    moves: NDArray,
    sums: NDArray,
) -> None:
    no_posteriors = np.empty((0, 0), np.float32)
    for n in range(len(factors)):
        for t in range(len(moves)):
            sums[n, t] = log_moves[n, np.uintp(moves[t])]
        evaluate_along(factors[n], constants[n], rows, emitters, sums[n], no_posteriors)


@kernel
def _follow_in_lanes(
    factors: NDArray,
    constants: NDArray,
    log_moves: NDArray,
    rows: NDArray,
    emitters: NDArray,
    moves: NDArray,
    sums: NDArray,
) -> None:
    densities = np.empty((len(rows), LANES), np.float32)
    for group in range(len(factors)):
        evaluate_side_by_side(factors[group], constants[group], rows, emitters, densities)
        for n in range(group * LANES, min((group + 1) * LANES, len(sums))):
            for t in range(len(moves)):
                sums[np.uintp(n), t] = (
                    log_moves[np.uintp(n), np.uintp(moves[t])] + densities[t, np.uintp(n % LANES)]
                )
