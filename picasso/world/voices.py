"""The voice networks of an extractor. Each gives a raw vector, and a calibration's back end compares them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from picasso.audio.recording import WIDE_RATE, Samples
from picasso.networks.embedder import Embedder
from picasso.networks.projection import unit_length
from picasso.networks.speech import VoiceNetwork

Vector = NDArray[np.float32]


class Speech(Protocol):
    """The speech of a take, without its pauses."""

    @property
    def voiced_inputs(self) -> NDArray[np.float32]:
        """(T, F + 2): its `network_input`."""

    @property
    def content(self) -> Vector:
        """(M,): how much it holds of each state of the units."""

    @property
    def is_wide(self) -> bool:
        """Whether it really has the band of 16 kHz."""

    def voiced_samples(self, rate: int, *, with_pauses: bool = False) -> tuple[Samples, int]:
        """Its samples and their rate, which is `rate` if the recording has that much."""

    def voice(self, name: str) -> "Voice":
        """Another of the voices that hear it."""


@dataclass(frozen=True, eq=False)
class Voice:
    """One way to sum up who speaks. A file tells the subclasses apart by their fields."""

    def vector(self, speech: Speech) -> Vector | None:
        """None if it has nothing to say of this speech."""
        raise NotImplementedError

    def tracks(self, speech: Speech) -> dict[str, NDArray[np.float32]]:
        """What it says of each frame (T, H), by name, for a client's template to average by state."""
        return {}

    @property
    def needs_audio(self) -> bool:
        return False


@dataclass(frozen=True, eq=False)
class FrameVoice(Voice):
    """A network that reads the extractor's own front end.

    In a second of speech it hears the words as well as the voice. So the speech's content follows its
    vector, and a back end can take the words out.
    """

    network: VoiceNetwork

    def vector(self, speech: Speech) -> Vector:
        return np.concatenate([unit_length(self.network.embed(speech.voiced_inputs).vector), speech.content])


@dataclass(frozen=True, eq=False)
class SampleVoice(Voice):
    """An outside network, which hears samples through a front end of its own."""

    embedder: Embedder
    # Each band's mean is subtracted, which takes less of the voice away with some silence around the words.
    # Without this it hears speech alone and leaves its vector unscaled, as converted earlier models need.
    with_pauses: bool = False

    def vector(self, speech: Speech) -> Vector | None:
        return self.heard_at(speech, self.embedder.rate)

    def heard_at(self, speech: Speech, rate: int) -> Vector:
        vector = self.embedder.embed(*speech.voiced_samples(rate, with_pauses=self.with_pauses)).vector
        return unit_length(vector) if self.with_pauses else vector

    @property
    def needs_audio(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class WideVoice(Voice):
    """The network of a `SampleVoice` once more, at 16 kHz, for speech that really has that band."""

    narrow: str  # the name of that voice

    def vector(self, speech: Speech) -> Vector | None:
        if not (speech.is_wide and isinstance(voice := speech.voice(self.narrow), SampleVoice)):
            return None
        return voice.heard_at(speech, WIDE_RATE)

    @property
    def needs_audio(self) -> bool:
        return True
