"""Normalisers, which make one threshold serve all clients. They map `Ratios` to `Ratios`, and so compose."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.experiment.crossing import crossing_threshold
from picasso.experiment.ratios import Level, Ratios

# The moments of all of a model's pseudo-impostors count as this many values of a handset, gender or state.
SHRINKAGE = 5.0
# Equal reference scores would give a division by 0.
MIN_VARIANCE = 1e-12


class Normaliser(Protocol):
    @property
    def needs(self) -> tuple[str, ...]:
        """The fields of `Pairs` that cost work: any of "impostor", "cohort", "own" and "handset"."""

    def __call__(self, ratios: Ratios) -> Ratios: ...


@dataclass(frozen=True)
class Mean:
    """The mean over each segment, unit or utterance. Straight from frames to the utterance is length-norm."""

    level: Level
    needs = ()

    def __call__(self, ratios: Ratios) -> Ratios:
        return ratios.pooled(self.level, mean=True)


@dataclass(frozen=True)
class Clip:
    """No value counts for more than ±`limit`, so a few odd frames cannot decide."""

    limit: float = 5.0
    needs = ()

    def __post_init__(self) -> None:
        if not self.limit > 0:
            raise SettingError(f"the limit must be above 0, not {self.limit:g}")

    def __call__(self, ratios: Ratios) -> Ratios:
        return ratios.with_values(np.clip(ratios.values, -self.limit, self.limit))


@dataclass(frozen=True)
class ZNorm:
    """Standardise by the pseudo-impostors on this model: all, or those of one handset, gender or state."""

    by: Literal["handset", "gender", "state"] | None = None

    @property
    def needs(self) -> tuple[str, ...]:
        return ("impostor", "handset") if self.by == "handset" else ("impostor",)

    def __call__(self, ratios: Ratios) -> Ratios:
        pairs, rows, values = ratios.pairs, ratios.rows, ratios.values
        models, known = pairs.model[rows], pairs.impostor[rows]
        mean, variance = _moments(values, models, known)
        if self.by == "state" and ratios.level not in ("frame", "segment"):
            raise SettingError(f"a whole {ratios.level} has no one state; normalise by state before pooling")
        if self.by:
            kinds: dict[str, NDArray] = {"handset": pairs.handset, "gender": pairs.same_gender}
            kind = ratios.states if self.by == "state" else kinds[self.by][rows]
            groups, known = models * (int(kind.max(initial=0)) + 1) + kind, known & np.isfinite(values)
            total = _sums(np.ones(len(values)), groups, known) + SHRINKAGE
            mean = (_sums(values, groups, known) + SHRINKAGE * mean) / total
            variance = (_sums((values - mean) ** 2, groups, known) + SHRINKAGE * variance) / total
        return _standardised(ratios, mean, variance)


@dataclass(frozen=True)
class TNorm:
    """Standardise by this recording's scores on the pseudo-impostors' models."""

    needs = ("cohort",)

    def __call__(self, ratios: Ratios) -> Ratios:
        pairs, rows = ratios.pairs, ratios.rows
        return _standardised(ratios, *_moments(ratios.values, pairs.test[rows], pairs.cohort[rows]))


@dataclass(frozen=True)
class SNorm:
    """The mean of z-norm and t-norm."""

    needs = ("impostor", "cohort")

    def __call__(self, ratios: Ratios) -> Ratios:
        return ratios.with_values((ZNorm()(ratios).values + TNorm()(ratios).values) / 2)


@dataclass(frozen=True)
class AdaptiveSNorm:
    """s-norm of whole utterances, by the `top` highest scores on each side."""

    top: int = 20
    needs = ("impostor", "cohort")

    def __post_init__(self) -> None:
        if self.top < 2:
            raise SettingError(f"a deviation needs at least 2 scores, not {self.top}")

    def __call__(self, ratios: Ratios) -> Ratios:
        ratios = ratios.pooled("utterance", mean=False)
        pairs, rows, values, sides = ratios.pairs, ratios.rows, ratios.values, []
        for groups, known in ((pairs.model, pairs.impostor), (pairs.test, pairs.cohort)):
            highest = np.zeros(len(values), bool)
            for members in _members(groups[rows]):
                members = members[known[rows[members]]]
                highest[members[np.argsort(-values[members])[: self.top]]] = True
            sides.append(_standardised(ratios, *_moments(values, groups[rows], highest)).values)
        return ratios.with_values((sides[0] + sides[1]) / 2)


@dataclass(frozen=True)
class Crossing:
    """Subtract the client's own threshold: where its takes' scores cross the pseudo-impostors'."""

    needs = ("impostor", "own")

    def __call__(self, ratios: Ratios) -> Ratios:
        ratios = ratios.pooled("utterance", mean=False)
        values = np.full(len(ratios.values), np.nan)
        for members, own, impostors in _by_model(ratios):
            if len(own) and len(impostors) > 1:
                values[members] = ratios.values[members] - crossing_threshold(own, impostors)
        return ratios.with_values(values)


@dataclass(frozen=True)
class FalseAcceptance:
    """Subtract the client's own threshold: the score that a share `rate` of pseudo-impostors exceed."""

    rate: float = 0.02
    needs = ("impostor",)

    def __post_init__(self) -> None:
        if not 0 <= self.rate <= 1:
            raise SettingError(f"the rate must be a fraction from 0 to 1, not {self.rate:g}")

    def __call__(self, ratios: Ratios) -> Ratios:
        ratios = ratios.pooled("utterance", mean=False)
        values = np.full(len(ratios.values), np.nan)
        for members, _, impostors in _by_model(ratios):
            if len(impostors):
                values[members] = ratios.values[members] - np.quantile(impostors, 1 - self.rate)
        return ratios.with_values(values)


def _sums(values: NDArray, groups: NDArray, known: NDArray) -> NDArray[np.float64]:
    """(N,): for each value, the sum of the `known` values of its group."""
    return np.bincount(groups[known], values[known], groups.max(initial=0) + 1)[groups]


def _moments(values: NDArray, groups: NDArray, known: NDArray) -> tuple[NDArray, NDArray]:
    """For each value, the mean and variance of the `known` values of its group. Fewer than two give NaN."""
    known = known & np.isfinite(values)
    count = _sums(np.ones(len(values)), groups, known)
    count = np.where(count > 1, count, np.nan)
    mean = _sums(values, groups, known) / count
    return mean, _sums((values - mean) ** 2, groups, known) / count


def _standardised(ratios: Ratios, mean: NDArray, variance: NDArray) -> Ratios:
    return ratios.with_values((ratios.values - mean) / np.sqrt(np.maximum(variance, MIN_VARIANCE)))


def _members(groups: NDArray) -> list[NDArray[np.intp]]:
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def _by_model(ratios: Ratios) -> Iterator[tuple[NDArray, NDArray, NDArray]]:
    """Each model's places among the values, its own takes' scores and its pseudo-impostors'."""
    pairs = ratios.pairs
    for members in _members(pairs.model[ratios.rows]):
        rows, values = ratios.rows[members], ratios.values[members]
        usable = np.isfinite(values)
        yield members, values[usable & pairs.own[rows]], values[usable & pairs.impostor[rows]]
