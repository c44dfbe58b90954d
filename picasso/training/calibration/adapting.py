"""Moves weights that were fitted before towards new speakers, if that holds on speakers who are left out."""

from collections.abc import Mapping
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.numerics.logistic import Floats
from picasso.scoring import Regression
from picasso.training.calibration.fitting import Prior, balanced, fit_regression

FOLDS = 4
DEVIATION = 0.3  # how far a standardised weight is expected to be off for a new population
# The mean gain of a client must be this many standard errors above 0.
STANDARD_ERRORS = 2.0


class Trials(NamedTuple):
    """Scored trials of one ratio. Those with no weight teach nothing."""

    evidence: Mapping[str, Floats]
    target: NDArray[np.bool_]
    weights: Floats
    people: NDArray[np.intp]  # (trials, 2) the numbers of each model's speaker and of each test's

    @property
    def two_sided(self) -> bool:
        return bool(self.weights[self.target].any() and self.weights[~self.target].any())

    def cost(self, ratios: Floats) -> Floats:
        """Each trial's part in Cllr, in bits."""
        losses = np.logaddexp(0, np.where(self.target, -ratios, ratios))
        return balanced(self.weights, self.target) * losses / np.log(2)


def moved(start: Regression, trials: Trials) -> Regression:
    """The most probable weights. The prior gives way as the speakers grow in number, and not the trials."""
    if not trials.two_sided:
        return start
    speakers = len(np.unique(trials.people[trials.target & (trials.weights > 0), 0]))
    prior = Prior.around(start, speakers, DEVIATION)
    return fit_regression(start, trials.evidence, trials.target, trials.weights, prior)


def cross_validated(start: Regression, trials: Trials) -> Floats:
    """Each trial's ratio by weights that were fitted with neither of its speakers."""
    folds, ratios = np.sort(trials.people % FOLDS), np.empty(len(trials.target))
    for pair in combinations_with_replacement(range(FOLDS), 2):
        if (tried := (folds == pair).all(axis=1)).any():
            others = trials._replace(weights=trials.weights * ~np.isin(folds, pair).any(axis=1))
            ratios[tried] = moved(start, others)(trials.evidence)[tried]
    return ratios


def adapted(start: Regression, trials: Trials) -> tuple[Regression, Floats]:
    """New weights and their cross-validated ratios, or `start` and its own if the gain may be chance."""
    before = start(trials.evidence)
    if not trials.two_sided:
        return start, before
    after, clients = cross_validated(start, trials), np.unique(trials.people[:, 0], return_inverse=True)[1]
    gains = np.bincount(clients, trials.cost(before) - trials.cost(after))
    sure = gains.mean() > STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains))
    return (moved(start, trials), after) if sure else (start, before)
