"""Gives an outside network its say beside a calibration's own weights, in each band."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from picasso.engine.model import Calibration
from picasso.scoring import BackEnd, Check, Fusion, Regression
from picasso.scoring.back_end import StandIn
from picasso.training.calibration.fitting import fit_regression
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

    # Open data has too few calls to say how a new network's weight should change with length and noise.
    alone = fit_regression(Regression.blank((voice,)), evidence, *trials)
    summed = {"sum": base.fusion(base.transcriber).speaker(evidence) + alone(evidence)}
    scale, shift = fit_regression(Regression.blank(("sum",)), summed, *trials).checks[0].weights
    slope, offset = alone.checks[0].weights

    def joined(ours: Check) -> Check:
        weights = scale * np.vstack([np.broadcast_to(slope, ours.weights[0].shape), ours.weights])
        weights[-1] += scale * offset + shift
        return Check((voice, *ours.measures), weights)

    return {
        name: replace(each, speaker=replace(each.speaker, checks=tuple(map(joined, each.speaker.checks))))
        for name, each in base.passwords.items()
    }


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
