"""A risk for callers who have measured a threshold, and know no costs."""

import math

from picasso.decision.risk import DEFAULT_RISK, Risk
from picasso.errors import SettingError

# No calibrated ratio comes near this, and the costs that it stands for are still ordinary numbers.
MAX_THRESHOLD = 100.0


def risk_at(threshold: float, impostor_prior: float = DEFAULT_RISK.impostor_prior) -> Risk:
    """The risk under which a ratio is accepted if it is above `threshold`.

    >>> round(risk_at(3.5).threshold, 9)
    3.5
    """
    if not abs(threshold) <= MAX_THRESHOLD:
        raise SettingError(
            f"the threshold is {threshold}; give a log likelihood ratio within {MAX_THRESHOLD:g} of 0",
            settings=["threshold"],
        )
    return Risk(impostor_prior, math.exp(threshold) / Risk(impostor_prior, 1, 1).ratio, 1)
