"""The five-node reliability network of Richiardi, Prodanov and Drygajlo (ICASSP 2005).

TID: the speaker is the client. CID: the verifier accepted. MR: the decision is right, TID = CID.
Sc, the score, has a Gaussian for each (TID, MR), which fix CID. QM, the signal quality, has one for each MR.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from picasso.errors import SettingError
from picasso.numerics.logistic import Floats, sigmoid

# A node whose rows all agree would otherwise have an infinite density.
VARIANCE_FLOOR = 1e-6
# Evidence is clipped here, far past any real value, so that its square stays finite.
FAR = 1e100

Number = TypeVar("Number", float, Floats)


class LogRatio(NamedTuple):
    """log N(x; right) − log N(x; wrong): a parabola, held level where x is outside `low` to `high`.

    It is written in x − `origin`, the wrong decisions' mean, so two huge squares never have to cancel.
    """

    origin: float
    curve: float
    slope: float
    constant: float
    low: float
    high: float

    @classmethod
    def between(cls, right: Floats, wrong: Floats, *, monotone: bool) -> Self:
        """Of two Gaussians, each a (mean, variance). With `monotone`, only the part that rises is kept."""
        (mean, variance), (origin, wrong_variance) = right.tolist(), wrong.tolist()
        gap = mean - origin
        curve, slope = (1 / wrong_variance - 1 / variance) / 2, gap / variance
        low, high = -FAR, FAR
        if monotone and curve:
            turn = -slope / (2 * curve)
            low, high = (turn, high) if curve > 0 else (low, turn)
        elif monotone and slope < 0:
            low = high = gap / 2
        return cls(origin, curve, slope, (math.log(wrong_variance / variance) - gap * slope) / 2, low, high)

    def at(self, x: float) -> float:
        """For one trial, where numpy would take ten times as long. NaN is no evidence, and gives 0."""
        return 0.0 if math.isnan(x) else self._parabola(min(max(x - self.origin, self.low), self.high))

    def over(self, values: ArrayLike) -> Floats:
        """The same for an array."""
        held = np.clip(np.subtract(values, self.origin, dtype=np.float64), self.low, self.high)
        return np.where(np.isnan(held), 0.0, self._parabola(held))

    def _parabola(self, x: Number) -> Number:
        return (self.curve * x + self.slope) * x + self.constant


@dataclass(frozen=True, eq=False)
class Network:
    """The network's distributions. An index of 1 means true."""

    score: Floats  # (TID, MR, 2): the mean and variance of Sc
    quality: Floats  # (MR, 2): the mean and variance of QM
    rates: Floats  # (TID, MR): P(MR | TID) in the rows before balancing

    @classmethod
    def fit(cls, score: ArrayLike, quality: ArrayLike, target: ArrayLike, accepted: ArrayLike) -> Self:
        """Maximum likelihood on rows of shape (rows,), weighted so that each (TID, MR) counts the same."""
        score, quality = np.asarray(score, dtype=np.float64), np.asarray(quality, dtype=np.float64)
        if not (np.isfinite(score).all() and np.isfinite(quality).all()):
            raise SettingError("a training row has no finite score or quality; leave such rows out")
        target = np.asarray(target, dtype=bool)
        right = target == np.asarray(accepted, dtype=bool)
        cell = 2 * target + right
        counts = np.bincount(cell, minlength=4)
        if counts.min() < 2:
            names = ("false acceptances", "true rejections", "false rejections", "true acceptances")
            raise SettingError(f"the training rows hold under 2 {names[counts.argmin()]}; add harder trials")
        balance = 1 / counts[cell]
        return cls(
            np.reshape([_gaussian(score, balance * (cell == index)) for index in range(4)], (2, 2, 2)),
            np.array([_gaussian(quality, balance * (right == state)) for state in (False, True)]),
            counts.reshape(2, 2) / counts.reshape(2, 2).sum(axis=1, keepdims=True),
        )

    def posterior(
        self,
        accepted: ArrayLike,
        *,
        score: ArrayLike | None = None,
        quality: ArrayLike | None = None,
        impostor_prior: float | None = None,
        monotone: bool = True,
    ) -> Floats:
        """P(MR = 1 | CID, Sc, QM), in the arguments' broadcast shape.

        Evidence that is left out, or NaN, is summed over: that is the network without that node. Without
        `impostor_prior` this is the paper's posterior, for a world in which half of all decisions are wrong;
        with it, it is re-weighted to the real error rates.

        The log ratio of two Gaussians is a parabola, so the exact posterior turns back somewhere. With
        `monotone` it is held level there: a stronger score or a cleaner signal is never less reliable.
        """
        accepted = np.asarray(accepted, dtype=bool)
        log_odds = np.zeros(accepted.shape)
        if score is not None:
            below, above = (self.score_evidence(side, monotone=monotone) for side in (False, True))
            log_odds = log_odds + np.where(accepted, above.over(score), below.over(np.negative(score)))
        if quality is not None:
            log_odds = log_odds + self.quality_evidence(monotone=monotone).over(quality)
        if impostor_prior is not None:
            odds = client_odds(impostor_prior)
            log_odds += np.where(accepted, self.rate_odds(True) + odds, self.rate_odds(False) - odds)
        return sigmoid(log_odds)

    def score_evidence(self, accepted: bool, *, monotone: bool = True) -> LogRatio:
        """log p(Sc | CID, right) − log p(Sc | CID, wrong): of Sc if accepted, and of −Sc if not."""
        if accepted:
            return LogRatio.between(self.score[1, 1], self.score[0, 0], monotone=monotone)
        mirror = np.array([-1.0, 1.0])  # a rejection is stronger the lower its score
        return LogRatio.between(self.score[0, 1] * mirror, self.score[1, 0] * mirror, monotone=monotone)

    def quality_evidence(self, *, monotone: bool = True) -> LogRatio:
        """log p(QM | right) − log p(QM | wrong)."""
        return LogRatio.between(self.quality[1], self.quality[0], monotone=monotone)

    def rate_odds(self, accepted: bool) -> float:
        """The log odds that a decision is right, from the real error rates alone, at an even prior."""
        return math.log(self.rates[int(accepted), 1] / self.rates[int(not accepted), 0])


def client_odds(impostor_prior: float) -> float:
    """The prior log odds of the client. They speak for an acceptance, and against a rejection."""
    if not 0 < impostor_prior < 1:
        raise SettingError(f"the impostor prior is {impostor_prior}; give a probability above 0 and below 1")
    return math.log1p(-impostor_prior) - math.log(impostor_prior)


def _gaussian(values: Floats, weights: Floats) -> tuple[float, float]:
    mean = np.average(values, weights=weights)
    return mean, max(np.average((values - mean) ** 2, weights=weights), VARIANCE_FLOOR)
