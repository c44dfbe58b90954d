"""The one logistic regression, behind every calibration and correction that Picasso fits."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def sigmoid(log_odds: Floats | float) -> Floats:
    """The probability with these log odds. Unlike scipy's, it costs `verify` no import."""
    return np.exp(-np.logaddexp(0.0, -log_odds))


def fit_logistic(
    designs: Sequence[Floats],
    truth: NDArray[np.bool_],
    weights: Floats,
    *,
    default: ArrayLike,
    rising: ArrayLike,
    precision: Floats | None = None,
) -> Floats:
    """Coefficients for the columns of `designs`, each (rows, k), one design after another.

    The log odds are the soft minimum, over the designs, of each one times its coefficients. A Gaussian
    prior, of unit `precision` unless it is given, is centred on `default`, and `weights` count rows against
    it. So few or separable rows stay near the default. No coefficient that is `rising` falls below 0.
    """
    from scipy.optimize import minimize

    centre, side = np.asarray(default, np.float64), np.where(truth, 1.0, -1.0)
    starts, mass = np.cumsum([each.shape[1] for each in designs])[:-1], weights.sum() + 1

    def loss(point: Floats) -> tuple[float, Floats]:
        values = np.array(list(map(np.matmul, designs, np.split(point, starts))))
        log_odds = -np.logaddexp.reduce(-values, axis=0)
        pulls = -side * weights * sigmoid(-side * log_odds) * np.exp(log_odds - values)
        spring = point - centre if precision is None else precision @ (point - centre)
        cost = weights @ np.logaddexp(0, -side * log_odds) + spring @ (point - centre) / 2
        return cost / mass, (np.concatenate(list(map(np.matmul, pulls, designs))) + spring) / mass

    bounds = [(0 if each else None, None) for each in np.asarray(rising)]
    return minimize(
        loss, centre, jac=True, bounds=bounds, options={"ftol": 1e-9, "gtol": 1e-7, "maxcor": 30}
    ).x
