"""A string of words: its joined world HMM, and a recording cut into one take a word."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from picasso.audio import RATE, Recording
from picasso.audio.recording import Samples
from picasso.hmm import NoPathError
from picasso.hmm.recursions import best_within
from picasso.lazy import cached_property
from picasso.world.extractor import Extractor
from picasso.world.password import Spelling
from picasso.world.phrase import Phrase
from picasso.world.settings import Cutting
from picasso.world.take import Take
from picasso.world.units import GARBAGE, phrase_graph

# Words a second.
_FASTEST = 10


def spelling_of(extractor: Extractor, phrase: Phrase) -> Spelling:
    """The units of a phrase that has no alternatives."""
    return extractor.transcriber(phrase.transcriber).units.spell(phrase.origins[GARBAGE + 1 :])


def check_length(answer: "Answer", words: int) -> None:
    """Raise `NoPathError` for a text that nobody could say in the time, before any work grows with it."""
    if words > 1 + _FASTEST * answer.recording.seconds:
        raise NoPathError.of(answer.take.frames.speech)


class Piece(NamedTuple):
    """One word of a string. Times are in seconds from the start of the string."""

    take: Take
    start: float
    end: float
    offset: float  # where `take` begins
    heard: float  # how many of its frames are speech, however quiet beside its loudest word


class Answer:
    """A recording of one or more words. Each piece of it is heard once, for all clients and prompts."""

    def __init__(self, extractor: Extractor, recording: Recording) -> None:
        self.recording, self.take = recording, Take.of(extractor, recording)
        self._pieces = {(0, len(recording.samples)): self.take}

    @cached_property
    def whole(self) -> Take:
        """The take in which words are sought: levelled, if a loud word hides quiet ones from the detector."""
        extractor, settings = self.take.extractor, self.take.extractor.settings.cutting
        levelled = Take.of(
            extractor, Recording(_level(self.recording.samples, settings), self.recording.name)
        )
        return levelled if levelled.speech_seconds > settings.hidden * self.take.speech_seconds else self.take

    def piece(self, start: int, end: int) -> Take:
        """These samples as if said alone: with a level, a mean and a voice vector of their own."""
        if (start, end) not in self._pieces:
            self._pieces[start, end] = Take.of(self.take.extractor, self.recording.part(start, end))
        return self._pieces[start, end]


@dataclass(frozen=True, eq=False)
class Joined:
    """The world HMMs of several words in a row, with optional pauses and garbage between them."""

    phrase: Phrase
    firsts: tuple[int, ...]  # each word's first mixture

    @classmethod
    def of(cls, extractor: Extractor, transcriber: str, slots: Sequence[Sequence[Spelling]]) -> "Joined":
        """Each slot holds the spellings that one word may have."""
        lengths, weights = extractor.transcriber(transcriber).units.lengths, extractor.settings.decoding
        sizes = [sum(lengths[list(spelling)].sum() for spelling in slot) for slot in slots]
        # Between words, as at the ends, there may be garbage: a breath, or a voice in the background.
        graph = phrase_graph(
            [each for slot in slots for each in ([(GARBAGE,), ()], slot)][1:], weights, pauses_within=True
        )
        costly = {link: weights.garbage_weight for link in graph.links if graph.units[link[1]] == GARBAGE}
        phrase = Phrase.join(extractor, transcriber, replace(graph, links=graph.links | costly))
        return cls(phrase, tuple((GARBAGE + 1 + np.cumsum([0, *sizes[:-1]])).tolist()))

    def spans(self, take: Take) -> NDArray[np.intp]:
        """(words, 2): each word's first and last frame. Raises `NoPathError`."""
        words = self.words_on(take)
        return np.array([np.flatnonzero(words == word)[[0, -1]] for word in range(len(self.firsts))])

    def words_on(self, take: Take) -> NDArray[np.intp]:
        """(T,): each frame's word on the best path, and -1 in pause and garbage. Raises `NoPathError`."""
        return np.searchsorted(self.firsts, self.phrase.mixtures_on(self.phrase.decode(take)), "right") - 1

    def fit_near(self, take: Take, words: NDArray[np.intp], reach: int) -> float:
        """The log likelihood of the best path that stays within `reach` words of each frame's in `words`."""
        topology = self.phrase.topology
        emitters, *graph = topology.graph
        starts = np.append(np.searchsorted(np.maximum.accumulate(emitters), self.firsts), len(emitters))
        starts[0] = 0
        bands = starts.take(words[:, None] + np.array([-reach, reach + 1]), mode="clip")
        scores, origins = take.scores(self.phrase.transcriber), self.phrase.origins.take(emitters)
        return best_within(scores, origins, *graph, topology.log_moves, bands)

    def cut(self, answer: Answer) -> list[Piece]:
        """One piece a word. Together they are the whole recording, so no other speech goes unheard.

        Raises `NoPathError`.
        """
        frames, settings = answer.whole.frames, answer.take.extractor.settings.cutting
        slack, quiet = settings.slack, settings.quiet_reach
        spans = self.spans(answer.whole)
        energy = np.log(answer.whole.energy)
        level = np.convolve(np.pad(energy, quiet, "edge"), np.ones(2 * quiet + 1), "valid")
        cuts = [0]
        for (first, last), (following, end) in pairwise(spans):
            low, high = max(last - slack, (first + last + 1) // 2), min(following + slack, end)
            cuts.append(max(cuts[-1], round(frames.times[low + level[low : high + 1].argmin()] * RATE)))
        cuts.append(len(answer.recording.samples))
        times = np.round(frames.times.astype(float)[spans] + np.array([-0.005, 0.005]), 3).tolist()
        owners = np.searchsorted(cuts[1:-1], frames.times * RATE)
        speech = np.bincount(owners, frames.speech * (1 - answer.whole.pause), len(spans)).tolist()
        return [
            Piece(answer.piece(start, end), said[0], said[1], start / RATE, heard)
            for (start, end), said, heard in zip(pairwise(cuts), times, speech, strict=True)
        ]


def _level(samples: Samples, settings: Cutting) -> Samples:
    """Raise each quarter second's peak to one level."""
    block, reach = RATE // 100, 12
    power = (
        np.square(np.pad(samples, (0, block - len(samples) % block))).reshape(-1, block).mean(axis=1) + 1e-12
    )
    peaks = sliding_window_view(np.pad(power, reach), 2 * reach + 1).max(axis=1)
    noise = np.percentile(power[power >= min(1e-10, power.max())], 10)
    floor = max(power.max() * 10 ** (-settings.gain_db / 10), noise * 10 ** (settings.headroom_db / 10))
    gains = np.interp(
        np.arange(len(samples)) / block - 0.5, np.arange(len(power)), np.maximum(peaks, floor) ** -0.5
    )
    return (0.1 * gains * samples).astype(np.float32)
