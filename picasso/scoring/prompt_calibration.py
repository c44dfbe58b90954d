"""The evidence of an answer's words to one calibrated log likelihood ratio."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.errors import SettingError
from picasso.scoring.calibration import against_rivals
from picasso.scoring.prompted import HOPELESS, WordEvidence

# In a wrong answer each word is wrong with this probability. A replay gets 9 in 10 wrong, but an
# attacker with many recordings plays the nearest.
WRONG = 0.3
# The share of wrong answers that hold the right words, and another among them.
ADDED = 0.2

# Evidence, whether it is of a target, and its weight.
Example = tuple[NDArray, bool, float]


class AnswerLlr(NamedTuple):
    """Natural-log likelihood ratios."""

    total: float  # the client saying the prompt, against everything else
    speaker: float  # against another voice saying it
    phrase: float  # against the client saying another string
    words: NDArray[np.float64]  # (n,) each word against another in its place


@dataclass(frozen=True)
class PromptCalibration:
    """Three logistic regressions: on an answer's voice, on each of its words, and on what is added to them.

    Unfitted, it trusts a string's voice no more than one word's, and leaves each word's own ratio as it is.
    """

    speaker: tuple[float, ...] = (1, 0, 0, 0, 0, 0, 0, 0, 0)
    word: tuple[float, ...] = (1, 0, 0, 0)
    # The weights, in a word's ratio, of other speech beside it, and of less speech than it takes.
    unexplained: float = 0.0
    shortfall: float = 0.0
    added: tuple[float, float, float] | None = None

    def __post_init__(self) -> None:
        if (len(self.speaker), len(self.word)) != (
            len(PromptCalibration.speaker),
            len(PromptCalibration.word),
        ):
            raise SettingError("the calibration of prompts needs a weight for each of its terms")

    @classmethod
    def fit(cls, voices: Sequence[Example], words: Sequence[Example], lengths: Sequence[Example]) -> Self:
        """From answers (n, fields) by the client or others, and from right or wrong words (fields,).

        `lengths` are right answers, and answers with a word too many. There may be none.
        """
        speaker = _regress([(_speaker_terms(rows), right, weight) for rows, right, weight in voices])
        unexplained, shortfall, *word = _regress(
            [(_word_terms(row[None])[0], right, weight) for row, right, weight in words]
        )
        added: Any = (
            _regress([(_added_terms(rows), right, w) for rows, right, w in lengths]) if lengths else None
        )
        return cls(speaker, tuple(word), unexplained, shortfall, added)

    def __call__(self, evidence: ArrayLike) -> AnswerLlr:
        """For the n rows of `WordEvidence` of one answer."""
        rows = np.array(evidence, np.float64)
        speaker = float(_speaker_terms(rows) @ self.speaker)
        words = _word_terms(rows) @ (self.unexplained, self.shortfall, *self.word)
        words[WordEvidence(*rows.T).phrase <= HOPELESS] = HOPELESS
        phrase = against_other_strings(words)
        if self.added:
            added = _added_terms(rows) @ self.added
            phrase = -float(np.logaddexp(np.log(1 - ADDED) - phrase, np.log(ADDED) - added))
        return AnswerLlr(against_rivals(speaker, phrase), speaker, phrase, words)


def against_other_strings(words: NDArray) -> float:
    """The ratio of "every word is right" to "at least one is wrong", from each word's own ratio l.

    With odds q that a word is wrong, it is ((1 + q)^n − 1) / (Π(1 + q·exp(−l)) − 1).
    """
    odds = WRONG / (1 - WRONG)
    terms = np.logaddexp(0, np.log(odds) - np.minimum(words, 40)).sum()
    return float(np.log((1 + odds) ** len(words) - 1) - terms - np.log(-np.expm1(-terms)))


def _speaker_terms(rows: NDArray) -> NDArray[np.float64]:
    """Slopes and an offset that depend on the number of words, held within what development trials cover."""
    mean = WordEvidence(*rows.mean(axis=0))
    length, noise = np.log(min(len(rows), 6) / 5), (25 - np.clip(mean.snr_db, 5, 25)) / 10
    scores = np.array([mean.speaker, mean.speaker_lead, mean.voice])
    return np.array([*scores, *scores * length, length, noise, 1])


def _word_terms(rows: NDArray) -> NDArray[np.float64]:
    each = WordEvidence(*rows.T)
    terms = each.unexplained, each.shortfall, each.phrase, each.phrase_lead, each.speaker_lead
    return np.column_stack([*terms, np.ones(len(rows))])


def _added_terms(rows: NDArray) -> NDArray[np.float64]:
    """An added word lies in one piece, or two, and must not be outweighed by how well their words fit."""
    most = WordEvidence(*rows.max(axis=0))
    return np.array([most.unexplained, most.surplus, 1])


def _regress(examples: Sequence[Example]) -> tuple[float, ...]:
    from sklearn.linear_model import LogisticRegression

    terms, right, weights = map(np.array, zip(*examples, strict=True))
    # Both classes weigh the same, so the log odds are a likelihood ratio.
    weights = weights * min(np.bincount(right)) / np.bincount(right, weights)[right.astype(int)]
    mean, deviation = terms[:, :-1].mean(axis=0), terms[:, :-1].std(axis=0) + 1e-6
    fitted = LogisticRegression(C=1.0, max_iter=500).fit((terms[:, :-1] - mean) / deviation, right, weights)
    slopes = fitted.coef_[0] / deviation
    return (*slopes.tolist(), float(fitted.intercept_[0] - slopes @ mean))
