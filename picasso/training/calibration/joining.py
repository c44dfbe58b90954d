"""Gives an outside network its say beside a calibration's own weights, in each band."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from picasso.engine.model import Calibration
from picasso.scoring import BackEnd, Check, Fusion, Regression
from picasso.scoring.back_end import StandIn
from picasso.training.calibration.fitting import VOICE_PRIOR, fit_regression
from picasso.training.calibration.measuring import Measured
from picasso.training.calibration.weighting import emphasis, pool
from picasso.world import Extractor
from picasso.world.voices import WideVoice

MIN_TRIALS = 30  # of each class


def joined_by(voice: str, base: Calibration, measured: Sequence[Measured]) -> dict[str, Fusion]:
    """By transcriber: the sum of the base's ratio and the new voice's own, with one scale and offset.

    Our networks were trained on the corpora and the words of these trials, and an outside one was not.
    So a free fit would trust ours more than they deserve elsewhere.
    """
    evidence, kinds, weights = pool(measured, base.transcriber)
    trials = kinds == "TC", weights * emphasis(measured) * (kinds != "TW")

    def alone(ours: Regression) -> Regression:
        return fit_regression(Regression.blank((voice,), axes=ours.axes), evidence, *trials, VOICE_PRIOR)

    usual = base.fusion(base.transcriber).speaker
    summed = {"sum": usual(evidence) + alone(usual)(evidence)}
    scale, shift = fit_regression(Regression.blank(("sum",)), summed, *trials).checks[0].weights

    def joined(ours: Regression) -> Regression:
        slope, offset = alone(ours).checks[0].weights
        checks = [Check((voice, *c.measures), scale * np.vstack([slope, c.weights])) for c in ours.checks]
        for check in checks:
            check.weights[-1] += scale * offset + shift
        return replace(ours, checks=tuple(checks))

    return {name: replace(each, speaker=joined(each.speaker)) for name, each in base.passwords.items()}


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
                stand_in = StandIn(wide, wide_slope / slope, (wide_level - level) / slope)
                back_ends[voice.narrow] = replace(back_ends[voice.narrow], stand_in=stand_in)
    return back_ends
