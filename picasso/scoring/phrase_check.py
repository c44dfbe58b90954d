"""Whether the right words were said. The client/world ratio cannot tell: on wrong words both fit badly."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.hmm import Path, viterbi
from picasso.world import GARBAGE, PAUSE, Phrase, Take

# On the template's path a frame scores this many nats for a similarity of 1.
_SHARPNESS = 6.0
# The states of about one syllable.
_SYLLABLE = 6


class PhraseScores(NamedTuple):
    fit: float  # the phrase's units against any units: a log ratio for each frame
    similarity: float  # to the client's own sounds, as a mean over the states, so none can be hurried past
    weakest: float  # the same for the worst syllable: one wrong word in several
    unexplained: float  # the share of the speech that is no part of the phrase


def check_phrase(phrase: Phrase, sounds: NDArray[np.float32], take: Take, path: Path) -> PhraseScores:
    """`sounds` (M, P) are the client's unit vectors for each state, and `path` is the world's."""
    spoken = np.count_nonzero(phrase.mixtures_on(path) > GARBAGE)
    fit = (path.log_likelihood - take.free_path(phrase.transcriber).log_likelihood) / spoken

    similarities = take.sounds @ sounds.T
    scores = _SHARPNESS * similarities
    scores[:, PAUSE], scores[:, GARBAGE] = _SHARPNESS * np.sqrt(take.pause) - 1, 1
    mixtures = phrase.mixtures_on(viterbi(phrase.topology, scores))
    frames = np.bincount(mixtures)[GARBAGE + 1 :]
    sums = np.bincount(mixtures, similarities[np.arange(len(mixtures)), mixtures])[GARBAGE + 1 :]
    by_state = sums[frames > 0] / frames[frames > 0]
    span = min(_SYLLABLE, len(by_state))
    weakest = np.convolve(by_state, np.ones(span), "valid").min() / span
    speech = take.frames.speech * (1 - take.pause)
    unexplained = speech[mixtures <= GARBAGE].sum() / (speech.sum() + 1)
    return PhraseScores(fit, float(by_state.mean()), float(weakest), float(unexplained))
