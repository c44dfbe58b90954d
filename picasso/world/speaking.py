"""What the voice networks make of some frames."""

import numpy as np
from numpy.typing import NDArray

from picasso.audio.recording import RATE, WIDE_RATE, Recording
from picasso.features import FRAMES_PER_SECOND, Frames, widen
from picasso.lazy import cached_property
from picasso.networks.embedder import Embedder
from picasso.networks.projection import compared_in, unit_length
from picasso.networks.speech import network_input
from picasso.world.extractor import Extractor
from picasso.world.transcribing import Transcribing


class Speaking(Transcribing):
    """The part of a `Take` that says who speaks. Each vector is worked out once, for all clients."""

    def __init__(self, extractor: Extractor, frames: Frames, recording: Recording) -> None:
        super().__init__(extractor, frames)
        self._clean = recording  # without its tones

    @cached_property
    def inputs(self) -> NDArray[np.float32]:
        return network_input(self.frames)

    @cached_property
    def voice(self) -> NDArray[np.float32]:
        """(E,): a unit vector that says who speaks. It is empty without voice networks."""
        if not self.extractor.voice_networks:
            return np.zeros(0, np.float32)
        if plda := self.extractor.voice_plda:
            return plda.place(self._described[0], self.content)
        return compared_in(self.extractor.voice_space, self._described[0])

    @cached_property
    def taught(self) -> NDArray[np.float32]:
        """The pupil's unit vector for the voice. It is empty without a pupil."""
        pupil, plda = self.extractor.pupil, self.extractor.taught_plda
        if not pupil:
            return np.zeros(0, np.float32)
        vector = unit_length(pupil.embed(self.inputs[self._voiced]).vector)
        return plda.place(vector, self.content) if plda else vector

    @cached_property
    def content(self) -> NDArray[np.float32]:
        """(M,): how much of each state of the units the voice networks hear."""
        return self.softened[self._voiced].mean(axis=0)

    @cached_property
    def timbre(self) -> NDArray[np.float32]:
        """(T, H): how the voice networks hear each frame. Without a timbre space it is one column of 0."""
        if not (space := self.extractor.timbre_space):
            return np.zeros((len(self.frames), 1), np.float32)
        rows, places = space(self._described[1]), np.cumsum(self._voiced)
        return rows[np.maximum(places - 1, 0) * len(rows) // places[-1]]

    @cached_property
    def line(self) -> NDArray[np.float32]:
        """(F,): the mean spectrum of its speech. Takes of one phrase differ in it mostly by their lines."""
        spectrum = self.frames.spectrum[self.frames.speech].mean(axis=0)
        return spectrum - spectrum.mean()

    @cached_property
    def crowding(self) -> float:
        """The mean cosine between its voice and the nearest of the cohort's. It is 0 without a cohort."""
        return self.extractor.crowding(self.voice)

    @cached_property
    def embedding(self) -> NDArray[np.float32]:
        """The outside network's unit vector for the speech, without its pauses. Without one it is empty."""
        embedder: Embedder | None = self.extractor.embedder
        if embedder is None:
            return np.zeros(0, np.float32)
        samples, rate = self._clean.samples, RATE
        if embedder.rate > RATE and self._clean.wide is not None:
            samples, rate = self._clean.wide, WIDE_RATE
        hop = rate // FRAMES_PER_SECOND
        starts = (self.frames.times[self._voiced] * rate).astype(int) - hop // 2
        spoken = samples.take((starts[:, None] + np.arange(hop)).ravel(), mode="clip")
        return compared_in(self.extractor.embedder_space, embedder.embed(spoken, rate).vector)

    @cached_property
    def _voiced(self) -> NDArray[np.bool_]:
        """(T,): the frames in which a voice is listened for."""
        return widen(self.frames.speech, self.extractor.settings.hearing.voice_margin)

    @cached_property
    def _described(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self.extractor.describe(self.inputs[self._voiced])
