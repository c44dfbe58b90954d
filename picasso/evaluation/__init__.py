"""Metrics, intervals and tables. The modules `report` and `alignment` draw, and import matplotlib."""

from picasso.evaluation.assessment import Assessment, assess, difference
from picasso.evaluation.bootstrap import Estimate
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
from picasso.evaluation.tables import comparison_markdown

# What `report.save_plots` may write. It is here so that the names can be checked before matplotlib loads.
PLOT_FILES = [
    f"{name}.{kind}" for name in ("det", "bayes-error", "scores", "clients") for kind in ("png", "pdf")
]

__all__ = [
    "PLOT_FILES",
    "Assessment",
    "Estimate",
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
    "with_labels",
]
