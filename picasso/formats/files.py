"""World models, calibrations and voiceprints, from their bytes and back."""

import os
from dataclasses import replace

from picasso.engine.judge import Judge
from picasso.engine.model import Calibration, WorldModel
from picasso.engine.voiceprint import Voiceprint
from picasso.errors import SettingError

StrPath = str | os.PathLike[str]


def load_world(path: StrPath | None = None) -> WorldModel:
    """Read a file that `picasso train` wrote or, by default, the shipped model."""
    return WorldModel.load(path)


def load_calibration(path: StrPath) -> Calibration:
    return Calibration.load(path)


def read_world(world: bytes, calibration: bytes | None = None, *, name: str) -> WorldModel:
    """A stored world model, with the calibration that replaces its own. Its `id` and `data` stay."""
    model = WorldModel.from_bytes(world, name=name)
    if not calibration:
        return model
    recalibrated = replace(model, calibration=Calibration.from_bytes(calibration, name=name))
    vars(recalibrated)["data"] = world
    return recalibrated


def read_judge(model: WorldModel, voiceprint: bytes, *, name: str) -> Judge:
    """A stored voiceprint, laid out for scoring with the world model that made it."""
    return Judge.from_bytes(model, voiceprint, name=name)


def write_voiceprint(voiceprint: Voiceprint) -> bytes:
    return voiceprint.to_bytes()


def fits(calibration: Calibration, model: WorldModel, *, name: str) -> bool:
    """Whether the calibration was fitted for this model. Raises `SettingError` if it covers only a part."""
    if calibration.extractor_id != model.extractor.id:
        return False
    # Clients may have enrolled with any transcriber of the world model, or may do so later.
    if missing := model.calibration.passwords.keys() - model.recalibrated(calibration).calibration.passwords:
        lacking = f"{name}: has no weights for the transcriber {min(missing)!r}; calibrate again"
        raise SettingError(lacking, code="wrong-calibration")
    return True
