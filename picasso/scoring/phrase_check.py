"""Whether the right words were said. The client/world ratio cannot tell: on wrong words both fit badly."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.hmm import viterbi
from picasso.numerics.kernel import kernel
from picasso.numerics.matrix import Matrix
from picasso.world import GARBAGE, PAUSE, Take
from picasso.world.projection import unit_length

# On the template's path a frame scores this many nats for a similarity of 1.
_SHARPNESS = 6.0
# The states of a short word.
_WORD = 11
# What a quiet frame of the phrase counts for in `coverage`, where a loud one counts about 1.
_QUIET = 0.05


class PhraseScores(NamedTuple):
    misfit: float  # how much better any units fit than the phrase's, for each frame, on a log scale
    similarity: float  # to the client's own sounds, as a mean over the states, so none can be hurried past
    weakest: float  # the same for the worst stretch: one wrong word in several
    coverage: float  # the same as a mean over the loud frames, so no sound can be passed over
    unexplained: float  # the share of the loud speech that is no part of the phrase
    pace: float  # |log| of the phrase's length over its usual length
    rhythm: float  # the overlap between the states' shares of the time and their usual shares


class PhraseCheck:
    """Holds a take against the sounds that the client made in each state, which need no units to fit."""

    def __init__(self, model: ClientModel) -> None:
        self._phrase, template = model.phrase, model.template
        self._sounds = Matrix(unit_length(template.sounds).T)
        occupancy = template.occupancy[GARBAGE + 1 :]
        # A state whose sound varied between takes, as a breath does, has a short mean, and counts for little.
        steadiness = np.square(template.sounds[GARBAGE + 1 :]).sum(axis=1)
        self._weights = np.sqrt(occupancy) * steadiness + 1e-3
        self._usual_frames, self._shares = model.usual_frames, occupancy / occupancy.sum()
        self._nodes = np.zeros(len(occupancy), np.int32)
        emitters = self._phrase.topology.emitters
        self._nodes[emitters[emitters > GARBAGE] - GARBAGE - 1] = self._phrase.nodes[emitters > GARBAGE]

    def __call__(self, take: Take, log_likelihood: float, frames: int) -> PhraseScores:
        """From the world's path: its `log_likelihood`, and the `frames` that it spends in the phrase."""
        phrase = self._phrase
        lost = take.free_path(phrase.transcriber).log_likelihood - log_likelihood
        misfit = math.log1p(max(lost, 0) / frames)

        similarities = take.sounds @ self._sounds
        scores = _SHARPNESS * similarities
        scores[:, PAUSE], scores[:, GARBAGE] = _SHARPNESS * np.sqrt(take.pause) - 1, 1
        mixtures = phrase.mixtures_on(viterbi(phrase.topology, scores))
        *fit, spoken, rhythm = _summarise(
            similarities, mixtures, self._weights, self._shares, take.loud_speech
        )
        rhythm /= math.sqrt(_share_passed(mixtures, self._nodes, self._shares) + 1e-9)
        pace = abs(math.log(max(spoken, 1) / self._usual_frames))
        return PhraseScores._make((misfit, *fit, pace, rhythm))


@kernel
def _summarise(
    similarities: NDArray, mixtures: NDArray, weights: NDArray, shares: NDArray, speech: NDArray
) -> tuple[float, float, float, float, int, float]:
    """`similarity` to `unexplained`, the phrase's frames, and `rhythm`, along the path's `mixtures` (T,)."""
    sums, frames = np.empty(len(weights)), np.empty(len(weights))
    sums[:], frames[:] = 0, 0
    heard, covered, unexplained, spoken = 0.0, 0.0, 0.0, 0
    for t in range(len(mixtures)):
        heard += speech[t]
        if mixtures[t] > GARBAGE:
            sums[mixtures[t] - GARBAGE - 1] += similarities[t, mixtures[t]]
            frames[mixtures[t] - GARBAGE - 1] += 1
            covered += (speech[t] + _QUIET) * similarities[t, mixtures[t]]
            spoken += 1
        else:
            unexplained += speech[t]
    # Running totals, over the states that the path visits, of weight times mean similarity, and of weight.
    gain, mass, visited = np.empty(len(weights) + 1), np.empty(len(weights) + 1), 0
    gain[0] = mass[0] = rhythm = 0.0
    for m in range(len(weights)):
        if frames[m]:
            gain[visited + 1] = gain[visited] + weights[m] * sums[m] / frames[m]
            mass[visited + 1] = mass[visited] + weights[m]
            rhythm += math.sqrt(shares[m] * frames[m] / spoken)
            visited += 1
    span, weakest = min(_WORD, visited), np.inf
    for end in range(span, visited + 1):
        weakest = min(weakest, (gain[end] - gain[end - span]) / (mass[end] - mass[end - span]))
    coverage = covered / (heard + _QUIET * spoken)
    return gain[visited] / mass[visited], weakest, coverage, unexplained / (heard + 1), spoken, rhythm


@kernel
def _share_passed(mixtures: NDArray, nodes: NDArray, shares: NDArray) -> float:
    """The usual share of the time in the units that the path goes through: 1, unless it had alternatives."""
    passed, total = np.empty(len(nodes), np.bool_), 0.0
    passed[:] = False
    for t in range(len(mixtures)):
        if mixtures[t] > GARBAGE:
            passed[mixtures[t] - GARBAGE - 1] = True
    start, entered = 0, False
    for m in range(len(nodes)):
        entered |= passed[m]
        if m + 1 == len(nodes) or nodes[m + 1] != nodes[m]:
            for state in range(start, m + 1 if entered else start):
                total += shares[state]
            start, entered = m + 1, False
    return total
