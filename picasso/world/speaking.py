"""What the voice networks make of some frames."""

import numpy as np
from numpy.typing import NDArray

from picasso.audio.recording import RATE, WIDE_RATE, Recording
from picasso.features import FRAMES_PER_SECOND, Frames, widen
from picasso.lazy import cached_property
from picasso.networks.embedder import Embedder
from picasso.networks.projection import Projection, unit_length
from picasso.networks.speech import Embedding, network_input
from picasso.world.extractor import Extractor


class Speaking:
    """The part of a `Take` that says who speaks. Each vector is worked out once, for all clients."""

    def __init__(self, extractor: Extractor, frames: Frames, recording: Recording) -> None:
        self.extractor, self.frames = extractor, frames
        self._clean = recording  # without its tones

    @cached_property
    def inputs(self) -> NDArray[np.float32]:
        return network_input(self.frames)

    @cached_property
    def voice(self) -> NDArray[np.float32]:
        """(E,): a unit vector that says who speaks. It is empty without voice networks."""
        if not self.extractor.voice_networks:
            return np.zeros(0, np.float32)
        return compared_in(self.extractor.voice_space, self._described[0])

    @cached_property
    def timbre(self) -> NDArray[np.float32]:
        """(T, H): how the voice networks hear each frame. Without them it is one column of 0."""
        if not self.extractor.voice_networks:
            return np.zeros((len(self.frames), 1), np.float32)
        return self._by_frame(self._described[1], self.extractor.timbre_space)

    @cached_property
    def taught(self) -> NDArray[np.float32]:
        """The pupil's unit vector for the voice. It is empty without a pupil."""
        return unit_length(self._by_pupil.vector)

    @cached_property
    def taught_timbre(self) -> NDArray[np.float32]:
        """(T, H): how the pupil hears each frame. Without a pupil, H is 0."""
        if (rows := self._by_pupil.frames) is None:
            return np.zeros((len(self.frames), 0), np.float32)
        return self._by_frame(rows, self.extractor.taught_timbre_space)

    @cached_property
    def _by_pupil(self) -> Embedding:
        pupil = self.extractor.pupil
        return pupil.embed(self.inputs[self._voiced]) if pupil else Embedding(np.zeros(0, np.float32))

    @cached_property
    def line(self) -> NDArray[np.float32]:
        """(F,): the mean spectrum of its speech. Takes of one phrase differ in it mostly by their lines."""
        spectrum = self.frames.spectrum[self.frames.speech].mean(axis=0)
        return spectrum - spectrum.mean()

    @cached_property
    def crowding(self) -> float:
        """The mean cosine between its voice and the nearest of the cohort's. It is 0 without a cohort."""
        return self.extractor.crowding(self.voice)

    def _by_frame(self, rows: NDArray[np.float32], space: Projection | None) -> NDArray[np.float32]:
        """A voice network's `rows`, with one for each frame."""
        places = np.cumsum(self._voiced)
        return (space(rows) if space else rows)[np.maximum(places - 1, 0) * len(rows) // places[-1]]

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


def compared_in(space: Projection | None, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return unit_length(space(vectors) if space else vectors)
