"""All that makes a voiceprint: the front end, the units, the networks and the settings."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from picasso import archive
from picasso.errors import SettingError
from picasso.features import FRAMES_PER_SECOND, FrontEnd
from picasso.lazy import cached_property
from picasso.networks.projection import Projection
from picasso.networks.speech import PhoneNetwork, SoundNetwork
from picasso.world.settings import Settings
from picasso.world.transcribers import GaussianTranscriber, NeuralTranscriber, Transcriber
from picasso.world.units import Units
from picasso.world.voices import Voice, WideVoice

Lexicon = dict[str, tuple[tuple[str, ...], ...]]


@dataclass(frozen=True, eq=False)
class Extractor:
    """A client is bound to the extractor that made it, and to nothing else.

    `units` may hold "hmm" (phones), "alisp" and "words". With a phone network, the phones can also
    be decoded as "neural". The sounds of frames are compared in the `sound_space`.
    """

    front_end: FrontEnd
    units: dict[str, Units]
    lexicon: Lexicon = field(default_factory=dict)  # what it was given beyond the CMU dictionary
    sound_network: SoundNetwork | None = None
    phone_network: PhoneNetwork | None = None
    sound_space: Projection | None = None
    voices: dict[str, Voice] = field(default_factory=dict)  # by the name that their measurements bear
    settings: Settings = field(default_factory=Settings)

    def __post_init__(self) -> None:
        if not self.units.keys() & {"hmm", "alisp"}:
            raise SettingError("an extractor needs phones or ALISP units")
        if any(units.mixtures.dimensions != self.front_end.dimensions for units in self.units.values()):
            raise SettingError("the units were trained on another front end")
        silence = np.zeros((FRAMES_PER_SECOND // 10, self.front_end.filters + 2), np.float32)
        if self.sound_network:
            self.sound_network.log_posteriors(silence)
        if self.phone_network:
            phones = len(self.units["hmm"].mixtures) if "hmm" in self.units else 0
            if self.phone_network.log_posteriors(silence).shape[1] != phones:
                raise SettingError("the phone network was trained for other phones")
        if self.sound_space and len(self.sound_space.mean) != self.states:
            raise SettingError("the space of sounds was fitted for other units")
        if any(type(voice) is Voice for voice in self.voices.values()):
            raise SettingError("a voice needs a network")
        if any(isinstance(v, WideVoice) and v.narrow not in self.voices for v in self.voices.values()):
            raise SettingError("a wide-band voice needs the voice whose network it shares")

    @cached_property
    def id(self) -> str:
        """The name by which a calibration knows it: a hash of its content, which its file then keeps."""
        return hashlib.sha256(archive.dumps(self, kind="extractor")).hexdigest()

    @property
    def states(self) -> int:
        """Of the best transcriber's units."""
        return len(self.transcribers[self.best].units.mixtures)

    @cached_property
    def transcribers(self) -> dict[str, Transcriber]:
        """By name, the best first."""
        found: dict[str, Transcriber] = {}
        if self.phone_network:
            found["neural"] = NeuralTranscriber(self.units["hmm"], self.phone_network, self.settings.decoding)
        names = [name for name in ("hmm", "alisp", "words") if name in self.units]
        return found | {name: GaussianTranscriber(self.units[name], self.settings.decoding) for name in names}

    @property
    def best(self) -> str:
        return next(iter(self.transcribers))

    def transcriber(self, name: str) -> Transcriber:
        if name not in self.transcribers:
            known = ", ".join(self.transcribers)
            raise SettingError(f"this world model has no transcriber {name!r}; choose from {known}")
        return self.transcribers[name]
