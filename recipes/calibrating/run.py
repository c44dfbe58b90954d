"""Calibrates on half of a new population's speakers, and measures Cllr on the other half.

These are `eval` speakers, so the calibrations are only measured, and never saved.
"""

import numpy as np
import typer

from picasso.batch.scoring import score_trials
from picasso.batch.system import System
from picasso.corpus import Corpus, make_trials, read_corpus
from picasso.corpus.public.finding import require_corpora
from picasso.evaluation import cllr, min_cllr
from picasso.formats.files import load_world, recalibrated
from picasso.parallel import Workers
from picasso.training.calibration.recalibrating import recalibrate

NAMES = ["words-zh", "commands-ar"]


def main(corpora: str | None = None, jobs: int = 1) -> None:
    folders, shipped, workers = require_corpora(NAMES, corpora), load_world(), Workers(jobs)
    print("| corpus | speakers fitted, tested | calibration | Cllr | min Cllr |\n|---|---|---|---:|---:|")
    for name in NAMES:
        corpus = read_corpus(folders[name])
        speakers = sorted({utterance.speaker for utterance in corpus.values()})
        fitted, tested = (
            Corpus(name, (each for each in corpus.values() if each.speaker in half))
            for half in (speakers[::2], speakers[1::2])
        )
        done = recalibrate(shipped, [fitted], workers=workers)
        enrolments, trials = make_trials(tested)
        target = np.array([trial.kind == "TC" for trial in trials])
        for label, model in (("shipped", shipped), ("fitted", recalibrated(shipped, done.calibration))):
            rows = score_trials(System(model), tested, enrolments, trials, workers=workers)
            llr = np.array([row[0] for row in rows])
            costs = " | ".join(f"{cost(llr[target], llr[~target]):.3f}" for cost in (cllr, min_cllr))
            print(f"| `{name}` | {done.speakers}, {len(speakers) // 2} | {label} | {costs} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
