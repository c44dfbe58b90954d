"""Fits a `Calibration` on development trials. No better measurement ever lowers a ratio."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.scoring.calibration import Calibration, Check, Grid
from picasso.scoring.evidence import column

# Less of these speaks for the client, and more of any other.
_FALLING = {"cohort", "distance", "timbre", "misfit", "unexplained", "pace"}
SPEAKER_CHECKS = (("ratio", "cohort", "voice", "distance", "timbre"),)
# A phrase can be wrong in three ways: as a whole, in one part, or by what is added to it.
PHRASE_CHECKS = (
    ("misfit", "similarity", "coverage", "rhythm"),
    ("misfit", "similarity", "weakest", "coverage", "rhythm"),
    ("unexplained", "pace", "coverage", "rhythm"),
)
# The depths are about those in noise at 0 dB, at 15 dB, and on a clean line.
GRID = Grid("depth_db", np.array([25.0, 35.0, 45.0]), np.array([2.0, 3.0, 4.0, 6.0]))
# Nats taken off the voice's ratio at each depth. The fit is right for the usual mix of lines and noises, but
# an impostor can choose one: a steady hiss fills the valleys, yet hides little of a voice. With these,
# development impostors across calls pass under 2% of clean trials, and about 3% in such a hiss.
CAUTION = (0.6, 0.6, 0.2)
# The penalty on a standardised weight's square, against a loss that is a mean over trials.
_RIDGE = 6e-6
# The same for a weight of the voice, by its distance from that measurement's mean weight. One corpus can
# fill a corner, and would otherwise teach it what is true of that corpus's lines and words alone.
_TIE = 3e-4


def fit_calibration(evidence: NDArray, kinds: NDArray, weights: NDArray) -> Calibration:
    """From trials: rows of `Evidence`, their kinds (TC, IC or TW), and their weights.

    With no TW trials, as in a corpus of one phrase, the phrase is told apart from other voices instead.
    """
    scored = np.isfinite(evidence).all(axis=1)
    evidence, kinds, weights = evidence[scored], kinds[scored], weights[scored]
    if not {"TC", "IC"} <= set(kinds):
        raise SettingError("calibration needs several speakers who each say the same text three times")

    def against(rival: str, checks: Sequence[tuple[str, ...]], tie: float = 0.0) -> tuple[Check, ...]:
        rows = (kinds == "TC") | (kinds == rival)
        return _regress(evidence[rows], kinds[rows] == "TC", weights[rows], checks, tie)

    speaker = against("IC", SPEAKER_CHECKS, _TIE)
    for check in speaker:
        check.weights[-1] -= np.repeat(CAUTION, 2)
    return Calibration(GRID, speaker, against("TW" if "TW" in kinds else "IC", PHRASE_CHECKS))


def _regress(
    rows: NDArray, target: NDArray, weights: NDArray, checks: Sequence[tuple[str, ...]], tie: float
) -> tuple[Check, ...]:
    """Logistic regression of the checks' soft minimum."""
    from scipy.optimize import minimize
    from scipy.special import expit

    mean, deviation, places = rows.mean(axis=0), rows.std(axis=0) + 1e-6, GRID.place(rows)
    columns = [list(map(column, check)) for check in checks]
    scales = [
        np.where(np.isin(c, [*_FALLING]), -1, 1) / deviation[at]
        for c, at in zip(checks, columns, strict=True)
    ]
    # For each check: its standardised measurements at each corner, then the corners and the takes alone.
    terms = [
        np.hstack(
            [
                (((rows - mean)[:, at] * scale)[:, :, None] * places[:, None, :-1]).reshape(len(rows), -1),
                places,
            ]
        )
        for at, scale in zip(columns, scales, strict=True)
    ]
    ends = np.cumsum([each.shape[1] for each in terms])
    free = np.concatenate([np.arange(each.shape[1]) >= each.shape[1] - places.shape[1] for each in terms])
    # Both classes weigh the same, so the log odds are a likelihood ratio.
    weights = weights / (2 * np.bincount(target, weights))[target.astype(int)]
    side = np.where(target, 1.0, -1.0)

    def loss(flat: NDArray) -> tuple[float, NDArray]:
        values = np.array(list(map(np.matmul, terms, np.split(flat, ends[:-1]))))
        llr = -np.logaddexp.reduce(-values, axis=0)
        pulls = -side * weights * expit(-side * llr) * np.exp(llr - values)
        slopes, penalty = flat[~free].reshape(-1, len(GRID)), _RIDGE * flat
        penalty[~free] += tie * (slopes - slopes.mean(axis=1, keepdims=True)).ravel()
        cost = weights @ np.logaddexp(0, -side * llr) + penalty @ flat
        return cost, np.concatenate(list(map(np.matmul, pulls, terms))) + 2 * penalty

    bounds = [(None if offset else 0, None) for offset in free]
    fitted = np.split(minimize(loss, np.zeros(ends[-1]), jac=True, bounds=bounds).x, ends[:-1])
    found = []
    for check, at, scale, flat in zip(checks, columns, scales, fitted, strict=True):
        table = flat[:-1].reshape(-1, len(GRID))
        table[:-1] *= scale[:, None]
        table[-1] -= mean[at] @ table[:-1]
        found.append(Check(check, table, float(flat[-1])))
    return tuple(found)
