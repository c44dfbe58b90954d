"""Many models of one shape in one array, so that one call follows a path through them all."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.hmm.emissions import padded
from picasso.hmm.gaussians import evaluate_along, pack
from picasso.hmm.model import Hmm
from picasso.hmm.synchronous import check_alike, follow
from picasso.hmm.viterbi import Path, decode, steps
from picasso.numerics.kernel import kernel


class Stack:
    """N models with the same states, arcs and number of Gaussians. Keep it to score many utterances."""

    def __init__(self, models: Sequence[Hmm]) -> None:
        if len({model.mixtures.means.shape for model in models}) != 1:
            raise SettingError("a stack needs one or more models, with mixtures of one shape")
        self._first = models[0]
        self._log_moves = np.empty((len(models), len(self._first.topology.log_moves)))
        for n, model in enumerate(models):
            check_alike(model, self._first)
            factors, constants = pack(model.mixtures.weights, model.mixtures.means, model.mixtures.variances)
            if n == 0:
                self._factors, self._constants = (
                    _aligned(len(models), factors),
                    _aligned(len(models), constants),
                )
            self._factors[n], self._constants[n] = factors, constants
            self._log_moves[n] = model.topology.log_moves

    def follow(
        self, frames: NDArray, path: Path, *, only: NDArray | slice = slice(None)
    ) -> NDArray[np.float64]:
        """(N, T): each model's log likelihood of each frame along `path`, or of those that `only` picks."""
        emitters, moves = steps(self._first.topology, path, frames)
        rows = padded(self._first.mixtures, frames[only])
        likelihoods = np.empty((len(self._log_moves), len(rows)))
        track = np.ascontiguousarray(emitters[only]), np.ascontiguousarray(moves[only])
        _follow(self._factors, self._constants, self._log_moves, rows, *track, likelihoods)
        return likelihoods

    def score(self, world: Hmm, frames: NDArray) -> NDArray[np.float64]:
        """(N,): `align(client, world, frames).score` for each model. The world's path is found once."""
        check_alike(world, self._first)
        path = decode(world, frames)
        ratios = self.follow(frames, path)
        ratios -= follow(world, frames, path)
        return ratios.sum(axis=1)


def _aligned(count: int, like: NDArray[np.float32]) -> NDArray[np.float32]:
    """Room for `count` such arrays. numpy's own would let every other vector straddle two cache lines."""
    room = np.empty(count * like.size + 16, np.float32)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + count * like.size].reshape(count, *like.shape)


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
