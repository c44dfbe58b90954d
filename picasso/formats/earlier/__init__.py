"""What models and clients of earlier formats need in order to give the ratios that they always gave.

Each class here extends one of today's with a field, by which an archive knows to build it.
"""

from dataclasses import replace

from picasso.engine.model import Calibration, WorldModel
from picasso.formats.earlier.evidence import EarlierCalibration
from picasso.formats.earlier.voices import with_raw_voices

__all__ = ["completed", "is_for_converted", "with_raw_voices"]

# The ids of the extractor that 0.2.0 shipped, and of the same `with_raw_voices`.
_CONVERTED = (
    "2e210e8183195aa866c78709626f0826dff0bafb4cdaf0ccbbd81dc513e2bf7b",
    "7b3b086a9aa902710cb6ebaa830eef7a9848de65f5fc2b03d079c38468e12448",
)


def completed(calibration: Calibration, model: WorldModel) -> Calibration:
    """A calibration file of version 1 has no back ends, and was fitted with the world model's own."""
    if not _lacks_back_ends(calibration):
        return calibration
    whole = replace(calibration, back_ends=model.calibration.back_ends)
    vars(whole)["data"] = calibration.data
    return whole


def is_for_converted(calibration: Calibration, model: WorldModel) -> bool:
    """Such a file for the model that 0.2.0 shipped also fits that model as it is shipped now."""
    return _lacks_back_ends(calibration) and (calibration.extractor_id, model.extractor.id) == _CONVERTED


def _lacks_back_ends(calibration: Calibration) -> bool:
    return isinstance(calibration, EarlierCalibration) and not calibration.back_ends
