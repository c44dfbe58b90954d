"""The world model as users know it: one file with an extractor and a calibration for it."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import ClassVar

from picasso import archive
from picasso.client import ClientModel
from picasso.decision import Combination, Reliability
from picasso.errors import SettingError
from picasso.lazy import cached_property
from picasso.output import StrPath, write_whole
from picasso.scoring import BackEnd, Evidence, Fusion, Llr, PromptFusion, Scorer
from picasso.scoring.prompted import check_reads
from picasso.world import Extractor


class _File:
    """A dataclass that is kept as a file of its own. `formats.files` reads it."""

    KIND: ClassVar[str]
    VERSION: ClassVar[int]

    @cached_property
    def data(self) -> bytes:
        return archive.dumps(self, kind=self.KIND, version=self.VERSION)

    def save(self, path: StrPath) -> None:
        write_whole(path, self.data)


@dataclass(frozen=True, eq=False)
class Calibration(_File):
    """All that turns measurements into decisions. It can be replaced, and no client need enrol again."""

    KIND, VERSION = "calibration", 2
    evidence: ClassVar[type[Evidence]] = Evidence

    transcriber: str  # the one that `enroll` uses unless told otherwise
    passwords: dict[str, Fusion]  # by transcriber
    reliability: Reliability
    combination: Combination = field(default_factory=Combination)
    prompts: PromptFusion = field(default_factory=PromptFusion)
    back_ends: dict[str, BackEnd] = field(default_factory=dict)  # by voice
    population_weight: float = 0.0  # nats for a unit of likeness to a store's other clients
    extractor_id: str = ""  # in a file: that of the extractor which it was fitted for
    speakers: tuple[str, ...] = ()  # "corpus/speaker" for all whom `picasso calibrate` fitted it on

    def __post_init__(self) -> None:
        if self.transcriber not in self.passwords:
            raise SettingError("a calibration needs weights for its default transcriber")
        if self.population_weight < 0:
            raise SettingError("a population may only lower a ratio")

    def fusion(self, transcriber: str) -> Fusion:
        if transcriber not in self.passwords:
            message = f"this world model has no transcriber {transcriber!r}; choose from "
            raise SettingError(message + ", ".join(self.passwords), settings=["transcriber"])
        return self.passwords[transcriber]

    def weigh(self, evidence: Evidence) -> Llr:
        """The ratios of one presentation of a password."""
        return self.fusion(evidence.scorer.phrase.transcriber)(evidence)


@dataclass(frozen=True, eq=False)
class WorldModel(_File):
    KIND, VERSION = "world model", 4

    extractor: Extractor
    calibration: Calibration
    speakers: tuple[str, ...] = ()  # "corpus/speaker" for all it was fitted on, so that no test uses them
    held_out: tuple[str, ...] = ()  # those of them whom its networks and units never heard

    def __post_init__(self) -> None:
        calibration, voices = self.calibration, tuple(self.extractor.voices)
        if calibration.passwords.keys() - self.extractor.transcribers:
            raise SettingError("the calibration is for a transcriber that the extractor does not have")
        if calibration.back_ends.keys() != set(voices):
            raise SettingError("the calibration needs a back end for each of the extractor's voices")
        reads = {name for each in calibration.passwords.values() for name in each.reads}
        if unknown := reads - calibration.evidence.measurements(voices).keys():
            raise SettingError(f"there is no measurement {min(unknown)!r}")
        check_reads(calibration.prompts, voices)

    @cached_property
    def data(self) -> bytes:
        """The file names its extractor, so that no later way of hashing one orphans a calibration."""
        named = replace(self, calibration=replace(self.calibration, extractor_id=self.extractor.id))
        return archive.dumps(named, kind=self.KIND, version=self.VERSION)

    @cached_property
    def id(self) -> str:
        """The SHA-256 of its file, under which a store keeps it."""
        return hashlib.sha256(self.data).hexdigest()

    def scorer(self, client: ClientModel) -> Scorer:
        return Scorer(self.extractor, client, self.calibration.back_ends)
