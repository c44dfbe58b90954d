"""The test sets of docs/results.md: the corpora's own trials, and three-word passwords across calls."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import soundfile

from picasso.audio import RATE
from picasso.corpus import (
    Corpus,
    Trial,
    make_trials,
    read_corpus,
    read_enrolments,
    read_scores,
    read_trials,
    write_table,
)
from picasso.evaluation import assess, with_labels
from picasso.training.speech import seeded

THREE_WORDS = "three words"
NAMES = [THREE_WORDS, "telephone", "words", "commands", "digits-ar", "digits-en", "words-zh", "commands-ar"]
OUT = Path("exp/default-model")
IMPOSTOR_CALLS = 8  # for each three-word model


def source_of(name):
    return "telephone" if name == THREE_WORDS else name


def trials_of(name, folders):
    """Its corpus, its enrolments, and its trials of the kinds TC, IC and TW."""
    corpus = read_corpus(folder := folders[source_of(name)])
    if name == THREE_WORDS:
        return three_words(corpus.select(split="eval"))
    enrolments = read_enrolments(folder / "enrol.tsv", corpus)
    trials = read_trials(folder / "trials.tsv", corpus=corpus, enrolments=enrolments)
    return corpus, enrolments, [trial for trial in trials if trial.kind != "IW"]


def three_words(telephone):
    """Every three of a call's five words, joined. A call has two sets of them, and the first call's enrol.

    An impostor's call gives both of its sets, as a client's does, so that whole attempts can be judged.
    """
    sets, joined = defaultdict(list), []
    for word in sorted(telephone.values(), key=lambda word: word.text):
        sets[word.speaker, word.session, word.id.rsplit("-", 1)[1]].append(word)
    (folder := OUT / "three-words").mkdir(parents=True, exist_ok=True)
    for parts in (parts for words in sets.values() for parts in combinations(words, 3)):
        id = "+".join(part.id for part in parts)
        if not (path := folder / f"{id}.flac").exists():
            soundfile.write(path, np.concatenate([part.load().samples for part in parts]), RATE)
        joined.append(replace(parts[0], id=id, path=path, text=" ".join(part.text for part in parts)))
    corpus = Corpus("three-words", joined)
    enrolments, trials = make_trials(corpus, nontargets=10)
    trials = [trial for trial in trials if trial.kind in ("TC", "TW")]
    calls = defaultdict(lambda: defaultdict(list))
    for phrase in joined:
        calls[phrase.text, phrase.gender][phrase.speaker, phrase.session].append(phrase.id)
    for model, (first, *_) in enrolments.items():
        own = corpus[first]
        others = [ids for (speaker, _), ids in calls[own.text, own.gender].items() if speaker != own.speaker]
        for index in seeded(model).permutation(len(others))[:IMPOSTOR_CALLS]:
            trials += [Trial(model, id, "nontarget", "IC") for id in others[index]]
    return corpus, enrolments, trials


def assessed(system, corpus, trials, scores, **options):
    """The scores are also left in a file, for `picasso evaluate`."""
    lines = ([*trial[:4], repr(float(score))] for trial, score in zip(trials, scores, strict=True))
    write_table(
        path := OUT / f"{corpus.name}-{system}.tsv", ["model", "utterance", "label", "kind", "llr"], lines
    )
    return assess(with_labels(read_scores(path), corpus), **options)


def percent(estimate):
    return "{:.1f} ({:.1f} to {:.1f})".format(*(100 * each for each in (estimate.value, *estimate.interval)))


def show(rows):
    """Print `{row: {column: cell}}` as a Markdown table."""
    columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
    print("| | " + " | ".join(columns) + " |\n|" + "---|" * (len(columns) + 1))
    for row, cells in rows.items():
        print(f"| {row} | " + " | ".join(cells.get(column, "") for column in columns) + " |")
    print(flush=True)
