"""The world model as users know it: one file with an extractor and a calibration for it."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, ClassVar, Self

from picasso import archive
from picasso.archive import Migration
from picasso.decision import Combination, Reliability
from picasso.errors import FormatError, SettingError
from picasso.formats import migration
from picasso.lazy import cached_property
from picasso.output import whole_file
from picasso.scoring import MEASUREMENTS, Fusion, PromptFusion
from picasso.scoring.prompted import check_reads
from picasso.store.records import MAX_WORLD_BYTES
from picasso.world import Extractor

StrPath = str | os.PathLike[str]


class _File:
    """A dataclass that is kept as a file of its own."""

    KIND: ClassVar[str]
    VERSION: ClassVar[int]
    MIGRATIONS: ClassVar[dict[int, Migration]] = {}

    @classmethod
    def load(cls, path: StrPath | Traversable) -> Self:
        source: Any = path if isinstance(path, Traversable) else Path(path)
        try:
            with source.open("rb") as file:
                data = file.read(MAX_WORLD_BYTES + 1)
        except OSError as error:
            raise FormatError(f"{source}: cannot be read: {error.strerror}; check the path") from error
        if len(data) > MAX_WORLD_BYTES:
            raise FormatError(f"{source}: is over {MAX_WORLD_BYTES:,} bytes, too large for a {cls.KIND}")
        return cls.from_bytes(data, name=str(source))

    @classmethod
    def from_bytes(cls, data: bytes, *, name: str) -> Self:
        value = archive.loads(
            data, cls, kind=cls.KIND, version=cls.VERSION, name=name, finite=True, migrations=cls.MIGRATIONS
        )
        # A file keeps its identity, even if a later release would write it differently.
        vars(value)["data"] = data
        return value

    @cached_property
    def data(self) -> bytes:
        return archive.dumps(self, kind=self.KIND, version=self.VERSION)

    def save(self, path: StrPath) -> None:
        with whole_file(path) as draft:
            draft.write_bytes(self.data)


@dataclass(frozen=True, eq=False)
class Calibration(_File):
    """All that turns measurements into decisions. It can be replaced, and no client need enrol again."""

    KIND, VERSION = "calibration", 1

    transcriber: str  # the one that `enroll` uses unless told otherwise
    passwords: dict[str, Fusion]  # by transcriber
    reliability: Reliability
    combination: Combination = field(default_factory=Combination)
    prompts: PromptFusion = field(default_factory=PromptFusion)
    # A calibration that does not read `forwards` has a take below this `phrase_llr` heard backwards too.
    sure_phrase: float | None = None
    extractor_id: str = ""  # in a file of its own: that of the extractor which it was fitted for

    def __post_init__(self) -> None:
        if self.transcriber not in self.passwords:
            raise SettingError("a calibration needs weights for its default transcriber")
        if unknown := {name for each in self.passwords.values() for name in each.reads} - MEASUREMENTS.keys():
            raise SettingError(f"there is no measurement {min(unknown)!r}")
        check_reads(self.prompts)

    def fusion(self, transcriber: str) -> Fusion:
        if transcriber not in self.passwords:
            message = f"this world model has no transcriber {transcriber!r}; choose from "
            raise SettingError(message + ", ".join(self.passwords), settings=["transcriber"])
        return self.passwords[transcriber]


@dataclass(frozen=True, eq=False)
class WorldModel(_File):
    KIND, VERSION, MIGRATIONS = "world model", 3, migration.WORLD_MODEL

    extractor: Extractor
    calibration: Calibration
    speakers: tuple[str, ...] = ()  # "corpus/speaker" for all it was fitted on, so that no test uses them

    def __post_init__(self) -> None:
        if self.calibration.passwords.keys() - self.extractor.transcribers:
            raise SettingError("the calibration is for a transcriber that the extractor does not have")

    @classmethod
    def load(cls, path: StrPath | Traversable | None = None) -> Self:
        """Read a file that `picasso train` wrote or, by default, the shipped model."""
        return super().load(files("picasso.models") / "default.world" if path is None else path)

    @cached_property
    def id(self) -> str:
        """The SHA-256 of its file, under which a store keeps it."""
        return hashlib.sha256(self.data).hexdigest()

    def recalibrated(self, calibration: Calibration) -> Self:
        """The same extractor with a calibration that `picasso calibrate` fitted for it."""
        if calibration.extractor_id != self.extractor.id:
            message = "the calibration was fitted for another world model; calibrate this one"
            raise SettingError(message, code="wrong-calibration", settings=["calibration", "world"])
        return replace(self, calibration=calibration)
