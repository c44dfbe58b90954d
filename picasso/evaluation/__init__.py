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

# What `report.save_plots` may write. It is here so that the names can be checked before matplotlib loads.
PLOT_FILES = [
    f"{name}.{kind}" for name in ("det", "bayes-error", "scores", "clients") for kind in ("png", "pdf")
]

__all__ = [
    "PLOT_FILES",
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
