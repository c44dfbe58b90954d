"""Whether the right words were said. The client/world ratio cannot tell: on wrong words both fit badly."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.hmm import viterbi
from picasso.networks.projection import unit_length
from picasso.numerics.kernel import kernel
from picasso.numerics.matrix import Matrix
from picasso.world import GARBAGE, PAUSE, Take


class Match(NamedTuple):
    """How a take's sounds match the client's own, along the path that they themselves suggest."""

    similarity: float  # as a mean over the states, so none can be hurried past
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

    def __call__(self, take: Take) -> Match:
        phrase, settings = self._phrase, take.extractor.settings.measuring
        similarities = take.sounds @ self._sounds
        scores = settings.sharpness * similarities
        scores[:, PAUSE], scores[:, GARBAGE] = settings.sharpness * np.sqrt(take.pause) - 1, 1
        mixtures = phrase.mixtures_on(viterbi(phrase.topology, scores))
        spoken = np.bincount(mixtures, minlength=len(phrase.origins))[GARBAGE + 1 :]
        fit = _summarise(
            similarities,
            mixtures,
            self._weights,
            take.loud_speech,
            settings.word_states,
            settings.quiet_share,
        )
        # Of a graph's alternatives, only the units that the path goes through count.
        passed = self._shares @ (np.bincount(self._nodes, spoken) > 0)[self._nodes]
        frames = max(int(spoken.sum()), 1)
        rhythm = np.sqrt(self._shares * spoken).sum() / math.sqrt(frames * (passed + 1e-9))
        return Match._make((*fit, abs(math.log(frames / self._usual_frames)), rhythm))


@kernel
def _summarise(
    similarities: NDArray, mixtures: NDArray, weights: NDArray, speech: NDArray, word: int, quiet: float
) -> tuple[float, float, float, float]:
    """`similarity` to `unexplained`, along the path's `mixtures` (T,)."""
    sums, frames = np.empty(len(weights)), np.empty(len(weights))
    sums[:], frames[:] = 0, 0
    heard, covered, unexplained, spoken = 0.0, 0.0, 0.0, 0
    for t in range(len(mixtures)):
        heard += speech[t]
        if mixtures[t] > GARBAGE:
            sums[mixtures[t] - GARBAGE - 1] += similarities[t, mixtures[t]]
            frames[mixtures[t] - GARBAGE - 1] += 1
            covered += (speech[t] + quiet) * similarities[t, mixtures[t]]
            spoken += 1
        else:
            unexplained += speech[t]
    # Running totals, over the states that the path visits, of weight times mean similarity, and of weight.
    gain, mass, visited = np.empty(len(weights) + 1), np.empty(len(weights) + 1), 0
    gain[0] = mass[0] = 0.0
    for m in range(len(weights)):
        if frames[m]:
            gain[visited + 1] = gain[visited] + weights[m] * sums[m] / frames[m]
            mass[visited + 1] = mass[visited] + weights[m]
            visited += 1
    span, weakest = min(word, visited), np.inf
    for end in range(span, visited + 1):
        weakest = min(weakest, (gain[end] - gain[end - span]) / (mass[end] - mass[end - span]))
    coverage = covered / (heard + quiet * spoken)
    return gain[visited] / mass[visited], weakest, coverage, unexplained / (heard + 1)
