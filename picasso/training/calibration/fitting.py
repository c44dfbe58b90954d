"""Fits regressions on development trials. No better measurement ever lowers a ratio."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.numerics.logistic import Floats, fit_logistic
from picasso.scoring import MEASUREMENTS, Axis, BackEnd, Check, Fusion, Regression

# The knots are about those of noise at 0 dB, and of a clean line.
QUIET = Axis("quiet_db", (5.0, 33.0))
VOICE_AXES = Axis("seconds", (0.25, 2.0), logarithmic=True), QUIET
# What a new calibration reads of a phrase, which can be wrong as a whole, in one part, or by going backwards.
PHRASE = Regression.blank(
    ("similarity", "coverage", "rhythm", "spectral_distance", "other_speech"),
    ("similarity", "worst_misfit", "worst_coverage", "dip", "ratio_dip", "spectral_dip"),
    ("forwards", "similarity"),
    axes=(Axis("seconds", (0.5, 3.0), logarithmic=True), QUIET),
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

    @classmethod
    def around(cls, start: Regression, speakers: int, deviation: float) -> "Prior":
        """Weights that were fitted before are expected to be off by `deviation`."""
        tie = 1 / (2 * deviation**2 * TRIALS_A_SPEAKER * speakers)
        return cls(tie / start.corners, tie, tie)


# For weights that start from 0.
VOICE_PRIOR, PHRASE_PRIOR = Prior(tie=4e-5), Prior(tie=3e-5)
# One speaker's trials go together, so they count as only this many against a prior.
TRIALS_A_SPEAKER = 10
_OFFSET_RIDGE = 0.01  # as a share of the others'


def passwords_for(back_ends: Mapping[str, BackEnd]) -> Fusion:
    """What a new calibration reads, with all weights 0. Our own speaker network, `voice`, hears the line."""
    stand_ins = {each.stand_in.voice for each in back_ends.values() if each.stand_in}
    voices = [
        name + ("_cubed" if name == "voice" else "_ratio" if back_end.plda else "")
        for name, back_end in back_ends.items()
        if name not in stand_ins
    ]
    measures = "capped_ratio", "capped_cohort", *voices, "experience"
    return Fusion(Regression.blank(measures, axes=VOICE_AXES), PHRASE)


def is_blank(regression: Regression) -> bool:
    return not any(check.weights.any() for check in regression.checks)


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
        ridges = [prior.ridge] * len(check.measures) + [prior.ridge * _OFFSET_RIDGE]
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
