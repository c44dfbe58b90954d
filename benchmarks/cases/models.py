"""Training, and the emission kernel alone."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.testing import assert_allclose
from numpy.typing import NDArray

from benchmarks.harness import Contender, Contest
from benchmarks.workloads import LARGE, MEDIUM, SMALL, Size, random_take, random_world
from picasso.hmm import Hmm, emissions, from_hmmlearn, reestimate, to_hmmlearn

TAKES = 10
# The shapes that a verification meets: a phrase, the whole set of units, and a background model.
PHRASE, UNITS, BACKGROUND = Size(40, 8, 60, 100), Size(125, 16, 60, 100), Size(1, 256, 60, 100)
SQUARE = 768


def baum_welch() -> Iterator[Contest]:
    """One Baum-Welch iteration over ten takes."""
    return map(_baum_welch, (SMALL, MEDIUM))


def emission_rate() -> Iterator[Contest]:
    """The emission kernel against this machine's float32 matrix product."""
    return map(_emission_rate, (MEDIUM, LARGE, PHRASE, UNITS, BACKGROUND))


def _baum_welch(size: Size) -> Contest:
    peer = to_hmmlearn(random_world(size))
    model = from_hmmlearn(peer)  # with no forced end, as in hmmlearn
    takes = [random_take(model, size.frames, seed) for seed in range(TAKES)]
    frames, lengths = np.concatenate(takes), [size.frames] * TAKES
    peer._check()

    def iterate() -> Any:
        # These are the steps of `fit`, which would also run k-means first, even for a model that has means.
        fresh = copy.deepcopy(peer)
        stats, log_likelihood = fresh._do_estep(frames, lengths)
        fresh._do_mstep(stats)
        return fresh, log_likelihood

    def check(ours: tuple[Hmm, float], theirs: Any) -> None:
        assert_allclose(ours[1], theirs[1], rtol=1e-6)
        assert_allclose(ours[0].topology.as_matrix(), theirs[0].transmat_, atol=1e-3)
        assert_allclose(ours[0].mixtures.weights, theirs[0].weights_, atol=1e-3)
        seen = theirs[0].weights_ > 0.01
        assert_allclose(ours[0].mixtures.means[seen], theirs[0].means_[seen], atol=1e-3)

    contenders = [
        Contender("Picasso", partial(reestimate, model, takes, method="baum-welch"), work=TAKES),
        Contender("hmmlearn", iterate, work=TAKES),
    ]
    return Contest(str(size), contenders, check, unit="take")


def _emission_rate(size: Size) -> Contest:
    model = random_world(size)
    mixtures, frames = model.mixtures, random_take(model, size.frames)
    # log N(x) = [x, x²]·[μ/σ², −1/2σ²] + constant
    linear = mixtures.means / mixtures.variances
    matrix = np.concatenate([linear, -0.5 / mixtures.variances], axis=2).reshape(-1, 2 * size.dimensions)
    terms, matrix = np.hstack([frames, frames**2]), matrix.T.copy()
    norms = np.log(2 * np.pi * mixtures.variances) + linear * mixtures.means
    constants = np.log(mixtures.weights) - 0.5 * norms.sum(axis=2)
    square = np.random.default_rng(0).standard_normal((SQUARE, SQUARE), np.float32)
    product, squared = terms @ matrix, square @ square

    def check(ours: NDArray, same: NDArray, large: NDArray) -> None:
        densities = same.reshape(-1, *constants.shape) + constants
        assert_allclose(ours, np.logaddexp.reduce(densities, axis=2), rtol=1e-5)
        assert_allclose(large[0], square[0].astype(np.float64) @ square, atol=1e-3)

    # Only the product's operations count: Picasso's checks and its log-sum-exp are extra.
    gflop = 2 * size.frames * matrix.size / 1e9
    contenders = [
        Contender("Picasso", partial(emissions, mixtures, frames), work=gflop),
        Contender("the product alone", partial(np.matmul, terms, matrix, out=product), work=gflop),
        Contender(
            f"a {SQUARE}³ product", partial(np.matmul, square, square, out=squared), work=2e-9 * SQUARE**3
        ),
    ]
    return Contest(str(size), contenders, check, unit="GFLOP")
