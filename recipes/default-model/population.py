"""What a store's own cohort does to the shares of clients and of impostors who pass.

The speakers of the first two stores were all recorded alike, and no calibration has heard them. The shipped
networks have, as these corpora have too few `eval` speakers. Their passwords are words cut out of sentences.
"""

from functools import cache
from pathlib import Path

import numpy as np
import typer
from sets import show

from picasso.batch.cache import Cache
from picasso.batch.system import System
from picasso.corpus import Corpus, make_trials, read_corpus
from picasso.corpus.public import require_corpora
from picasso.engine.judge import Judge
from picasso.engine.population import fit_population
from picasso.evaluation import eer, pass_rate
from picasso.formats.files import load_world
from picasso.parallel import Workers
from picasso.training.calibration.held_out import is_child, speaker_key
from picasso.training.calibration.words import cut_words
from picasso.training.speech import seeded
from picasso.world.strings import Answer

CLIENTS, IMPOSTORS = 120, 8


def stores(model):
    for name, folder in require_corpora(["speechocean", "an4", "telephone"]).items():
        corpus = read_corpus(folder).select(split="eval" if name == "telephone" else "train")
        left = [u for u in corpus.values() if speaker_key(corpus, u) not in model.held_out]
        corpus = Corpus(name, filter(is_child, left) if name == "speechocean" else left)
        yield name, cut_words(corpus, model.extractor, workers=Workers(), cache=Cache())


def judged(model, corpus):
    enrolments, trials = make_trials(corpus, nontargets=IMPOSTORS)
    names = sorted(enrolments, key=lambda name: seeded(name).random())[:CLIENTS]
    made = {name: System(model).voiceprint([corpus[id] for id in enrolments[name]]) for name in names}
    clients = {name: each for name, each in made.items() if not isinstance(each, str)}
    trials = [trial for trial in trials if trial.model in clients and trial.kind in ("TC", "IC")]
    hear = cache(lambda id: Answer(model.extractor, corpus[id].load()))
    target = np.array([trial.kind == "TC" for trial in trials])
    cells = {"clients": str(len(clients)), "TC, IC trials": f"{sum(target)}, {sum(~target)}"}
    for label, population in ("without", None), ("with", fit_population(model, clients.values())):
        judges = {name: Judge(model, each, population) for name, each in clients.items()}
        llr = np.array([judges[trial.model].hear(hear(trial.utterance)).judgement.llr for trial in trials])
        rates = pass_rate(llr[target]), pass_rate(llr[~target]), eer(llr[target], llr[~target])
        cells[f"{label}: TC, IC pass (EER)"] = "{:.0f}, {:.1f} ({:.1f})".format(*(100 * r for r in rates))
    return cells


def main(world: Path | None = None, strong: Path | None = None):
    models = {"shipped": load_world(world)} | ({"strong": load_world(strong)} if strong else {})
    found = stores(models["shipped"])
    show({f"`{name}`, {label}": judged(m, corpus) for name, corpus in found for label, m in models.items()})


if __name__ == "__main__":
    typer.run(main)
