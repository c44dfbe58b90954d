"""Metrics, intervals and tables. The modules `report` and `alignment` draw, and import matplotlib."""

from picasso.evaluation.assessment import Assessment, assess, difference
from picasso.evaluation.bootstrap import Estimate, Figures
from picasso.evaluation.metrics import (
    act_dcf,
    cllr,
    eer,
    expected_calibration_error,
    min_cllr,
    min_dcf,
    pass_rate,
    prior_weights,
)
from picasso.evaluation.speakers import with_labels
from picasso.evaluation.tables import comparison_markdown, summary_text

__all__ = [
    "Assessment",
    "Estimate",
    "Figures",
    "act_dcf",
    "assess",
    "cllr",
    "comparison_markdown",
    "difference",
    "eer",
    "expected_calibration_error",
    "min_cllr",
    "min_dcf",
    "pass_rate",
    "prior_weights",
    "summary_text",
    "with_labels",
]
