"""The five-node reliability network of Richiardi, Prodanov and Drygajlo (ICASSP 2005).

TID: the speaker is the client. CID: the verifier accepted. MR: the decision is right, TID = CID.
Sc, the score, has a Gaussian for each (TID, MR), which fix CID. QM, the signal quality, has one for each MR.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.decision.logistic import Floats, sigmoid
from picasso.errors import SettingError

# A node whose rows all agree would otherwise have an infinite density.
VARIANCE_FLOOR = 1e-6
# Evidence is clipped here, far past any real value, so that its square stays finite.
FAR = 1e100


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
            log_odds = log_odds + self.score_evidence(accepted, score, monotone=monotone)
        if quality is not None:
            log_odds = log_odds + self.quality_evidence(quality, monotone=monotone)
        if impostor_prior is not None:
            log_odds = log_odds + self.rate_odds(accepted) + prior_odds(accepted, impostor_prior)
        return sigmoid(log_odds)

    def score_evidence(self, accepted: ArrayLike, score: ArrayLike, *, monotone: bool = True) -> Floats:
        """log p(Sc | CID, right) − log p(Sc | CID, wrong)."""
        score = np.asarray(score, dtype=np.float64)
        mirror = np.array([-1.0, 1.0])  # a rejection is stronger the lower its score
        return np.where(
            accepted,
            _log_ratio(score, self.score[1, 1], self.score[0, 0], monotone),
            _log_ratio(-score, self.score[0, 1] * mirror, self.score[1, 0] * mirror, monotone),
        )

    def quality_evidence(self, quality: ArrayLike, *, monotone: bool = True) -> Floats:
        """log p(QM | right) − log p(QM | wrong)."""
        return _log_ratio(np.asarray(quality, dtype=np.float64), self.quality[1], self.quality[0], monotone)

    def rate_odds(self, accepted: ArrayLike) -> Floats:
        """The log odds that a decision is right, from the real error rates alone, at an even prior."""
        rates = np.log(self.rates)
        return np.where(accepted, rates[1, 1] - rates[0, 0], rates[0, 1] - rates[1, 0])


def prior_odds(accepted: NDArray[np.bool_], impostor_prior: float) -> Floats:
    """What the prior adds to the log odds that a decision is right."""
    if not 0 < impostor_prior < 1:
        raise SettingError(f"the impostor prior is {impostor_prior}; give a probability above 0 and below 1")
    return np.where(accepted, 1, -1) * (np.log1p(-impostor_prior) - np.log(impostor_prior))


def _gaussian(values: Floats, weights: Floats) -> tuple[float, float]:
    mean = np.average(values, weights=weights)
    return mean, max(np.average((values - mean) ** 2, weights=weights), VARIANCE_FLOOR)


def _log_ratio(x: Floats, right: Floats, wrong: Floats, monotone: bool) -> Floats:
    """log N(x; right) − log N(x; wrong), each a (mean, variance); 0 where x is NaN."""
    # As a polynomial in x − wrong mean, two huge squares never have to cancel.
    x, gap = np.clip(x, -FAR, FAR) - wrong[0], right[0] - wrong[0]
    curve, slope = (1 / wrong[1] - 1 / right[1]) / 2, gap / right[1]
    if monotone and curve:
        x = (np.maximum if curve > 0 else np.minimum)(x, -slope / (2 * curve))
    elif monotone and slope < 0:
        x = np.full_like(x, gap / 2)
    ratio = (curve * x + slope) * x - gap * slope / 2 + np.log(wrong[1] / right[1]) / 2
    return np.where(np.isnan(ratio), 0.0, ratio)
