"""Whether the right words were said. The client/world ratio cannot tell: on wrong words both fit badly."""

import math
from typing import NamedTuple

import numpy as np

from picasso.client import ClientModel
from picasso.hmm import Path, viterbi
from picasso.world import GARBAGE, PAUSE, Take
from picasso.world.projection import unit_length

# On the template's path a frame scores this many nats for a similarity of 1.
_SHARPNESS = 6.0
# The states of a short word.
_WORD = 11
# In nepers from the level of speech: a frame counts as unexplained speech not at all, and in full.
_FAINT, _LOUD = -6.0, -2.0


class PhraseScores(NamedTuple):
    misfit: float  # how much better any units fit than the phrase's, for each frame, on a log scale
    similarity: float  # to the client's own sounds, as a mean over the states, so none can be hurried past
    weakest: float  # the same for the worst stretch: one wrong word in several
    unexplained: float  # the share of the loud speech that is no part of the phrase
    pace: float  # |log| of the phrase's length over its usual length


class PhraseCheck:
    """Holds a take against the sounds that the client made in each state, which need no units to fit."""

    def __init__(self, model: ClientModel) -> None:
        self._phrase, template = model.phrase, model.template
        self._sounds = unit_length(template.sounds)
        occupancy = template.occupancy[GARBAGE + 1 :]
        # A state whose sound varied between takes, as a breath does, has a short mean, and counts for little.
        steadiness = np.square(template.sounds[GARBAGE + 1 :]).sum(axis=1)
        self._weights = np.sqrt(occupancy) * steadiness + 1e-3
        self._usual_frames = float(occupancy.sum()) / model.takes

    def __call__(self, take: Take, path: Path) -> PhraseScores:
        """`path` is the world's."""
        phrase = self._phrase
        lost = take.free_path(phrase.transcriber).log_likelihood - path.log_likelihood
        misfit = math.log1p(max(lost, 0) / np.count_nonzero(phrase.mixtures_on(path) > GARBAGE))

        similarities = take.sounds @ self._sounds.T
        scores = _SHARPNESS * similarities
        scores[:, PAUSE], scores[:, GARBAGE] = _SHARPNESS * np.sqrt(take.pause) - 1, 1
        mixtures, count = phrase.mixtures_on(viterbi(phrase.topology, scores)), len(self._sounds)
        frames = np.bincount(mixtures, minlength=count)[GARBAGE + 1 :]
        sums = np.bincount(mixtures, similarities[np.arange(len(mixtures)), mixtures], count)[GARBAGE + 1 :]
        visited = frames > 0
        weights = self._weights[visited]
        weighted, window = weights * sums[visited] / frames[visited], np.ones(min(_WORD, len(weights)))
        stretches = np.convolve(weighted, window, "valid") / np.convolve(weights, window, "valid")

        loudness = np.interp(np.log(np.exp(take.frames.spectrum).sum(axis=1)), (_FAINT, _LOUD), (0, 1))
        speech = loudness * take.frames.speech * (1 - take.pause)
        return PhraseScores(
            misfit,
            float(weighted.sum() / weights.sum()),
            float(stretches.min()),
            float(speech[mixtures <= GARBAGE].sum() / (speech.sum() + 1)),
            abs(math.log(frames.sum() / self._usual_frames)),
        )
