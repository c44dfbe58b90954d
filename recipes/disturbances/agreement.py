"""Fits the weights of `engine/password_agreement.py` to honest and mixed enrolments of `train` speakers."""

import argparse
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from picasso.audio import RATE, simulate
from picasso.corpus import read_corpus
from picasso.corpus.public import require_corpora
from picasso.engine.password_agreement import WEIGHTS, agreement
from picasso.formats.files import load_world
from picasso.numerics.logistic import fit_logistic
from picasso.training.calibration.callers import callers, passwords
from picasso.training.calibration.renditions import Rendition
from picasso.training.speech import seeded
from picasso.world import Take

# The enrolments from each corpus. In the first two, few speakers are held out, so all are used.
CORPORA = {
    "commands": 300,
    "telephone": 200,
    "words-more": 250,
    "words": 100,
    "commands-ar-more": 150,
    "digits-ar": 100,
}
# The shares of mixed enrolments that are to be refused, in the order of the weights' rows.
WANTED = {"one other word": 0.915, "one other person": 0.87}


def single_words(utterances, count, rng):
    """Up to three takes of one sitting, then another word of that sitting, and another person's take."""
    said = defaultdict(list)
    for each in utterances:
        said[each.speaker, each.session, each.text, each.gender].append(Rendition((each,)))
    repeated = [key for key, takes in said.items() if len(takes) > 1]
    for at in np.resize(rng.permutation(len(repeated)), count):
        key = repeated[at]
        words = [take for other in said if other[:2] == key[:2] and other != key for take in said[other]]
        people = [
            take for other in said if other[0] != key[0] and other[2:] == key[2:] for take in said[other]
        ]
        if words and people:
            takes = [said[key][each] for each in rng.permutation(len(said[key]))[:3]]
            yield [*takes, *(pool[rng.integers(len(pool))] for pool in (words, people))]


def enrolments(model, name, corpus):
    speakers = {each.speaker for each in corpus.values()}
    if len(speakers) < 50:
        speakers = {each for each in speakers if f"{name}/{each}" in model.held_out}
    yield from single_words(
        [u for u in corpus.values() if u.speaker in speakers], CORPORA[name], seeded(name)
    )
    if name.endswith("-more"):
        people = {speaker: each for speaker, each in callers(corpus).items() if speaker in speakers}
        for takes, tests in passwords(people, 2, each=6, tests=1):
            yield [*takes, dict(tests)["changed"], dict(tests)["impostor"]]


def measured(model, corpora):
    """By kind, each enrolment's `agreement`. The last take is the odd one. A fifth share one poor line."""
    voices = [each.load().samples for each in list(corpora["commands"].values())[::50]]
    found, crowd = defaultdict(list), simulate.babble(voices, 20 * RATE, seeded("crowd"))
    for name, corpus in corpora.items():
        for number, said in enumerate(enrolments(model, name, corpus)):
            if number % 5 == 0:
                said = [replace(each, disturbance="call", line=f"{name} {number}") for each in said]
            takes = [Take.of(model.extractor, each.load(crowd)) for each in said]
            if all(take.surely_speech for take in takes):
                for kind, last in zip(("honest", *WANTED), takes[-3:], strict=True):
                    found[kind].append(agreement(model, [*takes[:-3], last]))
    return found


def refused(found, weights):
    return {kind: np.mean([(each @ weights.T).min() < 0 for each in rows]) for kind, rows in found.items()}


def fitted(found):
    """Each row is a logistic regression, with the laxest offset that refuses what is wanted."""
    honest, weights = np.concatenate(found["honest"]), np.zeros_like(WEIGHTS)
    for row, kind in zip(weights, WANTED, strict=True):
        design = np.vstack([honest, [each[-1] for each in found[kind]]])
        truth, prior = np.arange(len(design)) < len(honest), np.diag(honest.var(axis=0))
        row[:] = fit_logistic([design], truth, np.ones(len(design)), default=row, rising=row, precision=prior)
    lowest = [np.array([(each @ weights.T).min(axis=0) for each in rows]) for rows in found.values()]
    choices = []
    for offsets in product(np.arange(-2, 5, 0.1), repeat=2):
        lost, *caught = (((each + offsets).min(axis=1) < 0).mean() for each in lowest)
        if all(np.greater_equal(caught, list(WANTED.values()))):
            choices.append((sum(caught), lost, offsets))
    weights[:, -1] += min(choices)[-1]
    return weights.round(2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path)
    parser.add_argument("--world", type=Path)
    given = parser.parse_args()
    folders = require_corpora(CORPORA, given.corpora)
    corpora = {name: read_corpus(folder).select(split="train") for name, folder in folders.items()}
    found = measured(load_world(given.world), corpora)
    for name, weights in (("present", WEIGHTS), ("fitted", fitted(found))):
        shares = ", ".join(f"{kind} {100 * share:.1f}%" for kind, share in refused(found, weights).items())
        print(f"The {name} weights refuse, of {len(found['honest'])}: {shares}\n{weights.tolist()}")


if __name__ == "__main__":
    main()
