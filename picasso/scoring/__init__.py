"""Measurements of a take against a client, and their calibration into a ratio."""

from picasso.scoring.back_end import BackEnd
from picasso.scoring.fusion import Fusion, Llr, PromptFusion
from picasso.scoring.measurements import MEASUREMENTS, Evidence, tabulate
from picasso.scoring.regression import Axis, Check, Regression
from picasso.scoring.scorer import Scorer

__all__ = [
    "MEASUREMENTS",
    "Axis",
    "BackEnd",
    "Check",
    "Evidence",
    "Fusion",
    "Llr",
    "PromptFusion",
    "Regression",
    "Scorer",
    "tabulate",
]
