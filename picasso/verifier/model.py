"""The world model as users know it: one file with all that enrolment and verification need."""

import hashlib
import os
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from picasso import archive
from picasso.client import Training
from picasso.decision import Combination, Reliability
from picasso.errors import FormatError, SettingError
from picasso.lazy import cached_property
from picasso.output import whole_file
from picasso.scoring import Calibration
from picasso.scoring.prompt_calibration import PromptCalibration
from picasso.store.records import MAX_WORLD_BYTES
from picasso.verifier.migration import from_format_1
from picasso.world import World

FORMAT_VERSION = 2


@dataclass(frozen=True, eq=False)
class WorldModel:
    """A `World`, how clients are trained on it, and the calibrations that were fitted for just that."""

    world: World
    transcriber: str  # the one that `enroll` uses unless told otherwise
    calibrations: dict[str, Calibration]  # by transcriber
    reliability: Reliability
    combination: Combination = field(default_factory=Combination)
    training: Training = field(default_factory=Training)
    speakers: tuple[str, ...] = ()  # "corpus/speaker" for all it was fitted on, so that no test uses them
    prompting: PromptCalibration = field(default_factory=PromptCalibration)

    def __post_init__(self) -> None:
        if self.transcriber not in self.calibrations or self.calibrations.keys() - self.world.transcribers:
            raise SettingError("a world model needs a calibration for each of its transcribers")

    @staticmethod
    def load(path: str | os.PathLike[str] | None = None) -> "WorldModel":
        """Read a file that `picasso train` wrote or, by default, the shipped model."""
        source = files("picasso.models") / "default.world" if path is None else Path(path)
        try:
            with source.open("rb") as file:
                data = file.read(MAX_WORLD_BYTES + 1)
        except OSError as error:
            raise FormatError(f"{source}: cannot be read: {error.strerror}; check --world") from error
        if len(data) > MAX_WORLD_BYTES:
            raise FormatError(f"{source}: is over {MAX_WORLD_BYTES:,} bytes, too large for a world model")
        return WorldModel.from_bytes(data, name=str(source))

    @staticmethod
    def from_bytes(data: bytes, *, name: str) -> "WorldModel":
        model = archive.loads(
            data,
            WorldModel,
            kind="world model",
            version=FORMAT_VERSION,
            name=name,
            finite=True,
            migrations={1: from_format_1},
        )
        # A model keeps its identity, even if a later release would write it differently.
        vars(model)["data"] = data
        return model

    @cached_property
    def data(self) -> bytes:
        return archive.dumps(self, kind="world model", version=FORMAT_VERSION)

    @cached_property
    def id(self) -> str:
        """The SHA-256 of its file, by which a client names the model that made it."""
        return hashlib.sha256(self.data).hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        with whole_file(path) as draft:
            draft.write_bytes(self.data)

    def calibration(self, transcriber: str) -> Calibration:
        if transcriber not in self.calibrations:
            known = ", ".join(self.calibrations)
            raise SettingError(f"this world model has no transcriber {transcriber!r}; choose from {known}")
        return self.calibrations[transcriber]
