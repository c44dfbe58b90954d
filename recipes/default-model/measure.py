"""Measures a world model on the `eval` speakers, and prints the tables of docs/results.md.

python recipes/default-model/measure.py [PART...] [--world FILE] [--only CORPUS] [--corpora DIR]
"""

import argparse
from pathlib import Path

import numpy as np

from picasso import Risk
from picasso.batch.scoring import System, score_trials
from picasso.corpus import (
    read_corpus,
    read_enrolments,
    read_scores,
    read_trials,
    write_table,
)
from picasso.corpus.public import require_corpora
from picasso.evaluation import act_dcf, assess, cllr, min_cllr, min_dcf, pass_rate, with_labels
from picasso.parallel import Workers
from picasso.verifier import WorldModel

NAMES = ["telephone", "words", "commands", "digits-ar", "digits-en"]
OUT = Path("exp/default-model")


def show(columns):
    """Print `{column: {row: cell}}` as a Markdown table."""
    print("| | " + " | ".join(columns) + " |\n|" + "---|" * (len(columns) + 1))
    for row in next(iter(columns.values())):
        print(f"| {row} | " + " | ".join(cells[row] for cells in columns.values()) + " |")
    print()


def figures(system, corpus, enrolments, trials, workers):
    rows = score_trials(system, corpus, enrolments, trials, workers=workers)
    path = OUT / f"{corpus.name}-{system.mode}.tsv"
    lines = ([*trial[:4], repr(row[0])] for trial, row in zip(trials, rows, strict=True))
    write_table(path, ["model", "utterance", "label", "kind", "llr"], lines)
    assessment = assess(with_labels(read_scores(path), corpus))
    llr, kinds = np.array([row[0] for row in rows]), np.array([trial.kind for trial in trials])
    targets, others = llr[kinds == "TC"], llr[kinds != "TC"]

    cells = {}
    for kind in ("IC", "TW"):
        eer = assessment.figures(kind)["eer"]
        low, high = eer.interval
        cells[f"EER, TC against {kind}, %"] = f"{100 * eer.value:.1f} ({100 * low:.1f}–{100 * high:.1f})"
    for kind in ("TC", "IC", "TW"):
        cells[f"{kind} over the threshold, %"] = f"{100 * pass_rate(llr[kinds == kind], Risk()):.1f}"
    cells["Cllr / its minimum"] = f"{cllr(targets, others):.3f} / {min_cllr(targets, others):.3f}"
    for ratio in (1, 10, 100):
        actual, least = (cost(targets, others, Risk(cost_fa=ratio)) for cost in (act_dcf, min_dcf))
        cells[f"DCF at R = {ratio} / its minimum"] = f"{actual:.3f} / {least:.3f}"
    cells["TC trials"] = str(len(targets))
    cells["trials not scored (TC)"] = f"{np.isinf(llr).sum()} ({np.isinf(targets).sum()})"
    return cells


def listed(folder):
    corpus = read_corpus(folder)
    enrolments = read_enrolments(folder / "enrol.tsv", corpus)
    trials = read_trials(folder / "trials.tsv", corpus=corpus, enrolments=enrolments)
    return corpus, enrolments, list(trials)


def passwords(model, folders, workers):
    """Each corpus's own trials, with no text given."""
    show({name: figures(System(model), *listed(folder), workers) for name, folder in folders.items()})


def fixed(model, folders, workers):
    """The same trials, with the text of the enrolment takes given."""
    show(
        {name: figures(System(model, "fixed"), *listed(folder), workers) for name, folder in folders.items()}
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (passwords, fixed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--world", type=Path)
    parser.add_argument("--only", action="append", choices=NAMES)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--corpora", type=Path, help="a folder to look in before the usual places")
    arguments = parser.parse_args()
    folders = require_corpora(arguments.only or NAMES, arguments.corpora)
    for part in arguments.parts:
        parts[part](WorldModel.load(arguments.world), folders, Workers(arguments.jobs))
