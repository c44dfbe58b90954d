"""Calibrates the wide band against the telephone band, on trials that have both."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from picasso.scoring import BackEnd, Regression
from picasso.scoring.back_end import StandIn
from picasso.training.calibration.fitting import fit_regression
from picasso.training.calibration.measuring import Measured
from picasso.training.calibration.weighting import pool
from picasso.world import Extractor
from picasso.world.voices import WideVoice

MIN_TRIALS = 30  # of each class
# The wide band holds what no other measurement hears, so it deserves more of the weight. On corpora that
# were left out, this much more did best.
NOVELTY = 1.5


def with_stand_ins(
    extractor: Extractor, back_ends: dict[str, BackEnd], measured: Sequence[Measured], transcriber: str
) -> dict[str, BackEnd]:
    """A wide cosine stands in for the narrow one that would alone give the same ratio.

    Open wide-band speech is all of one session. Weights of its own would expect too much of a client's
    next call, where this keeps those that real calls have taught.
    """
    evidence, kinds, weights = pool(measured, transcriber)
    back_ends, target = dict(back_ends), kinds == "TC"
    for wide, voice in extractor.voices.items():
        if not isinstance(voice, WideVoice) or back_ends[voice.narrow].stand_in:
            continue
        both = (kinds != "TW") & (np.nan_to_num(evidence[wide]) != 0)
        if np.bincount(target[both], minlength=2).min() >= MIN_TRIALS:
            (slope, level), (wide_slope, wide_level) = (
                fit_regression(Regression.blank((name,)), evidence, target, weights * both)
                .checks[0]
                .weights[:, 0]
                for name in (voice.narrow, wide)
            )
            if slope > 0:
                stand_in = StandIn(wide, NOVELTY * wide_slope / slope, (NOVELTY * wide_level - level) / slope)
                back_ends[voice.narrow] = replace(back_ends[voice.narrow], stand_in=stand_in)
    return back_ends
