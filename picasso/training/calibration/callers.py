"""Speakers with a vocabulary of repeated words, and passwords of several words that are joined from it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from picasso.corpus import Corpus, Utterance
from picasso.corpus.protocol import natural_order
from picasso.training.calibration.renditions import Rendition
from picasso.training.speech import seeded

# Any text that speakers repeat can stand for a word, and a client needs this many to have rivals.
MIN_VOCABULARY, MAX_VOCABULARY = 3, 10


class Caller(NamedTuple):
    """One speaker's enrolment takes, and the takes of each later call."""

    enrolment: list[Utterance]
    calls: list[list[Utterance]]


class Password(NamedTuple):
    """Its enrolment takes, and its tests by what each is: "right", "changed", "missing" or "impostor"."""

    takes: tuple[Rendition, ...]
    tests: list[tuple[str, Rendition]]


def by_phrase(corpus: Corpus) -> list[Utterance]:
    """Its utterances with one spelling of each text, so that `Open` is no wrong phrase for `open`."""
    return [replace(utterance, text=utterance.phrase) for utterance in corpus.values()]


def callers(corpus: Corpus, *, takes: int = 3) -> dict[str, Caller]:
    """Each speaker enrols a text's first `takes`, and answers with other sessions if there are any."""
    utterances = by_phrase(corpus)
    counts = Counter(utterance.text for utterance in utterances if utterance.text)
    vocabulary = {text for text, _ in counts.most_common(MAX_VOCABULARY)}
    sessions: dict[str, dict[str, list[Utterance]]] = defaultdict(lambda: defaultdict(list))
    for utterance in utterances:
        if utterance.speaker and utterance.text in vocabulary:
            sessions[utterance.speaker][utterance.session].append(utterance)
    found = {}
    for speaker, said in sessions.items():
        first, *later = (said[session] for session in sorted(said, key=natural_order))
        texts = [utterance.text for utterance in first]
        enrolment = [
            u for n, u in enumerate(first) if texts[:n].count(u.text) < takes and texts.count(u.text) > 1
        ]
        known = {utterance.text for utterance in enrolment}
        calls = [[u for u in call if u.text in known and u not in enrolment] for call in later or [first]]
        if len(known) >= MIN_VOCABULARY and any(calls):
            found[speaker] = Caller(enrolment, list(filter(None, calls)))
    return found


def passwords(people: dict[str, Caller], length: int, *, each: int = 1, tests: int = 2) -> Iterator[Password]:
    """`each` passwords of `length` words for every caller. A wrong test has one word changed or missing."""
    for speaker, caller in people.items():
        rng, enrolled = seeded("passwords", speaker, length), _by_text(caller.enrolment)
        gender = caller.enrolment[0].gender
        peers = [p for name, p in people.items() if name != speaker and p.enrolment[0].gender == gender]

        def say(words: Sequence[str], calls: Sequence[list[Utterance]]) -> Rendition | None:
            said = _by_text(calls[int(rng.integers(len(calls)))])  # noqa: B023
            if not said.keys() >= {*words}:
                return None
            return Rendition(tuple(said[word][rng.integers(len(said[word]))] for word in words))  # noqa: B023

        for _ in range(each if len(enrolled) >= length else 0):
            words, found = rng.permutation(sorted(enrolled))[:length].tolist(), []
            for at in rng.integers(length, size=tests):
                other = str(rng.choice([word for word in sorted(enrolled) if word != words[at]]))
                found += [
                    ("right", say(words, caller.calls)),
                    ("changed", say([*words[:at], other, *words[at + 1 :]], caller.calls)),
                    ("missing", say([*words[:at], *words[at + 1 :]], caller.calls)),
                    ("impostor", say(words, peers[rng.integers(len(peers))].calls) if peers else None),
                ]
            takes = tuple(map(Rendition, zip(*(enrolled[word] for word in words), strict=False)))
            yield Password(takes, [(kind, test) for kind, test in found if test])


def _by_text(utterances: Sequence[Utterance]) -> dict[str, list[Utterance]]:
    found = defaultdict(list)
    for utterance in utterances:
        found[utterance.text].append(utterance)
    return dict(found)
