"""A scale and an offset for one ratio, fitted on few speakers and tried on others."""

from dataclasses import replace
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.numerics.logistic import Floats, sigmoid
from picasso.scoring import Regression
from picasso.scoring.regression import Table

FOLDS = 5
# The prior is Student's t, so that it holds against chance but yields to a population that is far off.
# These are its spreads, for the log of the scale and for the offset in nats, and its degrees of freedom.
SPREAD, FREEDOM = np.array([0.5, 1.5]), 3
# One speaker's trials go together, so they count as only this many against the prior.
TRIALS_PER_SPEAKER = 3
# A corner of the conditions (length, noise) takes the whole change if it holds this share of the trials.
FULL_SHARE = 0.1
# The mean gain of a client must be this many standard errors above 0.
STANDARD_ERRORS = 2.0


class Change(NamedTuple):
    scale: float = 1.0
    offset: float = 0.0


class Rescaling:
    """One ratio and its trials, which must all be scored. Those with no weight teach nothing.

    `speakers` is (trials, 2): the numbers of each model's speaker and of each test's. All checks change
    alike, since a population's trials may not try every way of being wrong.
    """

    def __init__(
        self,
        regression: Regression,
        evidence: Table,
        target: NDArray[np.bool_],
        weights: Floats,
        speakers: NDArray[np.intp],
    ) -> None:
        self.regression, self.target, self.weights, self.speakers = regression, target, weights, speakers
        shares = regression.shares(evidence)
        self._reach = np.minimum(shares.mean(axis=0) / FULL_SHARE, 1)  # (corners,)
        # A check is linear in the change, so these give its value after any: each is (checks, trials).
        self._values = _checks(regression, evidence)
        self._per_scale = _checks(self.changed(Change(scale=2)), evidence) - self._values
        self._per_offset = shares @ self._reach

    def changed(self, change: Change) -> Regression:
        scales = 1 + (change.scale - 1) * self._reach
        checks = [replace(check, weights=check.weights * scales) for check in self.regression.checks]
        for check in checks:
            check.weights[-1] += change.offset * self._reach
        return replace(self.regression, checks=tuple(checks))

    def ratios(self, change: Change) -> Floats:
        values = self._values + (change.scale - 1) * self._per_scale + change.offset * self._per_offset
        return -np.logaddexp.reduce(-values, axis=0)

    def fit(self, rows: NDArray[np.bool_] | np.bool_ = np.True_) -> Change:
        """The most probable change, given these rows. Without both classes it is none."""
        from scipy.optimize import minimize

        rows = rows & (self.weights > 0)
        target = self.target[rows]
        if target.all() or not target.any():
            return Change()
        mass = TRIALS_PER_SPEAKER * len(np.unique(self.speakers[rows][target, 0]))
        weights, side = mass * balanced(self.weights[rows], target), np.where(target, 1.0, -1.0)
        start, per_scale, per_offset = self._values[:, rows], self._per_scale[:, rows], self._per_offset[rows]

        def loss(point: Floats) -> tuple[float, Floats]:
            scale = np.exp(point[0])
            values = start + (scale - 1) * per_scale + point[1] * per_offset
            ratios = -np.logaddexp.reduce(-values, axis=0)
            pulls = -side * weights * sigmoid(-side * ratios)
            slopes = [scale * pulls @ (per_scale * np.exp(ratios - values)).sum(axis=0), pulls @ per_offset]
            room = FREEDOM * SPREAD**2 + point**2
            cost = weights @ np.logaddexp(0, -side * ratios) + (FREEDOM + 1) / 2 * np.log(room).sum()
            return cost, slopes + (FREEDOM + 1) * point / room

        log_scale, offset = minimize(loss, np.zeros(2), jac=True, bounds=[(-3, 3), (None, None)]).x
        return Change(float(np.exp(log_scale)), float(offset))

    def cross_validate(self) -> Floats:
        """Each trial's ratio after a change that was fitted with neither of its speakers."""
        folds, ratios = np.sort(self.speakers % FOLDS), np.empty(len(self.target))
        for pair in combinations_with_replacement(range(FOLDS), 2):
            if (tried := (folds == pair).all(axis=1)).any():
                ratios[tried] = self.ratios(self.fit(~np.isin(folds, pair).any(axis=1)))[tried]
        return ratios

    def learn(self) -> tuple[Change, Floats]:
        """The change and its cross-validated ratios, or none if its gain on other speakers may be chance."""
        before, after = self.ratios(Change()), self.cross_validate()
        if not (self.weights[self.target].any() and self.weights[~self.target].any()):
            return Change(), before
        old, new = (np.logaddexp(0, np.where(self.target, -each, each)) for each in (before, after))
        clients = np.unique(self.speakers[:, 0], return_inverse=True)[1]
        gains = np.bincount(clients, balanced(self.weights, self.target) * (old - new))
        sure = gains.mean() > STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains))
        return (self.fit(), after) if sure else (Change(), before)


def _checks(regression: Regression, evidence: Table) -> Floats:
    return np.array([replace(regression, checks=(check,))(evidence) for check in regression.checks])


def balanced(weights: Floats, target: NDArray[np.bool_]) -> Floats:
    """The weights, scaled so that each class has half of a total of 1."""
    return weights / (2 * np.bincount(target, weights))[target.astype(int)]


def weighted_cllr(ratios: Floats, target: NDArray[np.bool_], weights: Floats) -> float:
    """In bits. It is NaN if a class has no weight."""
    if not (weights[target].any() and weights[~target].any()):
        return np.nan
    return float(balanced(weights, target) @ np.logaddexp(0, np.where(target, -ratios, ratios)) / np.log(2))
