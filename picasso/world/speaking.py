"""What the voice networks make of some frames."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picasso.audio.bandwidth import is_wide
from picasso.audio.recording import RATE, WIDE_RATE, Recording, Samples
from picasso.features import FRAMES_PER_SECOND, Frames, widen
from picasso.lazy import cached_property
from picasso.networks.speech import network_input
from picasso.world.extractor import Extractor
from picasso.world.transcribing import Transcribing
from picasso.world.voices import FrameVoice, Vector, Voice


class Speaking(Transcribing):
    """The part of a `Take` that says who speaks. Each vector is worked out once, for all clients."""

    def __init__(self, extractor: Extractor, frames: Frames, recording: Recording) -> None:
        super().__init__(extractor, frames)
        self._clean = recording  # without its tones
        self._vectors: dict[str, Vector | None] = {}
        self.derived: dict[Hashable, Any] = {}  # what later stages work out once, under keys of their own

    def vector(self, voice: str) -> Vector | None:
        """The raw vector from the extractor's voice of this name."""
        if voice not in self._vectors:
            self._vectors[voice] = self.voice(voice).vector(self)
        return self._vectors[voice]

    @property
    def embedding(self) -> Vector | None:
        """The first voice network's own unit vector, which no calibration changes, if it reads frames."""
        name, voice = next(iter(self.extractor.voices.items()), ("", None))
        vector = self.vector(name) if isinstance(voice, FrameVoice) else None
        return None if vector is None else vector[: -len(self.content)]

    def voice(self, name: str) -> Voice:
        return self.extractor.voices[name]

    @cached_property
    def is_wide(self) -> bool:
        return is_wide(self._clean)

    @cached_property
    def inputs(self) -> NDArray[np.float32]:
        return network_input(self.frames)

    @cached_property
    def voiced(self) -> NDArray[np.bool_]:
        """(T,): the frames in which a voice is listened for."""
        return widen(self.frames.speech, self.extractor.settings.hearing.voice_margin)

    @cached_property
    def voiced_inputs(self) -> NDArray[np.float32]:
        return self.inputs[self.voiced]

    def voiced_samples(self, rate: int, *, with_pauses: bool = False) -> tuple[Samples, int]:
        wide = self._clean.wide if rate > RATE else None
        samples, rate = (self._clean.samples, RATE) if wide is None else (wide, WIDE_RATE)
        hop = rate // FRAMES_PER_SECOND
        starts = (self.frames.times[self.voiced | with_pauses] * rate).astype(int) - hop // 2
        return samples.take((starts[:, None] + np.arange(hop)).ravel(), mode="clip"), rate

    @cached_property
    def content(self) -> Vector:
        return self.softened[self.voiced].mean(axis=0)

    @cached_property
    def line(self) -> Vector:
        """(F,): the mean spectrum of its speech. Takes of one phrase differ in it mostly by their lines."""
        spectrum = self.frames.spectrum[self.frames.speech].mean(axis=0)
        return spectrum - spectrum.mean()
