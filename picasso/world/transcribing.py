"""What the transcribers make of some frames."""

import numpy as np
from numpy.typing import NDArray

from picasso.features import Frames
from picasso.hmm import Path, viterbi
from picasso.lazy import cached_property
from picasso.networks.projection import compared_in
from picasso.world.extractor import Extractor
from picasso.world.units import GARBAGE


class Transcribing:
    """The part of a `Take` that says what is said."""

    def __init__(self, extractor: Extractor, frames: Frames) -> None:
        self.extractor, self.frames = extractor, frames
        self._scores: dict[str, tuple[NDArray[np.float32], NDArray[np.float32]]] = {}
        self._free_paths: dict[str, Path] = {}

    def scores(self, transcriber: str) -> NDArray[np.float32]:
        """(T, M): each frame's log score under each state of the transcriber's units."""
        return self._score(transcriber)[0]

    def free_path(self, transcriber: str) -> Path:
        """The best path through any sequence of units."""
        if transcriber not in self._free_paths:
            loop = self.extractor.transcriber(transcriber).loop
            self._free_paths[transcriber] = viterbi(loop, self.scores(transcriber))
        return self._free_paths[transcriber]

    def transcription(self, transcriber: str) -> tuple[int, ...]:
        return self.extractor.transcriber(transcriber).units.spell(self.free_path(transcriber).states)

    @cached_property
    def softened(self) -> NDArray[np.float32]:
        """(T, M): the fourth root of the state posteriors, in which the runners-up count too.

        They describe a sound that no unit stands for, as in another language, by its neighbours.
        """
        return np.exp(np.maximum(self._score(self.extractor.best)[1], -40) / 4)

    @cached_property
    def sounds(self) -> NDArray[np.float32]:
        """(T, P): unit vectors that say what is said in each frame, and little of who says it."""
        return compared_in(self.extractor.sound_space, self.softened)

    @cached_property
    def pause(self) -> NDArray[np.float32]:
        """(T,): the probability that each frame holds no speech."""
        return np.square(np.square(self.softened[:, : GARBAGE + 1])).sum(axis=1)

    def _score(self, transcriber: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        if transcriber not in self._scores:
            self._scores[transcriber] = self.extractor.transcriber(transcriber).scores(self.frames)
        return self._scores[transcriber]
