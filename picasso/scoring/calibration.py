"""Evidence to one calibrated log likelihood ratio."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.errors import SettingError
from picasso.lazy import cached_property
from picasso.numerics.kernel import inlined, kernel
from picasso.scoring.evidence import Evidence, column

# Of those who are not the client saying the password: another voice saying it, the client saying
# something else, and another voice saying something else. The first is the attack that matters.
RIVALS = (0.6, 0.2, 0.2)
_VOICE, _WORDS, _BOTH = map(math.log, RIVALS)
# The seconds of a short phrase and of a long one, between which a check changes on a log scale.
_SHORT, _LONG = 0.25, 2.0

Floats = NDArray[np.float64]


class Llr(NamedTuple):
    """Natural-log likelihood ratios, each (N,)."""

    total: Floats  # the client saying the password, against everything else
    speaker: Floats  # against another voice saying it
    phrase: Floats  # against the client saying something else


@dataclass(frozen=True, eq=False)
class Grid:
    """The corners at which a check has its own weights: short and long phrases, at K levels of noise.

    Beyond the outer ones a check stays as it is: development trials go no further.
    """

    noise: str  # the measurement of it
    knots: Floats  # (K,) its levels, rising
    takes: Floats  # numbers of takes, rising, at which a model's experience goes from 0 to 1 in even steps

    def __post_init__(self) -> None:
        if self.noise not in Evidence._fields:
            raise SettingError("a calibration needs a known measurement of noise")
        if not all(x.ndim == 1 and len(x) > 1 and (np.diff(x) > 0).all() for x in (self.knots, self.takes)):
            raise SettingError("a calibration needs two or more levels of noise and of takes, which rise")

    def __len__(self) -> int:
        return 2 * len(self.knots)

    def place(self, rows: Floats) -> Floats:
        """(N, corners + 1): each row's share in each corner, and then its experience."""
        return _place(rows, column("seconds"), column(self.noise), column("takes"), self.knots, self.takes)


@dataclass(frozen=True, eq=False)
class Check:
    """A linear function of some measurements, interpolated between the corners of a `Grid`."""

    measures: tuple[str, ...]
    weights: Floats  # (measures + 1, corners); the last row is the offset
    experience: float  # added in full for a model of many takes

    def __post_init__(self) -> None:
        if {*self.measures} - {*Evidence._fields} or self.weights.shape[:-1] != (len(self.measures) + 1,):
            raise SettingError("a check needs known measurements, and weights for each")


@dataclass(frozen=True, eq=False)
class Calibration:
    """The voice's ratio and the phrase's are each the soft minimum of some checks."""

    grid: Grid
    speaker: tuple[Check, ...]
    phrase: tuple[Check, ...]

    def __post_init__(self) -> None:
        sizes = {check.weights.shape[1] for check in (*self.speaker, *self.phrase)}
        if not (self.speaker and self.phrase) or sizes != {len(self.grid)}:
            raise SettingError("a calibration needs checks of voice and phrase, with weights for each corner")

    def __call__(self, evidence: ArrayLike) -> Llr:
        """For N rows of `Evidence`. A row that is not finite gives -inf."""
        rows = np.array(evidence, np.float64, ndmin=2, order="C")
        if rows.shape[1:] != (len(Evidence._fields),):
            raise SettingError("a calibration needs whole rows of evidence")
        return Llr(*_ratios(rows, self.grid.place(rows), self._weights, len(self.speaker)))

    @cached_property
    def _weights(self) -> Floats:
        """(checks, corners + 1, fields + 1): for each column of `Grid.place`, slopes and an offset."""
        checks = *self.speaker, *self.phrase
        weights = np.zeros((len(checks), len(self.grid) + 1, len(Evidence._fields) + 1))
        for own, check in zip(weights, checks, strict=True):
            own[:-1, [*map(column, check.measures), -1]] = check.weights.T
            own[-1, -1] = check.experience
        return weights


@kernel
def against_rivals(speaker: float, phrase: float) -> float:
    """A soft minimum: neither the right voice nor the right words can make up for the other."""
    return -_log_add(_log_add(_VOICE - speaker, _WORDS - phrase), _BOTH - speaker - phrase)


@kernel
def _place(rows: NDArray, seconds: int, noise: int, takes: int, knots: NDArray, steps: NDArray) -> NDArray:
    places = np.empty((len(rows), 2 * len(knots) + 1))
    places[:] = 0
    for n in range(len(rows)):
        long = _between(math.log(max(rows[n, seconds], _SHORT)), math.log(_SHORT), math.log(_LONG))
        k = 0
        while k + 2 < len(knots) and rows[n, noise] > knots[k + 1]:
            k += 1
        clean = _between(rows[n, noise], knots[k], knots[k + 1])
        places[n, 2 * k], places[n, 2 * k + 1] = (1 - clean) * (1 - long), (1 - clean) * long
        places[n, 2 * k + 2], places[n, 2 * k + 3] = clean * (1 - long), clean * long
        for step in range(len(steps) - 1):
            places[n, -1] += _between(rows[n, takes], steps[step], steps[step + 1]) / (len(steps) - 1)
    return places


@kernel
def _ratios(rows: NDArray, places: NDArray, weights: NDArray, speaker_checks: int) -> NDArray:
    ratios = np.empty((3, len(rows)))
    for n in range(len(rows)):
        speaker = phrase = np.inf
        for check in range(len(weights)):
            value = 0.0
            for corner in range(places.shape[1]):
                at_corner = weights[check, corner, -1]
                for i in range(rows.shape[1]):
                    at_corner += weights[check, corner, i] * rows[n, i]
                value += places[n, corner] * at_corner
            if check < speaker_checks:
                speaker = -_log_add(-speaker, -value)
            else:
                phrase = -_log_add(-phrase, -value)
        # Any measurement that is not finite makes every check so, even at a weight of 0.
        if math.isfinite(speaker) and math.isfinite(phrase):
            ratios[0, n], ratios[1, n], ratios[2, n] = against_rivals(speaker, phrase), speaker, phrase
        else:
            ratios[:, n] = -np.inf
    return ratios


@inlined
def _between(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)


@inlined
def _log_add(one: float, other: float) -> float:
    if one == other:  # infinities too
        return one + math.log(2)
    return max(one, other) + math.log1p(math.exp(-abs(one - other)))
