"""Evidence to one calibrated log likelihood ratio."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.errors import SettingError
from picasso.scoring.scorer import Evidence

# Of those who are not the client saying the password: another voice saying it, the client saying
# something else, and another voice saying something else. The first is the attack that matters.
RIVALS = (0.6, 0.2, 0.2)

_SPEAKER = [Evidence._fields.index(name) for name in ("ratio", "cohort", "voice", "distance")]
_PHRASE = [Evidence._fields.index(name) for name in ("fit", "similarity", "weakest", "unexplained")]


class Llr(NamedTuple):
    """Natural-log likelihood ratios, each (N,)."""

    total: NDArray[np.float64]  # the client saying the password, against everything else
    speaker: NDArray[np.float64]  # against another voice saying it
    phrase: NDArray[np.float64]  # against the client saying something else


@dataclass(frozen=True, eq=False)
class Calibration:
    """Two logistic regressions, on the voice's measurements and on the phrase's."""

    speaker: NDArray[np.float64]
    phrase: NDArray[np.float64]

    @classmethod
    def fit(cls, evidence: NDArray, kinds: NDArray, weights: NDArray) -> Self:
        """From trials: rows of `Evidence`, their kinds (TC, IC or TW), and weights that balance the kinds.

        With no TW trials, as in a corpus of one phrase, the phrase is told apart from other voices instead.
        """
        if not {"TC", "IC"} <= set(kinds):
            raise SettingError("calibration needs several speakers who each say the same text three times")
        wrong_words = "TW" if "TW" in kinds else "IC"
        return cls(
            _regress(_terms(evidence, _SPEAKER), kinds, weights, "IC"),
            _regress(_terms(evidence, _PHRASE), kinds, weights, wrong_words),
        )

    def __call__(self, evidence: ArrayLike) -> Llr:
        """For N rows of `Evidence`. A row that is not finite gives -inf."""
        rows = np.array(evidence, np.float64, ndmin=2)
        usable = np.isfinite(rows).all(axis=1)
        rows[~usable] = 1
        speaker = (_terms(rows, _SPEAKER) * self.speaker).sum(axis=1)
        phrase = (_terms(rows, _PHRASE) * self.phrase).sum(axis=1)
        total = against_rivals(speaker, phrase)
        return Llr(*(np.where(usable, llr, -np.inf) for llr in (total, speaker, phrase)))


def against_rivals(speaker: NDArray, phrase: NDArray) -> NDArray[np.float64]:
    """A soft minimum: neither the right voice nor the right words can make up for the other."""
    voice, words, both = np.log(RIVALS)
    return -np.logaddexp(np.logaddexp(voice - speaker, words - phrase), both - speaker - phrase)


def _terms(rows: NDArray, columns: list[int]) -> NDArray[np.float64]:
    """The measurements, with slopes and an offset that depend on length, noise and the number of takes.

    Each of those is held within the range that development trials cover.
    """
    seconds, snr_db, takes = rows[:, -3:].T
    length = np.log(np.clip(seconds, 0.25, 2.0) / 0.5)
    noise = (25 - np.clip(snr_db, 5, 25)) / 10
    experience = np.log(np.clip(takes, 3, 6) / 3)
    scores, ones = rows[:, columns], np.ones(len(rows))
    return np.column_stack([scores, scores * length[:, None], length, noise, experience, ones])


def _regress(terms: NDArray, kinds: NDArray, weights: NDArray, rival: str) -> NDArray[np.float64]:
    from sklearn.linear_model import LogisticRegression

    rows = ((kinds == "TC") | (kinds == rival)) & np.isfinite(terms).all(axis=1)
    inputs, target, weights = terms[rows, :-1], kinds[rows] == "TC", weights[rows]
    # Both classes weigh the same, so the log odds are a likelihood ratio.
    weights = weights * target.sum() / np.bincount(target, weights)[target.astype(int)]
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
    fitted = LogisticRegression(C=0.3, max_iter=500).fit((inputs - mean) / deviation, target, weights)
    slopes = fitted.coef_[0] / deviation
    return np.append(slopes, fitted.intercept_[0] - slopes @ mean)
