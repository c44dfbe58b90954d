"""Frames to a calibrated ratio: alignment, the phrase check, normalisers and calibration."""

from picasso.scoring.calibration import Calibration, Llr
from picasso.scoring.scorer import Evidence, Scorer

__all__ = ["Calibration", "Evidence", "Llr", "Scorer"]
