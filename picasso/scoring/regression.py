"""Named measurements to a log likelihood ratio. Passwords and prompts are both calibrated in this form."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.errors import SettingError
from picasso.lazy import cached_property
from picasso.numerics.kernel import inlined, kernel
from picasso.numerics.logistic import Floats

# Measurements by name: each is a number for one trial, or (N,) for many.
Table = Mapping[str, ArrayLike]


@dataclass(frozen=True)
class Axis:
    """A measurement of the conditions, such as length or noise, with whose `knots` the weights change.

    Beyond the outer knots they stay as they are: development trials go no further.
    """

    measure: str
    knots: tuple[float, ...]
    logarithmic: bool = False

    def __post_init__(self) -> None:
        rising = len(self.knots) > 1 and all(a < b for a, b in pairwise(self.knots))
        if not rising or (self.logarithmic and self.knots[0] <= 0):
            raise SettingError("an axis needs two or more knots, which rise")


@dataclass(frozen=True, eq=False)
class Check:
    """A linear function of some measurements, with its own weights at each corner of the axes' grid."""

    measures: tuple[str, ...]
    weights: Floats  # (measures + 1, corners): the last row is the offset, and the first axis runs fastest


@dataclass(frozen=True, eq=False)
class Regression:
    """The soft minimum of some checks, each of which stands for one way of being wrong."""

    checks: tuple[Check, ...]
    axes: tuple[Axis, ...] = ()

    def __post_init__(self) -> None:
        if not self.checks or any(
            c.weights.shape != (len(c.measures) + 1, self.corners) for c in self.checks
        ):
            raise SettingError("a calibration needs checks, with a weight for each measurement and corner")

    @classmethod
    def blank(cls, *checks: tuple[str, ...], axes: tuple[Axis, ...] = ()) -> Self:
        """With checks of these measurements, and all weights 0."""
        corners = math.prod(len(axis.knots) for axis in axes)
        return cls(tuple(Check(names, np.zeros((len(names) + 1, corners))) for names in checks), axes)

    @classmethod
    def trusting(cls, measure: str) -> Self:
        """Takes one measurement for the ratio, as it is."""
        return cls((Check((measure,), np.array([[1.0], [0.0]])),))

    @property
    def corners(self) -> int:
        return math.prod(len(axis.knots) for axis in self.axes)

    @cached_property
    def reads(self) -> tuple[str, ...]:
        names = *(axis.measure for axis in self.axes), *(n for check in self.checks for n in check.measures)
        return tuple(dict.fromkeys(names))

    def __call__(self, evidence: Table) -> Floats:
        """(N,). It is -inf where a measurement that it reads is not finite."""
        rows = self._rows(evidence)
        return _soft_minimum(rows, _shares(rows, *self._axes), self._weights)

    def shares(self, evidence: Table) -> Floats:
        """(N, corners): each trial's share in each corner."""
        return _shares(self._rows(evidence), *self._axes)

    def _rows(self, evidence: Table) -> Floats:
        return np.array([evidence[name] for name in self.reads], np.float64).reshape(len(self.reads), -1)

    @cached_property
    def _axes(self) -> tuple[NDArray, Floats]:
        """For each axis: its row, its number of knots and whether it is logarithmic; and all the knots."""
        layout = [(self.reads.index(axis.measure), len(axis.knots), axis.logarithmic) for axis in self.axes]
        knots = [knot for axis in self.axes for knot in axis.knots]
        return np.array(layout, np.intp).reshape(-1, 3), np.array(knots, np.float64)

    @cached_property
    def _weights(self) -> Floats:
        """(checks, corners, reads + 1)."""
        weights = np.zeros((len(self.checks), self.corners, len(self.reads) + 1))
        for own, check in zip(weights, self.checks, strict=True):
            own[:, [*map(self.reads.index, check.measures), -1]] = check.weights.T
        return weights


@kernel
def _shares(rows: NDArray, layout: NDArray, knots: NDArray) -> NDArray:
    corners = 1
    for axis in range(len(layout)):
        corners *= layout[axis, 1]
    shares = np.empty((rows.shape[1], corners))
    shares[:] = 1
    first, step = 0, 1
    for axis in range(len(layout)):
        count = layout[axis, 1]
        for n in range(len(shares)):
            value, k = rows[layout[axis, 0], n], 0
            while k + 2 < count and value > knots[first + k + 1]:
                k += 1
            low, high = knots[first + k], knots[first + k + 1]
            value = min(max(value, low), high)
            part = (
                math.log(value / low) / math.log(high / low)
                if layout[axis, 2]
                else (value - low) / (high - low)
            )
            for corner in range(corners):
                at = corner // step % count
                shares[n, corner] *= 1 - part if at == k else part if at == k + 1 else 0.0
        first, step = first + count, step * count
    return shares


@kernel
def _soft_minimum(rows: NDArray, shares: NDArray, weights: NDArray) -> NDArray:
    ratios = np.empty(rows.shape[1])
    for n in range(len(ratios)):
        least = np.inf
        for check in range(len(weights)):
            value = 0.0
            for corner in range(shares.shape[1]):
                at_corner = weights[check, corner, -1]
                for i in range(len(rows)):
                    at_corner += weights[check, corner, i] * rows[i, n]
                value += shares[n, corner] * at_corner
            least = -log_add(-least, -value)
        # A measurement that is not finite makes every check so, even at a weight of 0.
        ratios[n] = least if math.isfinite(least) else -np.inf
    return ratios


@inlined
def log_add(one: float, other: float) -> float:
    if one == other:  # infinities too
        return one + math.log(2)
    return max(one, other) + math.log1p(math.exp(-abs(one - other)))
