"""Frames to a calibrated ratio: alignment, the phrase check, normalisers and calibration."""

from picasso.scoring.calibration import Calibration, Llr
from picasso.scoring.evidence import Evidence
from picasso.scoring.scorer import Scorer

__all__ = ["Calibration", "Evidence", "Llr", "Scorer"]
