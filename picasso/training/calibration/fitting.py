"""Fits regressions on development trials. No better measurement ever lowers a ratio."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.numerics.logistic import Floats, fit_logistic
from picasso.scoring import MEASUREMENTS, Axis, BackEnd, Check, Fusion, Regression

SECONDS = Axis("seconds", (0.25, 2.0), logarithmic=True)
# The depths are about those in noise at 0 dB, at 15 dB, and on a clean line.
AXES, VOICE_AXES = (SECONDS, Axis("depth_db", (25.0, 35.0, 45.0))), (SECONDS, Axis("depth_db", (25.0, 45.0)))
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


class Prior(NamedTuple):
    """Penalties on the square of a standardised weight's change, against a mean loss over trials.

    One corpus can fill a corner, and would teach it what is true of that corpus's lines and words alone.
    So a change also pays the `tie`, by its distance from that measurement's mean change.
    """

    ridge: float = 6e-6
    tie: float = 0.0
    offset_tie: float = 0.0
    loose: Collection[str] = ()  # new measurements, which like the offset hardly pay the ridge

    @classmethod
    def around(
        cls, start: Regression, speakers: int, deviation: float, loose: Collection[str] = ()
    ) -> "Prior":
        """Weights that were fitted before are expected to be off by `deviation`."""
        tie = 1 / (2 * deviation**2 * TRIALS_A_SPEAKER * speakers)
        return cls(tie / start.corners, tie, tie, loose)


# For weights that start from 0.
VOICE_PRIOR, PHRASE_PRIOR = Prior(tie=4e-5), Prior(tie=3e-5)
# One speaker's trials go together, so they count as only this many against a prior.
TRIALS_A_SPEAKER = 10
_LOOSE = 0.01


def voice_for(back_ends: Mapping[str, BackEnd]) -> Regression:
    """What a new calibration reads of the voice, with all weights 0."""
    stand_ins = {each.stand_in.voice for each in back_ends.values() if each.stand_in}
    names = [f"{name}_ratio" if b.plda else name for name, b in back_ends.items() if name not in stand_ins]
    return Regression.blank(("capped_ratio", "capped_cohort", *names, "experience"), axes=VOICE_AXES)


def passwords_for(back_ends: Mapping[str, BackEnd]) -> Fusion:
    return Fusion(voice_for(back_ends), Regression.blank(*PHRASE, axes=AXES))


def is_blank(regression: Regression) -> bool:
    return not any(check.weights.any() for check in regression.checks)


def also_reading(regression: Regression, measure: str) -> Regression:
    """The same ratios, with a weight of 0 for one more measurement."""
    checks = (Check((measure, *c.measures), np.pad(c.weights, ((1, 0), (0, 0)))) for c in regression.checks)
    return replace(regression, checks=tuple(checks))


def balanced(weights: Floats, target: NDArray[np.bool_]) -> Floats:
    """The weights, scaled so that each class has half of a total of 1. Log odds are then a ratio."""
    return weights / (2 * np.bincount(target, weights))[target.astype(int)]


def fit_regression(
    start: Regression,
    evidence: Mapping[str, Floats],
    target: NDArray[np.bool_],
    weights: Floats,
    prior: Prior = PHRASE_PRIOR,
    *,
    signs: Mapping[str, int] = SIGNS,
) -> Regression:
    """New weights for the checks of `start`, to whose own they are drawn back by the `prior`.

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
        # What only describes the conditions weighs the same at all corners.
        ties = [*(prior.tie if turn else 1.0 for turn in turns[:-1]), prior.offset_tie]
        ridges = prior.ridge * np.array(
            [*(_LOOSE if n in prior.loose else 1 for n in check.measures), _LOOSE]
        )
        penalties += [2 * (r * np.eye(start.corners) + t * spread) for r, t in zip(ridges, ties, strict=True)]
    fitted = fit_logistic(
        designs,
        target,
        balanced(weights, target),
        default=np.concatenate(
            [np.linalg.solve(b, c.weights).ravel() for b, c in zip(bases, start.checks, strict=True)]
        ),
        rising=np.concatenate(rising),
        precision=block_diag(*penalties),
    )
    parts = np.split(fitted.reshape(-1, start.corners), np.cumsum([len(basis) for basis in bases])[:-1])
    checks = (Check(c.measures, b @ part) for c, b, part in zip(start.checks, bases, parts, strict=True))
    return replace(start, checks=tuple(checks))
