"""World models, calibrations and voiceprints, from their bytes and back."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from picasso import archive
from picasso.engine.judge import Judge
from picasso.engine.model import Calibration, WorldModel
from picasso.engine.population import Population
from picasso.engine.voiceprint import Voiceprint
from picasso.errors import FormatError, SettingError, reading
from picasso.formats import earlier, migration
from picasso.formats.limits import MAX_WORLD_BYTES
from picasso.output import StrPath
from picasso.shipped import MODELS

T = TypeVar("T")

VOICEPRINT_VERSION = 3
# The kind that each file names, today's version, and the steps that lead to it.
_FORMATS = {
    WorldModel: (WorldModel.KIND, WorldModel.VERSION, migration.WORLD_MODEL),
    Calibration: (Calibration.KIND, Calibration.VERSION, migration.CALIBRATION),
    Voiceprint: ("voiceprint", VOICEPRINT_VERSION, migration.VOICEPRINT),
}


def load_world(path: StrPath | None = None) -> WorldModel:
    """Read a file that `picasso train` wrote or, by default, the shipped model."""
    source = MODELS / "default.world" if path is None else Path(path)
    return read_world(_content(source, WorldModel.KIND), name=str(source))


def load_calibration(path: StrPath) -> Calibration:
    return read_calibration(_content(Path(path), Calibration.KIND), name=str(path))


def read_world(world: bytes, calibration: bytes | None = None, *, name: str) -> WorldModel:
    """A stored world model, with the calibration that replaces its own. Its `id` and `data` stay."""
    model = _read(world, WorldModel, name)
    # A file keeps its identity, even if a later release would write it differently.
    vars(model.extractor)["id"] = model.calibration.extractor_id
    if calibration:
        model = recalibrated(model, read_calibration(calibration, name=name))
    vars(model)["data"] = world
    return model


def read_calibration(data: bytes, *, name: str) -> Calibration:
    calibration = _read(data, Calibration, name)
    vars(calibration)["data"] = data
    return calibration


def read_voiceprint(data: bytes, *, name: str) -> Voiceprint:
    return _read(data, Voiceprint, name)


def read_judge(
    model: WorldModel, voiceprint: bytes, *, name: str, population: Population | None = None
) -> Judge:
    """A stored voiceprint, laid out for scoring with the world model that made it."""
    try:
        return Judge(model, read_voiceprint(voiceprint, name=name), population)
    except (ValueError, IndexError, StopIteration) as error:
        raise FormatError(f"{name}: the voiceprint does not fit its world model; enrol it again") from error


def write_voiceprint(voiceprint: Voiceprint) -> bytes:
    return archive.dumps(voiceprint, kind="voiceprint", version=VOICEPRINT_VERSION)


def recalibrated(model: WorldModel, calibration: Calibration) -> WorldModel:
    """The same extractor with a calibration that `picasso calibrate` fitted for it."""
    if not _is_for(calibration, model):
        message = "the calibration was fitted for another world model; calibrate this one"
        raise SettingError(message, code="wrong-calibration", settings=["calibration", "world"])
    return replace(model, calibration=earlier.completed(calibration, model))


def fits(calibration: Calibration, model: WorldModel, *, name: str) -> bool:
    """Whether the calibration was fitted for this model. Raises `SettingError` if it covers only a part."""
    if not _is_for(calibration, model):
        return False
    # Clients may have enrolled with any transcriber of the world model, or may do so later.
    if missing := model.calibration.passwords.keys() - recalibrated(model, calibration).calibration.passwords:
        lacking = f"{name}: has no weights for the transcriber {min(missing)!r}; calibrate again"
        raise SettingError(lacking, code="wrong-calibration")
    return True


def _is_for(calibration: Calibration, model: WorldModel) -> bool:
    return calibration.extractor_id == model.extractor.id or earlier.is_for_converted(calibration, model)


def _read(data: bytes, shape: type[T], name: str) -> T:
    kind, version, steps = _FORMATS[shape]
    return archive.loads(data, shape, kind=kind, version=version, name=name, finite=True, migrations=steps)


def _content(source: Path, kind: str) -> bytes:
    with reading(source), source.open("rb") as file:
        data = file.read(MAX_WORLD_BYTES + 1)
    if len(data) > MAX_WORLD_BYTES:
        raise FormatError(f"{source}: is over {MAX_WORLD_BYTES:,} bytes, too large for a {kind}")
    return data
