"""Ratio to action: Bayes risk, the reliability network and the repair sequence."""

from picasso.decision.risk import DEFAULT_RISK, Risk

__all__ = ["DEFAULT_RISK", "Risk"]
