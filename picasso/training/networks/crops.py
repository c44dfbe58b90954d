"""The crops that the voice networks learn from: whose they are, and how often each is drawn."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from picasso.training.networks.examples import Examples, Talker

# A voice with much speech is drawn more often, but less than in proportion. The same goes for a corpus.
_VOICE_POWER, CORPUS_POWER = 0.6, 0.6


class Crops:
    """C crops of V voices. A speaker of several corpora has one voice at each speed."""

    def __init__(self, examples: Examples, voices: Sequence[Talker]) -> None:
        self.examples, (passages, firsts, self.lengths) = examples, examples.crops.T
        self._rows = np.flatnonzero(examples.voiced)
        bounds = np.searchsorted(self._rows, examples.starts)
        self._starts, self._sizes, self._firsts = bounds[passages], np.diff(bounds)[passages], firsts
        owners = examples.passages[passages, 0]
        numbers: dict[tuple, int] = {}
        names = [(voice.speaker or number, voice.speed) for number, voice in enumerate(voices)]
        people = np.array([numbers.setdefault(name, len(numbers)) for name in names])
        self.voices = np.unique(people[owners], return_inverse=True)[1]  # (C,)
        self.corpora = np.array([voice.corpus for voice in voices])[owners]  # (C,)
        chances = np.bincount(owners)[owners] ** (_VOICE_POWER - 1)
        chances *= np.bincount(self.corpora, chances)[self.corpora] ** (CORPUS_POWER - 1)
        self.chances = chances / chances.sum()

    def batches(self, steps: int, frames: int, rng: np.random.Generator) -> list[NDArray[np.intp]]:
        """For each step, crops of one length that have about so many `frames` in all."""
        lengths, groups = np.unique(self.lengths, return_inverse=True)
        shares = np.bincount(groups, self.chances) * lengths
        drawn = rng.choice(len(lengths), steps, p=shares / shares.sum())
        batches: dict[int, NDArray[np.intp]] = {}
        for group, length in enumerate(lengths):
            members, own = np.flatnonzero(groups == group), np.flatnonzero(drawn == group)
            chances = self.chances[members] / self.chances[members].sum()
            rows = rng.choice(members, (len(own), max(frames // length, 2)), p=chances)
            batches |= dict(zip(own, rows, strict=True))
        return [batches[step] for step in range(steps)]

    def inputs(self, chosen: NDArray[np.intp], called: NDArray[np.bool_]) -> NDArray[np.float16]:
        """(B, T, F + 2): crops of one length, of which the `called` ones are heard over a call."""
        places = (self._firsts[chosen, None] + np.arange(self.lengths[chosen[0]])) % self._sizes[chosen, None]
        return self.examples.inputs[
            self._rows[self._starts[chosen, None] + places], called[:, None].astype(int)
        ]
