"""Enrolments of digits: honest ones, those that two people share, and those with a take of other words."""

import argparse
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np

from picasso.corpus import read_corpus
from picasso.corpus.public import require_corpora
from picasso.engine import enrolling
from picasso.engine.inputs import load_strings
from picasso.errors import EnrolmentError
from picasso.formats.files import load_world
from picasso.training.calibration.renditions import Rendition
from picasso.training.speech import seeded
from picasso.world import Take
from picasso.world.digits import DIGITS, read_words


def by_speaker(corpus):
    """For each speaker who says every digit three times, the takes of each digit.

    In a corpus of other words, ten of those stand for the digits of a language that the model does not know.
    """
    texts = sorted({utterance.text for utterance in corpus.values()})
    digits = {text: "".join(read_words(text)) for text in texts}
    if not {*DIGITS} <= {*digits.values()}:
        digits = dict(zip(texts, DIGITS, strict=False))
    said = defaultdict(lambda: defaultdict(list))
    for utterance in corpus.values():
        said[utterance.speaker][digits.get(utterance.text)].append(utterance)
    return {name: own for name, own in said.items() if all(len(own[digit]) >= 3 for digit in DIGITS)}


def more_alike(model, speakers):
    """The more alike half of the pairs, by the first voice network."""
    name, back_end = next(iter(model.calibration.back_ends.items()))
    means = {}
    for speaker, own in speakers.items():
        vectors = [Take.of(model.extractor, own[digit][0].load()).vector(name) for digit in DIGITS]
        mean = back_end.place(np.array(vectors)).mean(axis=0)
        means[speaker] = mean / np.linalg.norm(mean)
    pairs = sorted(combinations(speakers, 2), key=lambda pair: -means[pair[0]] @ means[pair[1]])
    return pairs[: len(pairs) // 2]


def takes_of(people, length, rng):
    """Every digit three times, in strings of this `length`, which the `people` say by turns."""
    first = rng.integers(min(len(own[digit]) for own in people for digit in DIGITS) - 2)
    texts = [
        (turn, part) for turn in range(3) for part in rng.permutation(DIGITS).reshape(-1, length).tolist()
    ]
    return [
        (Rendition(tuple(people[n % len(people)][d][first + turn] for d in text)).load(None), " ".join(text))
        for n, (turn, text) in enumerate(texts)
    ]


def refusal(model, takes):
    try:
        enrolling.from_strings(model, "", load_strings(model.extractor, takes))
    except EnrolmentError as error:
        return error.faults[0].code if error.faults else error.code
    return None


def session(model, own):
    """The takes after which a session has enrolled a speaker who answers each prompt, or None."""
    state, said = enrolling.start(model, "prompted"), Counter()
    while state.step.heard < 30:
        digits = state.step.prompt.split()
        parts = tuple(own[digit][said[digit] % len(own[digit])] for digit in digits)
        said.update(digits)
        state, enrolled = enrolling.add(model, state, Rendition(parts).load(None))
        if enrolled:
            return state.step.heard
    return None


def enrolments(model, speakers, other_words, length, count):
    rng, pairs = seeded("digits", length), more_alike(model, speakers)
    everyone = [speakers[name] for name in np.resize(list(speakers), count)]
    yield "honest", (takes_of([own], length, rng) for own in everyone)
    chosen = [pairs[at] for at in rng.permutation(len(pairs))[:count]]
    yield "two people by turns", (takes_of([speakers[name] for name in pair], length, rng) for pair in chosen)

    def spoilt(own, parts):
        takes = takes_of([own], length, rng)
        at = rng.integers(len(takes))
        takes[at] = Rendition(parts(own, takes[at][1].split())).load(None), takes[at][1]
        return takes

    def wrong(own, text):
        return tuple(own[str((int(digit) + 1) % 10) if digit == text[0] else digit][-1] for digit in text)

    def words(own, text):
        return tuple(other_words[at] for at in rng.integers(len(other_words), size=len(text)))

    yield "one wrong digit", (spoilt(own, wrong) for own in everyone[: count // 2])
    yield "one take of other words", (spoilt(own, words) for own in everyone[: count // 2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="digits-ar")
    parser.add_argument("--split", default="eval", help="choose settings on train only")
    parser.add_argument("--count", type=int, default=64, help="of honest and of shared enrolments")
    parser.add_argument("--length", type=int, action="append", choices=(1, 5), help="digits in a take")
    parser.add_argument("--corpora", type=Path)
    parser.add_argument("--world", type=Path)
    given = parser.parse_args()
    model, folders = load_world(given.world), require_corpora([given.corpus, "words"], given.corpora)
    corpus, words = (read_corpus(folders[name]).select(split=given.split) for name in (given.corpus, "words"))
    takes = Counter(session(model, own) for own in by_speaker(corpus).values())
    print("Honest sessions, by the takes that they needed:", dict(takes.most_common()), "\n")
    print("| digits in a take | enrolment | refused, % | of | codes |\n" + "|---" * 5 + "|")
    for length in (given.length or (5, 1)) if given.count else ():
        for kind, tried in enrolments(model, by_speaker(corpus), list(words.values()), length, given.count):
            codes = [refusal(model, takes) for takes in tried]
            found = ", ".join(
                f"{count} `{code}`" for code, count in Counter(filter(None, codes)).most_common()
            )
            print(
                f"| {length} | {kind} | {100 * np.mean([*map(bool, codes)]):.0f} | {len(codes)} | {found} |"
            )


if __name__ == "__main__":
    main()
