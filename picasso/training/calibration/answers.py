"""Development trials of prompted answers: joined from single words, or digits that were said in one go."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from picasso.corpus import Corpus, Utterance
from picasso.engine.prompts import PROMPT_DIGITS
from picasso.training.calibration.callers import MIN_VOCABULARY, callers
from picasso.training.calibration.renditions import Rendition
from picasso.training.calibration.weighting import ACROSS_CALLS
from picasso.training.calibration.words import Spans, align_words
from picasso.training.speech import seeded
from picasso.world import Extractor
from picasso.world.digits import DIGITS, meaning, read_words

# The lengths of one speaker's answers.
LENGTHS = (5, 3, 5, 1, 6, 4, 2, 5, 5, 5)
CALLERS = 14  # of one corpus, at most
IMPOSTORS = 4  # clients that each answer is also played to
NOISY, NOISY_SNR_DB = 0.25, (5.0, 30.0)
# Clients of connected digits have a take or two of each, where a real one has three.
CONNECTED_SHARE, CONNECTED_CLIENTS = 0.5, 60


class PromptTrial(NamedTuple):
    speaker: str  # who is claimed
    answer: Rendition
    prompt: tuple[str, ...]
    kind: str  # TC, IC or TW
    said: int  # the number of words in the answer
    suspects: tuple[int, ...] = ()  # for TW: one of these words of the prompt, at least, was not said so


class Answers(NamedTuple):
    """One corpus's clients, each with its takes and their words, and their trials."""

    enrolments: dict[str, list[tuple[Utterance, tuple[str, ...]]]]
    trials: list[PromptTrial]
    share: float
    # Some clients' single words, joined. Sessions enrol from strings, but not every word can be cut from one.
    strings: dict[str, list[Rendition]]


def joined_answers(corpus: Corpus) -> Answers:
    """Each answer with its own prompt, with near misses of it, and against others of the same gender."""
    people = dict(islice(callers(corpus).items(), CALLERS))
    known = {speaker: sorted({u.text for u in caller.enrolment}) for speaker, caller in people.items()}
    trials = []
    for speaker, caller in people.items():
        rng, gender = seeded("prompts", speaker), caller.enrolment[0].gender
        peers = [
            other for other in people if other != speaker and people[other].enrolment[0].gender == gender
        ]
        for number, length in enumerate(LENGTHS):
            call = caller.calls[number % len(caller.calls)]
            parts = tuple(call[index] for index in rng.permutation(len(call))[:length])
            answer = Rendition(parts, rng.uniform(*NOISY_SNR_DB) if rng.random() < NOISY else None)
            prompt = tuple(part.text for part in parts)
            trials.append(PromptTrial(speaker, answer, prompt, "TC", len(parts)))
            misses = _near_misses(prompt, known[speaker], rng)
            trials += (
                PromptTrial(speaker, answer, asked, "TW", len(parts), suspects) for asked, suspects in misses
            )
            claimable = [other for other in peers if {*prompt} <= {*known[other]}]
            trials += (
                PromptTrial(str(o), answer, prompt, "IC", len(parts))
                for o in rng.permutation(claimable)[:IMPOSTORS]
            )
    across_calls = any(c.calls[0][0].session != c.enrolment[0].session for c in people.values())
    return Answers(
        {name: [(u, (u.text,)) for u in each.enrolment] for name, each in people.items()},
        trials,
        ACROSS_CALLS if across_calls else 1,
        {name: _strings(people[name].enrolment) for name in list(people)[::2]},
    )


def _strings(said: Sequence[Utterance]) -> list[Rendition]:
    order = [said[index] for index in seeded(said[0].id).permutation(len(said))]
    return [Rendition(tuple(order[at : at + PROMPT_DIGITS])) for at in range(0, len(order), PROMPT_DIGITS)]


def connected_answers(corpus: Corpus, extractor: Extractor) -> Answers:
    """Each string of digits answers a client who enrolled from that speaker's other strings.

    Those seldom hold all ten digits, so an answer is the longest stretch of a string that the client knows.
    """
    words = {u: read_words(u.text) for u in corpus.values() if u.speaker}
    strings = [u for u, said in words.items() if len(said) > 2 and {*map(meaning, said)} <= {*DIGITS}]
    aligned = align_words(extractor, strings) if "hmm" in extractor.units else ()
    spans = {u: each for u, each in zip(strings, aligned, strict=False) if each}
    answers, by_speaker = Answers({}, [], CONNECTED_SHARE, {}), defaultdict(list)
    for string in spans:
        by_speaker[string.speaker].append(string)
    for own in list(spans)[:CONNECTED_CLIENTS]:
        takes = [(u, words[u]) for u in by_speaker[own.speaker] if u is not own]
        known, rng = {word for _, said in takes for word in said}, seeded("prompts", own.id)
        vocabulary = sorted({meaning(word): word for word in sorted(known)}.values())
        if len(vocabulary) < MIN_VOCABULARY or not (right := _known_part(own, words[own], spans[own], known)):
            continue
        (answer, prompt), answers.enrolments[own.id] = right, takes
        answers.trials.append(PromptTrial(own.id, answer, prompt, "TC", len(prompt)))
        for asked, suspects in _near_misses(prompt, vocabulary, rng):
            if [*map(meaning, asked)] != [*map(meaning, prompt)]:
                answers.trials.append(PromptTrial(own.id, answer, asked, "TW", len(prompt), suspects))
        peers = [u for u in spans if u.speaker != own.speaker and u.gender == own.gender]
        parts = (
            _known_part(u, words[u], spans[u], known)
            for u in map(peers.__getitem__, rng.permutation(len(peers)))
        )
        for answer, prompt in islice(filter(None, parts), IMPOSTORS):
            answers.trials.append(PromptTrial(own.id, answer, prompt, "IC", len(prompt)))
    return answers


def _known_part(
    string: Utterance, words: tuple[str, ...], spans: Spans, known: set[str]
) -> tuple[Rendition, tuple[str, ...]] | None:
    runs = [list(run) for fits, run in groupby(range(len(words)), lambda at: words[at] in known) if fits]
    if len(run := max(runs, key=len, default=[])) < 2:
        return None
    offset = string.segment[0] if string.segment else 0
    part = replace(string, segment=(offset + spans[run[0]][0], offset + spans[run[-1]][1]))
    return Rendition((part if len(run) < len(words) else string,)), words[run[0] : run[-1] + 1]


def _near_misses(
    said: tuple[str, ...], vocabulary: Sequence[str], rng: np.random.Generator
) -> Iterator[tuple[tuple[str, ...], tuple[int, ...]]]:
    """Prompts with a word changed, added or left out, or two swapped, and where they go wrong."""
    for at in rng.permutation(len(said))[:2].tolist():
        other = str(rng.choice([word for word in vocabulary if word != said[at]]))
        yield (*said[:at], other, *said[at + 1 :]), (at,)
    at = int(rng.integers(len(said) + 1))
    other = str(rng.choice([word for word in vocabulary if word not in said[max(at - 1, 0) : at + 1]]))
    yield (*said[:at], other, *said[at:]), tuple(range(max(at - 1, 0), min(at + 1, len(said)) + 1))
    if len(said) > 2 and said[at := int(rng.integers(1, len(said) - 1))] != said[at - 1]:
        yield (*said[: at - 1], said[at], said[at - 1], *said[at + 1 :]), (at - 1, at)
        yield (*said[:at], *said[at + 1 :]), (at - 1, at)
