"""Detection metrics on plain arrays of scores.

`targets` and `nontargets` are natural-log likelihood ratios, of shapes (T,) and (N,); `eer`, `min_dcf` and
`min_cllr` depend on their order alone. A score may be tied or infinite. An empty class or a NaN raises
SettingError. Rates are fractions.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.decision.risk import DEFAULT_RISK, Risk
from picasso.errors import SettingError

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Hull:
    """The ROC convex hull, as each class's share of the trials in its segments, by rising score."""

    targets: Floats  # (segments,), sums to 1
    nontargets: Floats  # (segments,), sums to 1

    @classmethod
    def of(cls, targets: ArrayLike, nontargets: ArrayLike) -> Self:
        """The hull of two sets of scores. Build it once to read several metrics from one sort."""
        targets, nontargets = _checked(targets, nontargets)
        levels = np.unique(min(targets, nontargets, key=len))
        return cls.of_counts(_counts(np.sort(targets), levels), _counts(np.sort(nontargets), levels))

    @classmethod
    def of_counts(cls, targets: Floats, nontargets: Floats) -> Self:
        """The hull of the weight that each class has in bins of rising score, both of shape (bins,)."""
        from scipy.optimize import isotonic_regression

        total = targets + nontargets
        used = total > 0
        targets, nontargets, total = targets[used], nontargets[used], total[used]
        # The blocks of the best monotone estimate of P(target | score) are the hull's segments.
        starts = isotonic_regression(targets / total, weights=total).blocks[:-1]
        return cls(
            np.add.reduceat(targets, starts) / targets.sum(),
            np.add.reduceat(nontargets, starts) / nontargets.sum(),
        )

    def vertices(self) -> tuple[Floats, Floats]:
        """The miss and false acceptance rates at each corner, from accepting all to rejecting all."""
        miss = np.concatenate([[0.0], np.cumsum(self.targets)])
        false_accept = np.concatenate([np.cumsum(self.nontargets[::-1])[::-1], [0.0]])
        return miss, false_accept

    def eer(self) -> float:
        miss, false_accept = self.vertices()
        return float(np.interp(0.0, miss - false_accept, miss))

    def min_dcf(self, risk: Risk = DEFAULT_RISK) -> float:
        return float(detection_cost(*self.vertices(), risk).min())

    def min_cllr(self) -> float:
        shares = np.concatenate([self.targets, self.nontargets])
        totals = np.tile(self.targets + self.nontargets, 2)
        used = shares > 0
        return float(shares[used] @ np.log2(totals[used] / shares[used]) / 2)


def eer(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """The equal error rate on the ROC convex hull.

    >>> eer([1.0, 3.0], [0.0, 2.0])
    0.25
    """
    return Hull.of(targets, nontargets).eer()


def min_dcf(targets: ArrayLike, nontargets: ArrayLike, risk: Risk = DEFAULT_RISK) -> float:
    """The normalised detection cost at the threshold that is best for these very trials."""
    return Hull.of(targets, nontargets).min_dcf(risk)


def act_dcf(targets: ArrayLike, nontargets: ArrayLike, risk: Risk = DEFAULT_RISK) -> float:
    """The normalised detection cost at the Bayes threshold, log R."""
    targets, nontargets = _checked(targets, nontargets)
    return float(detection_cost(1 - pass_rate(targets, risk), pass_rate(nontargets, risk), risk))


def cllr(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """The log likelihood ratio cost in bits: infinite if a target has -inf or a nontarget +inf."""
    targets, nontargets = _checked(targets, nontargets)
    return float((surprise(targets).mean() + surprise(-nontargets).mean()) / 2)


def min_cllr(targets: ArrayLike, nontargets: ArrayLike) -> float:
    """Cllr after the monotone calibration that is best for these very trials."""
    return Hull.of(targets, nontargets).min_cllr()


def pass_rate(scores: ArrayLike, risk: Risk = DEFAULT_RISK) -> float:
    """The fraction of scores above log R."""
    return float(np.mean(_scores(scores, "") > risk.threshold))


def detection_cost(miss: ArrayLike, false_accept: ArrayLike, risk: Risk = DEFAULT_RISK) -> Floats:
    """The cost of these error rates, over that of the better of always accepting and always rejecting."""
    return (np.asarray(miss) + risk.ratio * np.asarray(false_accept)) / min(1.0, risk.ratio)


def surprise(llr: Floats) -> Floats:
    """−log2 P(target | llr) at even odds: what each target adds to Cllr. Negate a nontarget's llr."""
    return np.logaddexp(0.0, -llr) / math.log(2)


def expected_calibration_error(
    probability: ArrayLike, right: ArrayLike, *, weights: ArrayLike | None = None, bins: int = 10
) -> float:
    """The mean gap between a stated probability of being right and the observed rate, over equal-width bins.

    `probability` (in 0..1), `right` (bool) and `weights` have shape (trials,). See `prior_weights`.
    """
    probability = _scores(probability, "")
    if probability.min() < 0 or probability.max() > 1:
        raise SettingError("a probability is outside 0 to 1; give probabilities, not scores")
    weights = np.ones(len(probability)) if weights is None else np.asarray(weights, dtype=np.float64)
    which = np.minimum((probability * bins).astype(np.intp), bins - 1)
    gaps = np.bincount(which, weights * (probability - np.asarray(right, dtype=bool)))
    return float(np.abs(gaps).sum() / weights.sum())


def prior_weights(target: ArrayLike, risk: Risk = DEFAULT_RISK) -> Floats:
    """A weight for each trial, (trials,), such that nontargets add up to the impostor prior and all to 1."""
    target = np.asarray(target, dtype=bool)
    _checked(target[target], target[~target])
    return np.where(target, (1 - risk.impostor_prior) / target.sum(), risk.impostor_prior / (~target).sum())


def _counts(ordered: Floats, levels: Floats) -> Floats:
    """How many sorted scores lie below, at, between and above the levels: (2·levels + 1,)."""
    edges = np.column_stack([ordered.searchsorted(levels, "left"), ordered.searchsorted(levels, "right")])
    return np.diff(edges.ravel(), prepend=0, append=len(ordered)).astype(np.float64)


def _checked(targets: ArrayLike, nontargets: ArrayLike) -> tuple[Floats, Floats]:
    return _scores(targets, "target "), _scores(nontargets, "nontarget ")


def _scores(values: ArrayLike, kind: str) -> Floats:
    scores = np.asarray(values, dtype=np.float64).ravel()
    if not len(scores):
        raise SettingError(f"there are no {kind}trials; give at least one")
    if np.isnan(scores).any():
        raise SettingError(f"a {kind}score is NaN; give -inf for a trial that could not be scored")
    return scores
