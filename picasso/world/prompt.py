"""A string of words: its text, its joined world HMM, and a recording cut into one take a word."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from picasso.audio import RATE, Recording
from picasso.audio.recording import Samples
from picasso.errors import SettingError
from picasso.lazy import cached_property
from picasso.world.phrase import Phrase
from picasso.world.pronunciation import DIGIT_NAMES, split_words
from picasso.world.units import GARBAGE, GARBAGE_WEIGHT, phrase_graph
from picasso.world.world import Take, World

DIGITS = tuple("0123456789")
# It stands for 0, but sounds nothing like "zero", so it is a word of its own.
OH = "oh"
MAX_WORDS = 40
# A cut may fall this many frames inside a word. It goes where this many frames are quietest.
_SLACK, _QUIET = 2, 7
# Words were hidden if levelling finds this many times as much speech.
_HIDDEN = 1.1

_NUMERALS = dict(zip(DIGIT_NAMES, DIGITS, strict=True))
Spelling = tuple[int, ...]


def read_words(text: str) -> tuple[str, ...]:
    """The words of `text`, with digits as numerals.

    >>> read_words("Four 7-oh")
    ('4', '7', 'oh')
    """
    words = tuple(_NUMERALS.get(word, word) for word in split_words(text))
    if len(words) > MAX_WORDS:
        raise SettingError(f"a text of {len(words)} words is too long; give at most {MAX_WORDS}")
    return words


def read_digits(text: str) -> tuple[str, ...]:
    """`read_words`, for a text that must be one or more digits."""
    if not isinstance(text, str):
        raise SettingError(f"{text!r} is no text; give the digits as a string, which keeps a leading 0")
    words = tuple(OH if word == "o" else word for word in read_words(text))
    if strange := [word for word in words if meaning(word) not in DIGITS]:
        raise SettingError(f"{strange[0]!r} is not a digit; write digits as in '4 7 0' or 'four seven oh'")
    if not words:
        raise SettingError("the text has no digits; write them as in '4 7 0' or 'four seven oh'")
    return words


def meaning(word: str) -> str:
    return "0" if word == OH else word


def spelling_of(world: World, phrase: Phrase) -> Spelling:
    """The units of a phrase that has no alternatives."""
    return world.transcriber(phrase.transcriber).units.spell(phrase.origins[GARBAGE + 1 :])


class Piece(NamedTuple):
    """One word of a string. Times are in seconds from the start of the string."""

    take: Take
    start: float
    end: float
    offset: float  # where `take` begins
    heard: float  # how many of its frames are speech, however quiet beside its loudest word


class Answer:
    """A recording of one or more words. Each piece of it is heard once, for all clients and prompts."""

    def __init__(self, world: World, recording: Recording) -> None:
        self.recording, self.take = recording, world.hear(recording)
        self._pieces = {(0, len(recording.samples)): self.take}

    @cached_property
    def whole(self) -> Take:
        """The take in which words are sought: levelled, if a loud word hides quiet ones from the detector."""
        levelled = self.take.world.hear(replace(self.recording, samples=_level(self.recording.samples)))
        return levelled if levelled.speech_seconds > _HIDDEN * self.take.speech_seconds else self.take

    def piece(self, start: int, end: int) -> Take:
        """These samples as if said alone: with a level, a mean and a voice vector of their own."""
        if (start, end) not in self._pieces:
            part = Recording(self.recording.samples[start:end], self.recording.name)
            self._pieces[start, end] = self.take.world.hear(part)
        return self._pieces[start, end]


@dataclass(frozen=True, eq=False)
class Joined:
    """The world HMMs of several words in a row, with optional pauses and garbage between them."""

    phrase: Phrase
    firsts: tuple[int, ...]  # each word's first mixture

    @classmethod
    def of(cls, world: World, transcriber: str, slots: Sequence[Sequence[Spelling]]) -> "Joined":
        """Each slot holds the spellings that one word may have."""
        lengths = world.transcriber(transcriber).units.lengths
        sizes = [sum(lengths[list(spelling)].sum() for spelling in slot) for slot in slots]
        # Between words, as at the ends, there may be garbage: a breath, or a voice in the background.
        graph = phrase_graph(
            [each for slot in slots for each in ([(GARBAGE,), ()], slot)][1:], pauses_within=True
        )
        costly = {link: GARBAGE_WEIGHT for link in graph.links if graph.units[link[1]] == GARBAGE}
        phrase = Phrase.join(world, transcriber, replace(graph, links=graph.links | costly))
        return cls(phrase, tuple((GARBAGE + 1 + np.cumsum([0, *sizes[:-1]])).tolist()))

    def cut(self, answer: Answer) -> list[Piece]:
        """One piece a word. Together they are the whole recording, so no other speech goes unheard.

        Raises `NoPathError`.
        """
        frames = answer.whole.frames
        mixtures = self.phrase.mixtures_on(self.phrase.decode(answer.whole))
        words = np.searchsorted(self.firsts, mixtures, "right") - 1  # -1 in pause and garbage
        spans = [np.flatnonzero(words == word)[[0, -1]] for word in range(len(self.firsts))]
        energy = np.log(np.exp(frames.spectrum).sum(axis=1))
        level = np.convolve(np.pad(energy, _QUIET // 2, "edge"), np.ones(_QUIET), "valid")
        cuts = [0]
        for (first, last), (following, end) in pairwise(spans):
            low, high = max(last - _SLACK, (first + last + 1) // 2), min(following + _SLACK, end)
            cuts.append(max(cuts[-1], round(frames.times[low + level[low : high + 1].argmin()] * RATE)))
        cuts.append(len(answer.recording.samples))
        times = np.round(frames.times.astype(float)[np.array(spans)] + np.array([-0.005, 0.005]), 3).tolist()
        owners = np.searchsorted(cuts[1:-1], frames.times * RATE)
        speech = np.bincount(owners, frames.speech * (1 - answer.whole.pause), len(spans)).tolist()
        return [
            Piece(answer.piece(start, end), said[0], said[1], start / RATE, heard)
            for (start, end), said, heard in zip(pairwise(cuts), times, speech, strict=True)
        ]


def _level(samples: Samples) -> Samples:
    """Raise each quarter second's peak to one level, by at most 35 dB, and keep the noise 15 dB below."""
    block, reach = RATE // 100, 12
    power = (
        np.square(np.pad(samples, (0, block - len(samples) % block))).reshape(-1, block).mean(axis=1) + 1e-12
    )
    peaks = sliding_window_view(np.pad(power, reach), 2 * reach + 1).max(axis=1)
    floor = max(power.max() * 10**-3.5, np.percentile(power[power >= min(1e-10, power.max())], 10) * 10**1.5)
    gains = np.interp(
        np.arange(len(samples)) / block - 0.5, np.arange(len(power)), np.maximum(peaks, floor) ** -0.5
    )
    return (0.1 * gains * samples).astype(np.float32)
