"""Fits the phrase's ratios of a world model again, and keeps its extractor and the voice's ratios.

The voice networks have heard these speakers, so they cannot calibrate the voice. The phone network has not
heard most of these words, so they can calibrate the phrase.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from picasso import progress
from picasso.batch.cache import Cache
from picasso.corpus import Corpus, read_corpus
from picasso.corpus.public import require_corpora
from picasso.parallel import Workers
from picasso.training.calibrating import measure_conditions, pool
from picasso.training.development import conditions, hold_out
from picasso.training.fitting import PASSWORDS, PHRASE_TIE, fit_regression
from picasso.training.model import training_part
from picasso.training.prompting import calibrate_prompts
from picasso.training.speech import crowd_of, seeded
from picasso.verifier import WorldModel

CORPORA = ("telephone", "commands", "words-more", "commands-ar-more")
TEXTS, TAKES = 6, 8  # of a speaker, at most


def sample(corpus):
    """Its speakers who repeat a text most, with a few texts each."""
    (held,) = hold_out([corpus], unseen=[corpus.name] if corpus.name.endswith("-more") else [])
    takes = {}
    for utterance in held.values():
        takes.setdefault(utterance.speaker, {}).setdefault(utterance.text, []).append(utterance)
    chosen = []
    for speaker, texts in takes.items():
        repeated = sorted(text for text, said in texts.items() if len(said) > 3)
        for text in seeded(speaker).permutation(repeated)[:TEXTS]:
            chosen += texts[text][:TAKES]
    return Corpus(corpus.name, chosen)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path)
    parser.add_argument("--world", type=Path)
    parser.add_argument("--out", type=Path, default=Path("models/default.world"))
    parser.add_argument("--jobs", type=int, default=2)
    given = parser.parse_args()
    progress.shown.set(True)
    folders = require_corpora([*CORPORA, "digits-ar"], given.corpora)
    speech = {name: training_part(read_corpus(folder)) for name, folder in folders.items()}
    model, development = WorldModel.load(given.world), [sample(speech[name]) for name in CORPORA]
    work = {"crowd": crowd_of(list(speech["commands"].values())), "workers": Workers(given.jobs)}
    work["cache"] = Cache(Path("exp/default-model/cache"))

    trials = [
        replace(each, trials=[trial for trial in each.trials if trial.kind != "IC"])
        for corpus in development
        for each in conditions(corpus, nontargets=5)
    ]
    passwords = dict(model.calibration.passwords)
    measured = measure_conditions(model.extractor, trials, PASSWORDS.phrase.reads, passwords, **work)
    for name, fusion in passwords.items():
        evidence, kinds, weights = pool(measured, name)
        passwords[name] = replace(
            fusion, phrase=fit_regression(PASSWORDS.phrase, evidence, kinds == "TC", weights, tie=PHRASE_TIE)
        )
    before = model.calibration.prompts
    model = replace(model, calibration=replace(model.calibration, passwords=passwords, sure_phrase=None))

    development.append(speech["digits-ar"])
    prompts = calibrate_prompts(model, development, **work).calibration.prompts
    prompts = replace(prompts, answer=replace(prompts.answer, speaker=before.answer.speaker))
    replace(model, calibration=replace(model.calibration, prompts=prompts)).save(given.out)
