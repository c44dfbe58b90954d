"""The ratios of the voice and of the words, and the one ratio that follows from both."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.numerics.logistic import Floats
from picasso.scoring.regression import Regression, Table
from picasso.settings import Bounded, within


class Llr(NamedTuple):
    """Natural-log likelihood ratios, each (N,)."""

    total: Floats  # the client saying the right words, against everything else
    speaker: Floats  # against another voice saying them
    phrase: Floats  # against the client saying something else


@dataclass(frozen=True, eq=False)
class Fusion:
    speaker: Regression
    phrase: Regression
    # The shares, among those who are not the client saying the right words, of another voice saying them,
    # of the client saying something else, and of both. The first is the attack that matters.
    rivals: tuple[float, float, float] = (0.6, 0.2, 0.2)

    def __post_init__(self) -> None:
        if min(self.rivals) <= 0 or not math.isclose(sum(self.rivals), 1):
            raise SettingError("the rivals' shares must be above 0, and add up to 1")

    @property
    def reads(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.phrase.reads + self.speaker.reads))

    def __call__(self, evidence: Table) -> Llr:
        speaker, phrase = self.speaker(evidence), self.phrase(evidence)
        return Llr(self.total(speaker, phrase), speaker, phrase)

    def total(self, speaker: Floats, phrase: Floats) -> Floats:
        """A soft minimum: neither the right voice nor the right words can make up for the other."""
        voice, words, both = map(math.log, self.rivals)
        return -np.logaddexp(np.logaddexp(voice - speaker, words - phrase), both - speaker - phrase)


@dataclass(frozen=True, eq=False)
class PromptFusion(Bounded):
    """Weighs each word of an answer, and then the whole.

    Unfitted, it trusts a string's voice no more than one word's, and leaves each word's own ratio as it is.
    """

    word: Regression = field(default_factory=lambda: Regression.trusting("phrase"))
    answer: Fusion = field(
        default_factory=lambda: Fusion(Regression.trusting("speaker"), Regression.trusting("every_word"))
    )
    # In a wrong answer each word is wrong with this probability. A replay gets 9 in 10 wrong, but an
    # attacker with many recordings plays the nearest.
    wrong: float = within(0.3, 0.001, 0.999)

    def __call__(self, words: Mapping[str, Floats]) -> Llr:
        """For one answer, from `PromptScorer.measure`."""
        return self.answer(self.summarise(words))

    def words(self, words: Mapping[str, Floats]) -> Floats:
        """(n,): each word against another in its place."""
        return np.where(words["possible"], self.word(words), words["phrase"])

    def summarise(self, words: Mapping[str, Floats]) -> dict[str, float]:
        """The evidence of a whole answer."""
        means = {name: float(values.mean()) for name, values in words.items()}
        # An added word lies in one piece, or two, and must not be outweighed by how well the others fit.
        most = {f"most_{name}": float(values.max()) for name, values in words.items()}
        ratios = self.words(words)
        return means | most | {"words": len(ratios), "every_word": against_other_strings(ratios, self.wrong)}


def against_other_strings(words: NDArray, wrong: float) -> float:
    """The ratio of "every word is right" to "at least one is wrong", from each word's own ratio l.

    With odds q that a word is wrong, it is ((1 + q)^n − 1) / (Π(1 + q·exp(−l)) − 1).
    """
    odds = wrong / (1 - wrong)
    every, heard = len(words) * math.log1p(odds), np.logaddexp(0, np.log(odds) - np.minimum(words, 40)).sum()
    return float(every + np.log(-np.expm1(-every)) - heard - np.log(-np.expm1(-heard)))
