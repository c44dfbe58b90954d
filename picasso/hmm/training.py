"""A left-right model from nothing but takes: flat start, re-estimation and mixture splitting."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.errors import SettingError
from picasso.hmm.model import Hmm, Mixtures, Topology
from picasso.hmm.statistics import Moments, Statistics, accumulate, moments_along
from picasso.hmm.update import MIN_VARIANCE, maximise, split, update_mixtures
from picasso.hmm.viterbi import NoPathError, decode

Method = Literal["viterbi", "baum-welch"]

# Unless told otherwise, no variance falls below this share of the variance of all frames.
FLOOR_SHARE = 0.01


def train(
    takes: Sequence[NDArray],
    *,
    states: int,
    gaussians: int = 1,
    iterations: int = 5,
    method: Method = "viterbi",
    skip: float = 0.0,
    floor: ArrayLike | None = None,
) -> Hmm:
    """A left-right model of `takes`, each (T, D).

    The mixtures double from one Gaussian up to `gaussians`, with `iterations` at each size. `skip` is
    the first probability of jumping a state. `floor` is the lowest variance, a number or (D,); by
    default a hundredth of the takes' own.

    >>> model = train(takes, states=8, gaussians=4, method="baum-welch")
    """
    if gaussians < 1 or iterations < 1:
        raise SettingError(f"gaussians and iterations must be at least 1, not {gaussians} and {iterations}")
    takes = [np.ascontiguousarray(take, dtype=np.float32) for take in takes]
    if floor is None:
        floor = FLOOR_SHARE * _one_gaussian(takes).variances[0, 0]
    model = flat_start(takes, states=states, skip=skip, floor=floor)
    while True:
        for _ in range(iterations):
            model, _ = reestimate(model, takes, method=method, floor=floor)
        if model.mixtures.gaussians >= gaussians:
            return model
        model = replace(model, mixtures=split(model.mixtures, min(2 * model.mixtures.gaussians, gaussians)))


def flat_start(
    takes: Sequence[NDArray], *, states: int, skip: float = 0.0, floor: ArrayLike = MIN_VARIANCE
) -> Hmm:
    """One Gaussian a state, from takes that are cut into `states` equal parts."""
    topology = Topology.left_right(states, skip=skip)
    # A state that a short take leaves empty keeps the mean and variance of all frames.
    mixtures = _one_gaussian(takes).select(np.zeros(states, np.int32))
    parts = (moments_along(mixtures, take, np.arange(len(take)) * states // len(take))[0] for take in takes)
    moments = sum(parts, start=Moments.zeros_like(mixtures))
    return Hmm(update_mixtures(mixtures, moments, floor=floor), topology)


def reestimate(
    model: Hmm, takes: Sequence[NDArray], *, method: Method = "viterbi", floor: ArrayLike = MIN_VARIANCE
) -> tuple[Hmm, float]:
    """One EM iteration: the new model, and the takes' log likelihood under the old one."""
    if method not in get_args(Method):
        raise SettingError(f"the training method must be viterbi or baum-welch, not {method!r}")
    stats = Statistics.zeros_like(model)
    if len(model.topology) == 1:
        # One state has one path, whichever the method, so the takes are one pile of frames.
        frames = np.concatenate(takes)
        moments, density = moments_along(model.mixtures, frames, model.topology.emitters.repeat(len(frames)))
        stats = replace(stats, moments=moments, log_likelihood=density)
    else:
        for number, take in enumerate(takes, 1):
            try:
                stats += accumulate(model, take, path=decode(model, take) if method == "viterbi" else None)
            except NoPathError as error:
                raise NoPathError(f"take {number}: {error}; use fewer states, or allow skips") from error
    return maximise(model, stats, floor=floor), stats.log_likelihood


def _one_gaussian(takes: Sequence[NDArray]) -> Mixtures:
    if len({take.shape[1:] for take in takes}) != 1 or any(take.ndim != 2 or not take.size for take in takes):
        raise SettingError("training needs one or more takes of shape (T, D), none empty, with the same D")
    frames = np.concatenate(takes)
    if not np.isfinite(frames).all():
        raise SettingError("frames must be finite")
    variance = np.maximum(frames.var(axis=0, dtype=np.float64), MIN_VARIANCE)
    return Mixtures(
        np.ones((1, 1), np.float32), frames.mean(axis=0, dtype=np.float64)[None, None], variance[None, None]
    )
