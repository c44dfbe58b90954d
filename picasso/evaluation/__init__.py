"""Metrics, plots and reports."""

from picasso.evaluation.metrics import act_dcf, cllr, eer, min_cllr, min_dcf, pass_rate

__all__ = ["act_dcf", "cllr", "eer", "min_cllr", "min_dcf", "pass_rate"]
