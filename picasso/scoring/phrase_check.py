"""Whether the right words were said. The client/world ratio cannot tell: on wrong words both fit badly."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.hmm import NoPathError, viterbi
from picasso.networks.projection import unit_length
from picasso.numerics.kernel import kernel
from picasso.numerics.matrix import Matrix
from picasso.world import GARBAGE, PAUSE, Take


class Match(NamedTuple):
    """How a take's sounds match the client's own, along the path that they themselves suggest."""

    similarity: float  # as a mean over the states, so none can be hurried past
    coverage: float  # the same as a mean over the loud frames, so no sound can be passed over
    unexplained: float  # the share of the loud speech that is no part of the phrase
    pace: float  # |log| of the phrase's length over its usual length
    rhythm: float  # the overlap between the states' shares of the time and their usual shares
    similarities: NDArray  # (M - 2,) each state's mean; 0 if the path never visits it
    along: NDArray  # (T,) each frame's to its state; 0 outside the phrase
    spoken: NDArray  # (T,) whether it is inside
    frames: NDArray  # (M - 2,) in each state


class PhraseCheck:
    """Holds a take against the sounds that the client made in each state, which need no units to fit."""

    def __init__(self, model: ClientModel) -> None:
        self._phrase, template = model.phrase, model.template
        sounds = template.means["sounds"].astype(np.float32)
        self._sounds = Matrix(unit_length(sounds).T)
        occupancy = template.occupancy[GARBAGE + 1 :]
        # A state whose sound varied between takes, as a breath does, has a short mean, and counts for little.
        steadiness = np.square(sounds[GARBAGE + 1 :]).sum(axis=1)
        self._steadiness = steadiness
        self.weights = np.sqrt(occupancy) * steadiness + 1e-3
        self._usual_frames, self._shares = model.usual_frames, occupancy / occupancy.sum()
        self._nodes = np.zeros(len(occupancy), np.int32)
        emitters = self._phrase.topology.emitters
        self._nodes[emitters[emitters > GARBAGE] - GARBAGE - 1] = self._phrase.nodes[emitters > GARBAGE]

    def find(self, take: Take) -> tuple[int, int, float]:
        """The phrase's first and last frame among other speech, and its mean similarity there."""
        settings = take.extractor.settings
        scores = settings.measuring.sharpness * (take.sounds @ self._sounds)
        scores[:, PAUSE] = settings.measuring.sharpness * np.sqrt(take.pause) - 1
        scores[:, GARBAGE] = np.maximum(
            scores[:, PAUSE], settings.measuring.sharpness * settings.spotting.filler
        )
        mixtures = self._phrase.mixtures_on(viterbi(self._phrase.topology, scores))
        if not len(spoken := np.flatnonzero(mixtures > GARBAGE)):
            raise NoPathError.of(mixtures)
        similarity = float(scores[spoken, mixtures[spoken]].mean()) / settings.measuring.sharpness
        return int(spoken[0]), int(spoken[-1]), similarity

    def worst_word(self, match: Match, frames: float) -> float:
        """The similarity of the worst run of states that usually lasts so many `frames`."""
        weights = self.weights * (match.similarities != 0)
        return lowest_mean(match.similarities, weights, self._shares * self._usual_frames, frames)

    def worst_pace(self, mixtures: NDArray, frames: float, slowest: float) -> float:
        """For a path's `mixtures` (T,), over runs of states that usually last so many `frames`."""
        spoken = np.bincount(mixtures, minlength=len(self._phrase.origins))[GARBAGE + 1 :]
        usual = (self._shares * self._usual_frames + 1e-3) * self._passed(spoken)
        paces = np.minimum(spoken / (usual + 1e-9), slowest)
        return math.log(lowest_mean(paces, usual * (self._steadiness + 1e-3), usual, frames) + 0.1)

    def _passed(self, spoken: NDArray) -> NDArray[np.bool_]:
        """Of a graph's alternatives, only the states of units that a path goes through count."""
        return (np.bincount(self._nodes, spoken) > 0)[self._nodes]

    def __call__(self, take: Take) -> Match:
        phrase, settings = self._phrase, take.extractor.settings.measuring
        similarities = take.sounds @ self._sounds
        scores = settings.sharpness * similarities
        scores[:, PAUSE], scores[:, GARBAGE] = settings.sharpness * np.sqrt(take.pause) - 1, 1
        mixtures = phrase.mixtures_on(viterbi(phrase.topology, scores))
        spoken = np.bincount(mixtures, minlength=len(phrase.origins))[GARBAGE + 1 :]
        *fit, means = _summarise(similarities, mixtures, self.weights, take.loud_speech, settings.quiet_share)
        passed = self._shares @ self._passed(spoken)
        along = (inside := mixtures > GARBAGE) * similarities[np.arange(len(mixtures)), mixtures]
        frames = max(int(spoken.sum()), 1)
        rhythm = np.sqrt(self._shares * spoken).sum() / math.sqrt(frames * (passed + 1e-9))
        pace = abs(math.log(frames / self._usual_frames))
        return Match._make((*fit, pace, rhythm, means, along, inside, spoken))


@kernel
def _summarise(
    similarities: NDArray, mixtures: NDArray, weights: NDArray, speech: NDArray, quiet: float
) -> tuple[float, float, float, NDArray]:
    """`similarity` to `unexplained`, and `similarities`, along the path's `mixtures` (T,)."""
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
    gain, mass = 0.0, 0.0
    for m in range(len(weights)):
        if frames[m]:
            sums[m] /= frames[m]
            gain, mass = gain + weights[m] * sums[m], mass + weights[m]
    return gain / mass, covered / (heard + quiet * spoken), unexplained / (heard + 1), sums


@kernel
def lowest_mean(values: NDArray, weights: NDArray, lengths: NDArray, span: float) -> float:
    """The lowest weighted mean of `values` over any run whose `lengths` reach `span`, or over all of them."""
    lowest, end, length, total, mass = np.inf, 0, 0.0, 0.0, 0.0
    for start in range(len(values)):
        while end < len(values) and length < span:
            length, total, mass = (
                length + lengths[end],
                total + weights[end] * values[end],
                mass + weights[end],
            )
            end += 1
        if start and length < span:
            break
        if mass > 1e-6:
            lowest = min(lowest, total / mass)
        length, total, mass = (
            length - lengths[start],
            total - weights[start] * values[start],
            mass - weights[start],
        )
    return lowest
