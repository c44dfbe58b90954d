"""One system's scores on one fold: a system that the recipe trained, or the product."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.batch.cache import Cache, digest
from picasso.batch.scoring import score_trials
from picasso.batch.system import System
from picasso.corpus import Categories, Corpus
from picasso.decision import Risk
from picasso.engine.model import WorldModel
from picasso.experiment.ratios import Ratios
from picasso.experiment.recipe.cohorts import Block, describe, model_of, references
from picasso.experiment.recipe.corpora import audio_identity
from picasso.experiment.recipe.decoding import Bench, Decoder, Pair
from picasso.experiment.recipe.populations import Fold
from picasso.experiment.recipe.settings import Product, Trained
from picasso.experiment.recipe.strategies import chain
from picasso.parallel import Workers
from picasso.scoring.likelihoods import FrameLikelihoods


@dataclass(frozen=True, eq=False)
class Scored:
    """A trial that could not be scored has -inf and a reason."""

    llr: NDArray[np.float64]
    reasons: tuple[str, ...]
    frames: FrameLikelihoods | None = None


class Task(NamedTuple):
    fold: Fold
    system: Trained
    handsets: Mapping[str, str]  # by utterance; empty unless a normaliser needs them
    keep_frames: bool


def score_trained(shared: tuple[Bench, Corpus], task: Task) -> Scored:
    (bench, corpus), fold, system = shared, task.fold, task.system
    models = {name: model_of(system, [corpus[id] for id in ids]) for name, ids in fold.enrolments.items()}
    listed = [Pair(models[t.model], t.utterance, models[t.model].text) for t in fold.trials]
    # Trials are decoded model by model, whatever their order in the list.
    order = np.argsort(Categories.of(trial.model for trial in fold.trials).codes, kind="stable")
    trials, places = [listed[index] for index in order], np.argsort(order)

    steps, decode = chain(system.normaliser), Decoder(bench, system)
    impostors = [u for u in fold.pseudo_impostors if u.id in bench.features.frames]
    blocks = [Block(trials), *references(trials, steps, system, impostors)]
    decoded = [decode(block.pairs) for block in blocks]
    ratios = Ratios.of(FrameLikelihoods.join(decoded), describe(blocks, corpus, task.handsets))
    for step in steps:
        ratios = step(ratios)

    llr, lengths = ratios.scores()[places], decoded[0].lengths[places]
    enrolled = {pair.model for pair, length in zip(listed, lengths, strict=True) if length}

    def reason(pair: Pair, length: int, score: float) -> str:
        otherwise = "no-cohort" if length else "too-short" if pair.model in enrolled else "no-enrolment"
        return "" if score > -np.inf else bench.features.faults.get(pair.test, otherwise)

    reasons = tuple(map(reason, listed, lengths, llr))
    return Scored(llr, reasons, decoded[0].select(places) if task.keep_frames else None)


def score_product(
    model: WorldModel,
    settings: Product,
    risk: Risk,
    corpus: Corpus,
    fold: Fold,
    *,
    workers: Workers,
    cache: Cache,
) -> Scored:
    """Through the very code of `picasso score`."""
    options = settings.model_dump(exclude={"model"})

    def score() -> Scored:
        system = System(model, risk=risk, **options)
        rows = score_trials(system, corpus, fold.enrolments, fold.trials, workers=workers)
        return Scored(np.array([row[0] for row in rows]), tuple(row[3] for row in rows))

    audio = [(corpus[id].text, audio_identity(corpus[id])) for id in fold.tried]
    trials = "\n".join(f"{trial.model}\t{trial.utterance}\t{trial.prompt}" for trial in fold.trials)
    return cache.fetch(
        "product", digest(model.id, options, risk, audio, fold.enrolments, trials), Scored, score
    )
