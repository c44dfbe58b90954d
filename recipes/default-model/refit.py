"""Fits a world model's weights anew, on the speakers whom `train --keep-held-out` kept from it.

Its networks, units and back ends stay, so it takes minutes where run.sh takes hours.
"""

from dataclasses import replace
from pathlib import Path

import typer

from picasso.batch.cache import Cache
from picasso.corpus import Corpus, read_corpus
from picasso.corpus.public import require_corpora
from picasso.engine.model import Calibration
from picasso.formats.files import load_world
from picasso.parallel import Workers
from picasso.training.calibration.fitting import passwords_for
from picasso.training.calibration.held_out import speaker_key
from picasso.training.calibration.measuring import Bench
from picasso.training.calibration.passwords import Start, calibrated
from picasso.training.speech import crowd_of

NAMES = [
    "telephone",
    "words",
    "words-more",
    "commands",
    "digits-ar",
    "commands-ar-more",
    "an4",
    "speechocean",
]


def prepared(world, cache, jobs):
    """The model, where its fit starts, its development speakers, and the bench."""
    model = load_world(world)
    corpora = [read_corpus(folder).select(split="train") for folder in require_corpora(NAMES).values()]
    held = {*model.held_out}
    development = [Corpus(c.name, (u for u in c.values() if speaker_key(c, u) in held)) for c in corpora]
    old = model.calibration
    blank = dict.fromkeys(old.passwords, passwords_for(old.back_ends))
    base = Calibration(old.transcriber, blank, old.reliability, old.combination, back_ends=old.back_ends)
    start = Start(model.extractor, old.back_ends, blank, base)
    bench = Bench(crowd_of([u for corpus in corpora for u in corpus.values()]), Workers(jobs), Cache(cache))
    return model, start, development, bench


def main(out: Path, world: Path | None = None, cache: Path = Path("exp/default-model/cache"), jobs: int = 2):
    model, *fit = prepared(world, cache, jobs)
    replace(model, calibration=calibrated(*fit)).save(out)


if __name__ == "__main__":
    typer.run(main)
