"""What each measurement of the voice is worth: the loss on development trials, with and without it.

Each corpus's trials are judged by weights that were fitted on the other corpora alone.
"""

from pathlib import Path

import numpy as np
import typer
from refit import prepared
from sets import show

from picasso.scoring import Regression
from picasso.training.calibration.adapting import Trials
from picasso.training.calibration.fitting import VOICE_PRIOR, fit_regression
from picasso.training.calibration.passwords import measured_trials
from picasso.training.calibration.weighting import emphasis, pool


def losses(start, measured, transcriber):
    evidence, kinds, weights = pool(measured, transcriber)
    corpora = np.repeat([m.condition.corpus for m in measured], [len(m.condition.trials) for m in measured])
    weights = weights * emphasis(measured) * (kinds != "TW") * np.isfinite(evidence["snr_db"])
    ratios = np.zeros(len(kinds))
    for corpus in set(corpora):
        fitted = fit_regression(start, evidence, kinds == "TC", weights * (corpora != corpus), VOICE_PRIOR)
        ratios = np.where((corpora == corpus) & (weights > 0), fitted(evidence), ratios)
    parts = {"all": True, "across calls": corpora == "telephone", "one session": corpora != "telephone"}
    return {"weights": str(start.checks[0].weights.size)} | {
        name: f"{Trials(evidence, kinds == 'TC', weights * rows, None).cost(ratios).sum():.3f}"
        for name, rows in parts.items()
    }


def table(full, measured, transcriber):
    measures, starts = full.checks[0].measures, {"nothing": full}
    starts |= {
        f"`{m}`": Regression.blank(tuple(n for n in measures if n != m), axes=full.axes) for m in measures
    }
    for axis in full.axes:
        starts[f"the axis `{axis.measure}`"] = Regression.blank(measures, axes=tuple({*full.axes} - {axis}))
    show({f"without {name}": losses(start, measured, transcriber) for name, start in starts.items()})


def main(world: Path | None = None, cache: Path = Path("exp/default-model/cache"), jobs: int = 2):
    model, start, development, bench = prepared(world, cache, jobs)
    name = model.calibration.transcriber
    print(f"The weights of {name}, at the corners of {start.passwords[name].speaker.axes}\n")
    (check,) = model.calibration.fusion(name).speaker.checks
    rows = zip((*check.measures, "offset"), check.weights, strict=True)
    show({f"`{row}`": {str(n): f"{weight:.2f}" for n, weight in enumerate(each, 1)} for row, each in rows})
    table(start.passwords[name].speaker, measured_trials(start, development, bench)[0], name)


if __name__ == "__main__":
    typer.run(main)
