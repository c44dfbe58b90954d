"""All that makes a voiceprint: the front end, the units, the networks and the settings."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso import archive
from picasso.errors import SettingError
from picasso.features import FRAMES_PER_SECOND, FrontEnd
from picasso.lazy import cached_property
from picasso.networks.embedder import WeSpeaker
from picasso.networks.plda import Plda
from picasso.networks.projection import Projection, unit_length
from picasso.networks.speech import VOICE_STRIDE, PhoneNetwork, SoundNetwork, VoiceNetwork
from picasso.world.settings import Settings
from picasso.world.transcribers import GaussianTranscriber, NeuralTranscriber, Transcriber
from picasso.world.units import Units

Lexicon = dict[str, tuple[tuple[str, ...], ...]]


class Sizes(NamedTuple):
    """The widths of a take's vectors and rows of these names."""

    sounds: int
    voice: int
    timbre: int
    embedding: int
    taught: int


@dataclass(frozen=True, eq=False)
class Extractor:
    """A client is bound to the extractor that made it, and to nothing else.

    `units` may hold "hmm" (phones), "alisp" and "words". With a phone network, the phones can also
    be decoded as "neural". Each space is the one in which a take's vectors of that name are compared.
    Where there is a PLDA of that name, they are compared in its space.
    """

    front_end: FrontEnd
    units: dict[str, Units]
    lexicon: Lexicon = field(default_factory=dict)  # what it was given beyond the CMU dictionary
    sound_network: SoundNetwork | None = None
    phone_network: PhoneNetwork | None = None
    voice_networks: tuple[VoiceNetwork, ...] = ()
    embedder: WeSpeaker | None = None
    sound_space: Projection | None = None
    voice_space: Projection | None = None
    timbre_space: Projection | None = None
    embedder_space: Projection | None = None
    settings: Settings = field(default_factory=Settings)
    pupil: VoiceNetwork | None = None  # it imitates an outside network, and so is deaf to much of the line
    voice_plda: Plda | None = None
    taught_plda: Plda | None = None
    cohort: NDArray[np.float32] | None = None  # (K, E) kinds of voice among the training speakers

    def __post_init__(self) -> None:
        if not self.units.keys() & {"hmm", "alisp"}:
            raise SettingError("an extractor needs phones or ALISP units")
        if any(units.mixtures.dimensions != self.front_end.dimensions for units in self.units.values()):
            raise SettingError("the units were trained on another front end")
        if self.sound_network:
            self.sound_network.log_posteriors(self._silence)
        if self.phone_network:
            phones = len(self.units["hmm"].mixtures) if "hmm" in self.units else 0
            if self.phone_network.log_posteriors(self._silence).shape[1] != phones:
                raise SettingError("the phone network was trained for other phones")
        self.sizes  # noqa: B018 (it checks the spaces)

    @cached_property
    def id(self) -> str:
        """A hash of its content, by which a calibration names the extractor that it was fitted for."""
        return hashlib.sha256(archive.dumps(self, kind="extractor")).hexdigest()

    @cached_property
    def sizes(self) -> Sizes:
        """A graph may have any architecture, so they are found by running it."""

        def size(space: Projection | None, inputs: int) -> int:
            if space and len(space.mean) != inputs:
                raise SettingError("a space was fitted for other units or another network")
            return space.matrix.shape[1] if space else inputs

        def placed(plda: Plda | None, space: Projection | None, vector: NDArray) -> int:
            return size(plda.space, len(vector) + states) if plda else size(space, len(vector))

        states = len(self.transcribers[self.best].units.mixtures)
        voice, timbre, embedding = 0, 1, 0
        if (self.timbre_space or self.voice_plda) and not self.voice_networks:
            raise SettingError("a space for voices needs a voice network")
        if self.voice_networks:
            vector, rows = self.describe(self._silence)
            voice = placed(self.voice_plda, self.voice_space, vector)
            timbre = size(self.timbre_space, rows.shape[1]) if self.timbre_space else 1
        if self.embedder:
            second = np.zeros(self.embedder.rate, np.float32)
            embedding = size(self.embedder_space, len(self.embedder.embed(second, self.embedder.rate).vector))
        taught = placed(self.taught_plda, None, self.pupil.embed(self._silence).vector) if self.pupil else 0
        if self.cohort is not None and (self.cohort.shape[1:] != (voice,) or not self.cohort.size):
            raise SettingError("the cohort was made by other voice networks")
        return Sizes(size(self.sound_space, states), voice, timbre, embedding, taught)

    def describe(self, inputs: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """All the voice networks' vectors side by side; and their rows, beside the `network_input`."""
        heard = [network.embed(inputs) for network in self.voice_networks]
        rows = [each.frames for each in heard if each.frames is not None]
        vector = np.concatenate([unit_length(each.vector) for each in heard])
        return vector, np.concatenate([*rows, inputs[::VOICE_STRIDE]], axis=1)

    def crowding(self, voice: NDArray[np.float32]) -> float:
        """The mean cosine between a unit vector and the nearest of the cohort's. It is 0 without a cohort."""
        if self.cohort is None:
            return 0.0
        return float(
            np.sort(np.einsum("ke,e", self.cohort, voice))[-self.settings.measuring.neighbours :].mean()
        )

    @property
    def _silence(self) -> NDArray[np.float32]:
        return np.zeros((FRAMES_PER_SECOND // 10, self.front_end.filters + 2), np.float32)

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
