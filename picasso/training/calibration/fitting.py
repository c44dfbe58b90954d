"""Fits regressions on development trials. No better measurement ever lowers a ratio."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.numerics.logistic import Floats, fit_logistic
from picasso.scoring import MEASUREMENTS, Axis, BackEnd, Check, Fusion, Regression

# The depths are about those in noise at 0 dB, at 15 dB, and on a clean line.
AXES = Axis("seconds", (0.25, 2.0), logarithmic=True), Axis("depth_db", (25.0, 35.0, 45.0))
# Takes of one sitting differ by about the first, and those over two unlike lines by the second.
LINES = Axis("line_db", (2.5, 6.0))
# What a new calibration reads of a phrase. That can be wrong in four ways: as a whole, in one part, by
# what is added to it, or by running backwards.
WORST = "worst_word", "worst_misfit", "worst_coverage", "worst_pace", "dip", "ratio_dip"
PHRASE = (
    ("misfit", "similarity", "coverage", "rhythm", "other_speech", "experience"),
    ("similarity", *WORST, "rhythm"),
    ("unexplained", "pace", "coverage", "rhythm"),
    ("forwards", "similarity"),
)
# A name that is not here is a voice's, and more of it speaks for the client.
SIGNS = {name: each.sign for name, each in MEASUREMENTS.items()}
# The penalty on a standardised weight's square, against a loss that is a mean over trials.
RIDGE = 6e-6
# The same for a weight, by its distance from that measurement's mean weight. One corpus can fill a corner,
# and would otherwise teach it what is true of that corpus's lines and words alone.
SPEAKER_TIE, PHRASE_TIE = 4e-5, 3e-5


def voice_measures(back_ends: Mapping[str, BackEnd]) -> tuple[str, ...]:
    """What a new calibration reads of the voice."""
    names = [f"{name}_ratio" if each.plda else name for name, each in back_ends.items()]
    for first in list(back_ends.values())[:1]:
        names += ["steadiness"] if first.cohort is None else ["crowding", "steadiness"]
    return "capped_ratio", "capped_cohort", "distance", *names, "experience"


def passwords_for(back_ends: Mapping[str, BackEnd]) -> Fusion:
    """What to fit, with all weights 0. Which of several voices to trust depends on the line."""
    axes = (*AXES, LINES) if len(back_ends) > 1 else AXES
    return Fusion(
        Regression.blank(voice_measures(back_ends), axes=axes), Regression.blank(*PHRASE, axes=AXES)
    )


def fit_fusion(
    start: Fusion,
    evidence: Mapping[str, Floats],
    kinds: NDArray,
    weights: Floats,
    emphasis: Floats | float = 1.0,
) -> Fusion:
    """From trials: their measurements, their kinds (TC, IC or TW), and their weights.

    `emphasis` multiplies the weights for the voice alone.
    With no TW trials, as in a corpus of one phrase, the phrase is told apart from other voices instead.
    """
    rivals = (kinds == "TC") | (kinds == ("TW" if "TW" in kinds else "IC"))
    phrase = fit_regression(start.phrase, evidence, kinds == "TC", weights * rivals, tie=PHRASE_TIE)
    return Fusion(fit_speaker(start.speaker, evidence, kinds, weights * emphasis), phrase)


def fit_speaker(
    start: Regression, evidence: Mapping[str, Floats], kinds: NDArray, weights: Floats
) -> Regression:
    return fit_regression(start, evidence, kinds == "TC", weights * (kinds != "TW"), tie=SPEAKER_TIE)


def fit_regression(
    start: Regression,
    evidence: Mapping[str, Floats],
    target: NDArray[np.bool_],
    weights: Floats,
    *,
    signs: Mapping[str, int] = SIGNS,
    ridge: float = RIDGE,
    tie: float = 0.0,
) -> Regression:
    """New weights for the checks of `start`, to whose own they are drawn back by `ridge`.

    Trials that have no weight, or were not scored, are left out.
    """
    from scipy.linalg import block_diag

    counted = (weights > 0) & np.isfinite(start(evidence))
    rows, target, weights = {n: evidence[n][counted] for n in start.reads}, target[counted], weights[counted]
    if target.all() or not target.any():
        raise SettingError("calibration needs several speakers who each say the same text three times")
    shares, ones, spread = start.shares(rows), np.ones(len(target)), np.eye(start.corners) - 1 / start.corners
    designs, bases, rising, penalties = [], [], [], []
    for check in start.checks:
        # The fit sees each measurement standardised and turned by its sign: `values @ basis`.
        values = np.column_stack([*(rows[name] for name in check.measures), ones])
        turns = np.array([*(signs.get(name, 1) for name in check.measures), 0])
        basis = np.diag(np.append(np.where(turns[:-1] < 0, -1, 1) / (values.std(axis=0)[:-1] + 1e-6), 1))
        basis[-1, :-1] = -(values.mean(axis=0) @ basis)[:-1]
        designs.append(((values @ basis)[:, :, None] * shares[:, None]).reshape(len(values), -1))
        bases.append(basis)
        rising.append(np.repeat(turns != 0, start.corners))
        # What only describes the conditions weighs the same at all corners, and the offsets are not tied.
        ties = [*(tie if turn else 1.0 for turn in turns[:-1]), 0]
        penalties += [2 * (ridge * np.eye(start.corners) + each * spread) for each in ties]
    fitted = fit_logistic(
        designs,
        target,
        # Both classes weigh the same, so the log odds are a likelihood ratio.
        weights / (2 * np.bincount(target, weights))[target.astype(int)],
        default=np.concatenate(
            [np.linalg.solve(b, c.weights).ravel() for b, c in zip(bases, start.checks, strict=True)]
        ),
        rising=np.concatenate(rising),
        precision=block_diag(*penalties),
    )
    parts = np.split(fitted.reshape(-1, start.corners), np.cumsum([len(basis) for basis in bases])[:-1])
    checks = (Check(c.measures, b @ part) for c, b, part in zip(start.checks, bases, parts, strict=True))
    return replace(start, checks=tuple(checks))
