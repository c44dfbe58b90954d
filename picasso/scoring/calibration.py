"""Evidence to one calibrated log likelihood ratio."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.errors import SettingError
from picasso.scoring.scorer import Evidence

# Of those who are not the client saying the password: another voice saying it, the client saying
# something else, and another voice saying something else. The first is the attack that matters.
RIVALS = (0.6, 0.2, 0.2)

# The measurements, each with the sign that makes more of it speak for the client.
_SIGNS = dict.fromkeys(Evidence._fields[:-3], 1.0) | dict.fromkeys(
    ("cohort", "distance", "timbre", "misfit", "unexplained", "pace"), -1.0
)
_SIGN_ROW = np.array(list(_SIGNS.values()))
# A check is a linear function of some measurements. A phrase must pass three, as it can be wrong in
# three ways: as a whole, in one part, or by what is added to it.
_SPEAKER_CHECKS = (("ratio", "cohort", "voice", "distance", "timbre"),)
_PHRASE_CHECKS = (("misfit", "similarity"), ("misfit", "similarity", "weakest"), ("unexplained", "pace"))
# Each check has its own weights at the four corners of these ranges, and is interpolated between them.
# Beyond them it stays as it is: development trials go no further.
_SECONDS, _SNR_DB, _TAKES = (0.25, 2.0), (5.0, 30.0), (3.0, 6.0)
_CORNERS = 4
# The penalty on a standardised weight's square, against a loss that is a mean over trials.
_RIDGE = 2e-5


class Llr(NamedTuple):
    """Natural-log likelihood ratios, each (N,)."""

    total: NDArray[np.float64]  # the client saying the password, against everything else
    speaker: NDArray[np.float64]  # against another voice saying it
    phrase: NDArray[np.float64]  # against the client saying something else


@dataclass(frozen=True, eq=False)
class Calibration:
    """The weights (checks, terms) for the voice and for the phrase. No better measurement lowers a ratio."""

    speaker: NDArray[np.float64]
    phrase: NDArray[np.float64]

    def __post_init__(self) -> None:
        terms = (len(_SIGNS) + 1) * _CORNERS + 1
        if (self.speaker.shape, self.phrase.shape) != (
            (len(_SPEAKER_CHECKS), terms),
            (len(_PHRASE_CHECKS), terms),
        ):
            raise SettingError(f"a calibration needs {terms} weights for each check")

    @classmethod
    def fit(cls, evidence: NDArray, kinds: NDArray, weights: NDArray) -> Self:
        """From trials: rows of `Evidence`, their kinds (TC, IC or TW), and their weights.

        With no TW trials, as in a corpus of one phrase, the phrase is told apart from other voices instead.
        """
        scored = np.isfinite(evidence).all(axis=1)
        evidence, kinds, weights = evidence[scored], kinds[scored], weights[scored]
        if not {"TC", "IC"} <= set(kinds):
            raise SettingError("calibration needs several speakers who each say the same text three times")

        def against(rival: str, checks: Sequence[Sequence[str]]) -> NDArray[np.float64]:
            rows = (kinds == "TC") | (kinds == rival)
            return _regress(evidence[rows], kinds[rows] == "TC", weights[rows], checks)

        return cls(against("IC", _SPEAKER_CHECKS), against("TW" if "TW" in kinds else "IC", _PHRASE_CHECKS))

    def __call__(self, evidence: ArrayLike) -> Llr:
        """For N rows of `Evidence`. A row that is not finite gives -inf."""
        rows = np.array(evidence, np.float64, ndmin=2)
        usable = np.isfinite(rows).all(axis=1)
        rows[~usable] = 1
        terms = _terms(rows)
        speaker, phrase = (
            _soft_minimum(np.einsum("ct,nt->cn", w, terms)) for w in (self.speaker, self.phrase)
        )
        return Llr(*np.where(usable, [against_rivals(speaker, phrase), speaker, phrase], -np.inf))


def against_rivals(speaker: NDArray, phrase: NDArray) -> NDArray[np.float64]:
    """A soft minimum: neither the right voice nor the right words can make up for the other."""
    voice, words, both = np.log(RIVALS)
    return -np.logaddexp(np.logaddexp(voice - speaker, words - phrase), both - speaker - phrase)


def _soft_minimum(checks: NDArray) -> NDArray[np.float64]:
    return -np.logaddexp.reduce(-checks, axis=0)


def _terms(rows: NDArray) -> NDArray[np.float64]:
    """(N, terms): each measurement, and then 1, times the row's nearness to each corner; then its takes."""
    long = np.interp(np.log(rows[:, -3]), np.log(_SECONDS), (0, 1))
    clean = np.interp(rows[:, -2], _SNR_DB, (0, 1))
    corners = np.array([long * clean, long * (1 - clean), (1 - long) * clean, (1 - long) * (1 - clean)]).T
    products = (rows[:, :-3] * _SIGN_ROW)[:, :, None] * corners[:, None]
    experience = np.interp(rows[:, -1:], _TAKES, (0, 1))
    return np.concatenate([products.reshape(len(rows), -1), corners, experience], axis=1)


def _regress(
    rows: NDArray, target: NDArray, weights: NDArray, checks: Sequence[Sequence[str]]
) -> NDArray[np.float64]:
    """Logistic regression of the checks' soft minimum, with no measurement's weight below 0."""
    from scipy.optimize import minimize
    from scipy.special import expit

    mean, deviation = rows[:, :-3].mean(axis=0), rows[:, :-3].std(axis=0) + 1e-6
    terms = _terms(np.column_stack([(rows[:, :-3] - mean) / deviation, rows[:, -3:]]))
    # Both classes weigh the same, so the log odds are a likelihood ratio.
    weights = weights / (2 * np.bincount(target, weights))[target.astype(int)]
    side = np.where(target, 1.0, -1.0)

    def loss(flat: NDArray) -> tuple[float, NDArray]:
        values = flat.reshape(len(checks), -1) @ terms.T
        llr = _soft_minimum(values)
        pulls = -side * weights * expit(-side * llr) * np.exp(llr - values)
        cost = weights @ np.logaddexp(0, -side * llr) + _RIDGE * flat @ flat
        return cost, (pulls @ terms).ravel() + 2 * _RIDGE * flat

    bounds: list[tuple[int | None, int | None]] = []
    for check in checks:
        bounds += [(0, None if name in check else 0) for name in _SIGNS for _ in range(_CORNERS)]
        bounds += [(None, None)] * (_CORNERS + 1)
    fitted = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x.reshape(len(checks), -1)
    slopes = fitted[:, : -_CORNERS - 1].reshape(len(checks), -1, _CORNERS) / deviation[:, None]
    offsets = fitted[:, -_CORNERS - 1 : -1] - np.einsum("cmk,m->ck", slopes, mean * _SIGN_ROW)
    return np.column_stack([slopes.reshape(len(checks), -1), offsets, fitted[:, -1]])
