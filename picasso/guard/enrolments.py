"""A new client into the store: with its consent, its event, and how like the voice is that it replaces."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from picasso.audio import Recording
from picasso.engine.enrolling import Enrolled
from picasso.engine.model import WorldModel
from picasso.errors import PicassoError
from picasso.formats import fingerprints
from picasso.formats.files import read_voiceprint, write_voiceprint
from picasso.guard.events import Origin, label
from picasso.guard.guard import Guard
from picasso.guard.ledger import View
from picasso.store import Bundle, ClientRecord, Fingerprint
from picasso.store.database import DamagedRowError
from picasso.store.records import canonical_name
from picasso.world.strings import Answer


@dataclass(frozen=True)
class Application:
    """A request to enrol a name, and what has been noted of its takes so far."""

    name: str
    replace: bool = False
    origin: Origin = field(default_factory=Origin)
    consent: str | None = None
    files: tuple[str, ...] = ()  # the SHA-256 of each
    likenesses: tuple[float | None, ...] = ()  # of each, where the voiceprint to be replaced could hear it

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", canonical_name(self.name))
        object.__setattr__(self, "consent", label("consent", self.consent))

    @property
    def likeness(self) -> float | None:
        """The replaced voiceprint's ratio for the voice of a typical new take. None if it could hear none."""
        known = [each for each in self.likenesses if each is not None]
        return statistics.median(known) if known else None

    def check(self, view: View) -> None:
        view.policy.check_consent(self.consent)
        if not self.replace:
            view.tables.check_free(self.name)

    def hearing(self, guard: Guard, takes: Iterable[tuple[Recording, tuple[str, ...]]]) -> "Application":
        """The same, with some takes noted. Each comes with its digits, if it says any."""
        takes = list(takes)
        files = tuple(recording.file_sha256 for recording, _ in takes if recording.file_sha256)
        likenesses = tuple(_likenesses(guard, self.name, takes)) if self.replace else ()
        return replace(self, files=self.files + files, likenesses=self.likenesses + likenesses)

    def keeping(self, numbers: tuple[int, ...]) -> "Application":
        """Only the takes with these numbers, from 1, count. A refused one must vouch for nobody."""
        return replace(
            self,
            likenesses=tuple(each for number, each in enumerate(self.likenesses, 1) if number in numbers),
        )

    def bundle(self, model: WorldModel, enrolled: Enrolled) -> Bundle:
        return Bundle.new(self.name, write_voiceprint(enrolled.voiceprint), model.data, enrolled.fingerprints)

    def grant(
        self, view: View, bundle: Bundle, kind: str = "enrolment", id: str | None = None
    ) -> ClientRecord:
        self.check(view)
        inherited = _inherited(view, self.name)
        record = view.tables.add(
            replace(bundle, consent=self.consent or _consent(view, self.name)), overwrite=self.replace
        )
        view.tables.fingerprints.add(self.name, inherited)
        view.note(
            self.name,
            kind,
            **vars(self.origin),
            attempt=id,
            recordings=self.files,
            world_id=record.world_id,
            calibration_id=record.calibration_id,
            consent=self.consent,
            likeness=self.likeness,
        )
        view.touch(self.name)
        return record


def _consent(view: View, name: str) -> str | None:
    try:
        return view.tables.profiles.get(name).consent
    except DamagedRowError:
        return None


def _inherited(view: View, name: str) -> list[Fingerprint]:
    """What only the voiceprints that are to be replaced remember of their recordings."""
    try:
        if (record := view.tables.clients.get(name)) is None:
            return []
        voiceprints = (read_voiceprint(each, name=name) for each in (record.enrolled, record.voiceprint))
        return list(map(Fingerprint, fingerprints.inherited(voiceprints, view.tables.fingerprints.get(name))))
    except (DamagedRowError, PicassoError):
        return []


def _likenesses(
    guard: Guard, name: str, takes: list[tuple[Recording, tuple[str, ...]]]
) -> list[float | None]:
    try:
        former = guard.roster.current(guard.ledger.store.get(name))
    except PicassoError:  # there is none, or it is damaged, and replacing it is the cure
        return [None] * len(takes)

    def likeness(recording: Recording, digits: tuple[str, ...]) -> float | None:
        if bool(digits) != former.voiceprint.prompted or not former.knows(digits):
            return None
        ratio = former.hear(Answer(former.model.extractor, recording), digits).judgement.speaker_llr
        return float(ratio) if math.isfinite(ratio) else None

    return [likeness(*take) for take in takes]
