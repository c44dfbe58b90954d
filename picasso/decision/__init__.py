"""Ratio to action: Bayes risk, the reliability network and the repair sequence."""

from picasso.decision.combination import Combination, fuse
from picasso.decision.network import Network
from picasso.decision.reliability import Reliability
from picasso.decision.repair import Outcome, Presentation, Repair
from picasso.decision.risk import DEFAULT_RISK, Risk

__all__ = [
    "DEFAULT_RISK",
    "Combination",
    "Network",
    "Outcome",
    "Presentation",
    "Reliability",
    "Repair",
    "Risk",
    "fuse",
]
