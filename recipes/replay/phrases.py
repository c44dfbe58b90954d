"""Clients of one, two or three words, made of a corpus's single words."""

from collections import defaultdict
from itertools import islice

import numpy as np

from picasso.audio import RATE
from picasso.corpus import read_corpus
from picasso.training.speech import seeded

ENROLLED, FEWEST_TAKES = 3, 8


def clients(folder, split, words=1):
    """((speaker, texts), takes), in a random order. No recording is in two phrases, or in two clients."""
    said, rng, groups = defaultdict(lambda: defaultdict(list)), seeded("replay", folder.name, words), []
    for utterance in read_corpus(folder).select(split=split).values():
        said[utterance.speaker][utterance.text].append(utterance)
    for speaker, takes in sorted(said.items()):
        texts = rng.permutation(sorted(text for text in takes if len(takes[text]) >= FEWEST_TAKES)).tolist()
        groups += [(speaker, tuple(texts[at : at + words])) for at in range(0, len(texts) - words + 1, words)]
    for index in rng.permutation(len(groups)):
        speaker, texts = groups[index]
        phrases = zip(*(said[speaker][text] for text in texts), strict=False)
        yield groups[index], [phrase([each.load().samples for each in parts]) for parts in phrases]


def some_clients(folder, split, words, count):
    return list(islice(clients(folder, split, words), count))


def phrase(words):
    """The pauses between the words are cut down to about 0.1 s."""
    parts = []
    for index, samples in enumerate(words):
        start, end = span(samples)
        parts.append(samples[start if index else 0 : end if index < len(words) - 1 else None])
    return np.concatenate(parts)


def span(samples):
    """The samples within 20 dB of the loudest, and 50 ms on each side."""
    powers = np.convolve(np.square(np.diff(samples)), np.ones(RATE // 20), "same")
    loud = np.flatnonzero(powers > powers.max() / 100)
    return max(loud[0] - RATE // 20, 0), loud[-1] + RATE // 20
