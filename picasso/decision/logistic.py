"""Logistic regression on a few columns, for the corrections that this package fits."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Newton's method settles in about ten steps; separable rows take a few dozen.
MAX_STEPS = 100


def sigmoid(log_odds: Floats | float) -> Floats:
    """The probability with these log odds, with no overflow in either tail."""
    return np.exp(-np.logaddexp(0.0, -log_odds))


def fit_logistic(columns: Floats, truth: NDArray[np.bool_], weights: Floats, *, default: Floats) -> Floats:
    """The coefficients, (k + 1,), of log odds = columns @ slopes + offset, with no slope below 0.

    `columns` is (rows, k). A unit Gaussian prior is centred on `default`, and `weights` count rows against
    it, so few or separable rows stay near the default.
    """
    design = np.column_stack([columns, np.ones(len(columns))]) * np.where(truth, 1.0, -1.0)[:, None]
    free = np.ones(len(default), dtype=bool)
    while True:
        fitted = np.zeros(len(default))
        fitted[free] = _newton(design[:, free], weights, default[free])
        if fitted[:-1].min() >= 0:
            return fitted
        free[fitted[:-1].argmin()] = False


def _newton(design: Floats, weights: Floats, default: Floats) -> Floats:
    def loss(point: Floats) -> float:
        return float(weights @ np.logaddexp(0.0, -design @ point) + np.sum((point - default) ** 2) / 2)

    point, lowest = default, loss(default)
    for _ in range(MAX_STEPS):
        wrong = sigmoid(-design @ point)
        curvature = (design.T * (weights * wrong * (1 - wrong))) @ design + np.eye(len(point))
        step = np.linalg.solve(curvature, design.T @ (weights * wrong) - (point - default))
        while (reached := loss(point + step)) > lowest:
            step /= 2
        point, gain, lowest = point + step, lowest - reached, reached
        if gain < 1e-9:
            break
    return point
