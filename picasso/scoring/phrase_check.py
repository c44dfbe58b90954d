"""Whether the right words were said. The client/world ratio cannot tell: on wrong words both fit badly."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.hmm import NoPathError, viterbi
from picasso.networks.projection import unit_length
from picasso.numerics.kernel import inlined, kernel
from picasso.numerics.matrix import Matrix
from picasso.world import GARBAGE, PAUSE, Take
from picasso.world.settings import Measuring


class Match(NamedTuple):
    """How a take's sounds match the client's own, along the path that they themselves suggest."""

    similarity: float  # as a mean over the states, so none can be hurried past
    coverage: float  # the same as a mean over the loud frames, so no sound can be passed over
    worst_word: float  # the similarity of the worst run of states that usually lasts as long as a word
    worst_coverage: float  # the coverage of the worst syllable
    unexplained: float  # the share of the loud speech that is no part of the phrase
    pace: float  # |log| of the phrase's length over its usual length
    rhythm: float  # the overlap between the states' shares of the time and their usual shares
    similarities: NDArray  # (M - 2,) each state's mean; 0 if the path never visits it
    along: NDArray  # (T,) each frame's to its state; 0 outside the phrase
    mixtures: NDArray  # (T,) of that path
    frames: NDArray  # (M - 2,) in each state


# The rows of a phrase's table, which has a column for each state of its own.
_WEIGHT, _STEADINESS, _FRAMES, _NODE = range(4)


class PhraseCheck:
    """Holds a take against the sounds that the client made in each state, which need no units to fit."""

    def __init__(self, model: ClientModel) -> None:
        self._phrase, template = model.phrase, model.template
        sounds = template.means["sounds"].astype(np.float32)
        self._sounds = Matrix(unit_length(sounds).T)
        occupancy, emitters = template.occupancy[GARBAGE + 1 :], self._phrase.topology.emitters
        self._table = table = np.zeros((4, len(occupancy)))
        # A state whose sound varied between takes, as a breath does, has a short mean, and counts for little.
        table[_STEADINESS] = np.square(sounds[GARBAGE + 1 :]).sum(axis=1)
        self.weights = table[_WEIGHT] = np.sqrt(occupancy) * table[_STEADINESS] + 1e-3
        table[_FRAMES] = occupancy / occupancy.sum() * model.usual_frames
        table[_NODE, emitters[emitters > GARBAGE] - GARBAGE - 1] = self._phrase.nodes[emitters > GARBAGE]

    def find(self, take: Take) -> tuple[int, int, float]:
        """The phrase's first and last frame among other speech, and its mean similarity there."""
        similarities, mixtures = self._decode(take, among_speech=True)
        if not len(spoken := (mixtures > GARBAGE).nonzero()[0]):
            raise NoPathError.of(mixtures)
        return int(spoken[0]), int(spoken[-1]), similarities[spoken, mixtures[spoken]].sum() / len(spoken)

    def worst_pace(self, mixtures: NDArray, settings: Measuring) -> float:
        """For a path's `mixtures` (T,): the log share of its usual time for the most hurried syllable."""
        return _worst_pace(mixtures, self._table, float(settings.syllable_frames), float(settings.slowest))

    def __call__(self, take: Take) -> Match:
        settings = take.extractor.settings.measuring
        spans = float(settings.quiet_share), float(settings.word_frames), float(settings.syllable_frames)
        return Match._make(_summarise(*self._decode(take), self._table, take.loud_speech, *spans))

    def _decode(self, take: Take, *, among_speech: bool = False) -> tuple[NDArray, NDArray]:
        """Each frame's similarity to each mixture (T, M), and the mixtures (T,) of the best path."""
        similarities = take.sounds @ self._sounds
        scores = np.float32(take.extractor.settings.measuring.sharpness) * similarities
        scores[:, : GARBAGE + 1] = _fillers(take)[int(among_speech)]
        return similarities, self._phrase.mixtures_on(viterbi(self._phrase.topology, scores))


def _fillers(take: Take) -> NDArray[np.float32]:
    """(2, T, 2): the scores of pause and garbage, first as they are and then where garbage is any speech."""
    if _fillers not in take.derived:
        settings, scores = take.extractor.settings, np.ones((2, len(take.frames), 2), np.float32)
        scores[..., PAUSE] = pause = settings.measuring.sharpness * np.sqrt(take.pause) - 1
        scores[1, :, GARBAGE] = np.maximum(pause, settings.measuring.sharpness * settings.spotting.filler)
        take.derived[_fillers] = scores
    return take.derived[_fillers]


@kernel
def _summarise(
    similarities: NDArray,
    mixtures: NDArray,
    table: NDArray,
    speech: NDArray,
    quiet: float,
    word: float,
    syllable: float,
) -> tuple:
    """The fields of a `Match`, along the path's `mixtures` (T,)."""
    frames, passed = _visits(mixtures, table)
    means, weights = np.empty(len(frames)), np.empty(len(frames))
    along, loud = np.empty(len(mixtures)), np.empty(len(mixtures))
    means[:] = 0
    heard, covered, unexplained, spoken = 0.0, 0.0, 0.0, 0
    for t in range(len(mixtures)):
        heard, along[t], loud[t] = heard + speech[t], 0, speech[t]
        if mixtures[t] > GARBAGE:
            m = mixtures[t] - GARBAGE - 1
            along[t], loud[t], spoken = similarities[t, mixtures[t]], speech[t] + quiet, spoken + 1
            means[m] += along[t] / frames[m]
            covered += loud[t] * along[t]
        else:
            unexplained += speech[t]
    gain, mass, overlap, usual, usual_passed = 0.0, 0.0, 0.0, 0.0, 0.0
    for m in range(len(frames)):
        weights[m] = table[_WEIGHT, m] if frames[m] else 0.0
        gain, mass = gain + weights[m] * means[m], mass + weights[m]
        overlap += math.sqrt(table[_FRAMES, m] * frames[m])
        usual, usual_passed = usual + table[_FRAMES, m], usual_passed + passed[m] * table[_FRAMES, m]
    length = spoken if spoken else 1
    return (
        gain / mass,
        covered / (heard + quiet * spoken),
        lowest_mean(means, weights, table[_FRAMES], word),
        lowest_mean(along, loud, loud, syllable),
        unexplained / (heard + 1),
        abs(math.log(length / usual)),
        overlap / math.sqrt(length * (usual_passed + 1e-9 * usual)),
        means,
        along,
        mixtures,
        frames,
    )


@kernel
def _worst_pace(mixtures: NDArray, table: NDArray, span: float, slowest: float) -> float:
    paces, usual = _visits(mixtures, table)
    weights = np.empty(len(paces))
    for m in range(len(paces)):
        usual[m] *= table[_FRAMES, m] + 1e-3
        pace = paces[m] / (usual[m] + 1e-9)
        paces[m], weights[m] = pace if pace < slowest else slowest, usual[m] * (table[_STEADINESS, m] + 1e-3)
    return math.log(lowest_mean(paces, weights, usual, span) + 0.1)


@inlined
def _visits(mixtures: NDArray, table: NDArray) -> tuple[NDArray, NDArray]:
    """Each state's frames, and 1 if the path goes through its unit, and not through an alternative to it."""
    frames, passed = np.empty(table.shape[1]), np.empty(table.shape[1])
    frames[:], passed[:] = 0, 0
    for mixture in mixtures:
        if mixture > GARBAGE:
            frames[mixture - GARBAGE - 1] += 1
    for m in range(len(frames)):
        for other in range(len(frames) if frames[m] and not passed[m] else 0):
            if table[_NODE, other] == table[_NODE, m]:
                passed[other] = 1
    return frames, passed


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
