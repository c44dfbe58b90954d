"""The paper's verifier: 64-Gaussian client and world GMMs, and a threshold for each client."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from picasso.audio import Recording
from picasso.experiment.crossing import crossing_threshold
from picasso.features import FrontEnd
from picasso.hmm import emissions, train
from picasso.training.speech import seeded

FRONT_END = FrontEnd(cepstra=12)
GAUSSIANS, ENROLMENT_TAKES, PSEUDO_IMPOSTORS = 64, 6, 100
# The paper's takes are sentences and ours are words, far too short for 64 Gaussians, so words are joined.
WORDS_A_SENTENCE = 4
# Each test sentence is heard in this many noises.
DRAWS = 4


class Row(NamedTuple):
    client: str
    caller: str
    score: float
    threshold: float
    snr_db: float


def sentences_of(corpus):
    """Each speaker's words in random order, joined into sentences."""
    words = defaultdict(list)
    for take in corpus.values():
        words[take.speaker].append(take.load().samples)
    sentences = {}
    for speaker, said in words.items():
        seeded(speaker).shuffle(said)
        groups = zip(*[iter(said)] * WORDS_A_SENTENCE, strict=False)
        sentences[speaker] = [Recording(np.concatenate(g), f"{speaker}/{n}") for n, g in enumerate(groups)]
    return sentences


def hear(recording):
    """The cepstra without pauses, and QM."""
    frames = FRONT_END.analyse(recording.samples)
    return frames.cepstra[frames.speech], frames.snr_db


def fit(takes):
    return train(takes, states=1, gaussians=GAUSSIANS).mixtures


def likelihoods(mixtures, takes):
    return np.array([emissions(mixtures, take).mean() for take in takes])


def score_clients(sentences, world, pseudo_impostors, babble):
    """Each speaker with a sentence to spare is a client, and is tried by every client's spare sentences."""
    clients = {speaker: said for speaker, said in sentences.items() if len(said) > ENROLMENT_TAKES}
    heard = [
        (speaker, *hear(replace(babble, seed=draw).add_to(sentence, name=sentence.name)))
        for speaker, said in clients.items()
        for sentence in said[ENROLMENT_TAKES:]
        for draw in range(DRAWS)
    ]
    callers, tests, snrs = zip(*(each for each in heard if len(each[1])), strict=True)
    of_tests, of_impostors = likelihoods(world, tests), likelihoods(world, pseudo_impostors)
    for client, said in clients.items():
        takes = [hear(sentence)[0] for sentence in said[:ENROLMENT_TAKES]]
        model = fit(takes)
        threshold = crossing_threshold(
            likelihoods(model, takes) - likelihoods(world, takes),
            likelihoods(model, pseudo_impostors) - of_impostors,
        )
        for caller, score, snr_db in zip(callers, likelihoods(model, tests) - of_tests, snrs, strict=True):
            yield Row(client, caller, score, threshold, snr_db)


def gmm_rows(speech):
    """The rows of development speakers and of `eval` speakers.

    Every other `train` speaker is for the world model, and gives pseudo-impostors to that corpus's clients.
    """
    names = ("words", "commands", "digits-ar")
    background, development = {}, {}
    for name in names:
        speakers = sorted(sentences_of(speech.split(name, "train")).items())
        background[name] = [hear(sentence)[0] for _, said in speakers[::2] for sentence in said]
        development[name] = dict(speakers[1::2])
    world = fit([take for takes in background.values() for take in takes])
    rows = {"train": [], "eval": []}
    for split, found in rows.items():
        babble = speech.babble(split)
        for name in names:
            seeded(name).shuffle(background[name])
            clients = development[name] if split == "train" else sentences_of(speech.split(name, split))
            found += score_clients(clients, world, background[name][:PSEUDO_IMPOSTORS], babble)
    return rows["train"], rows["eval"]
