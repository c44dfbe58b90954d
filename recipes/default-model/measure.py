"""Measures a world model on the `eval` speakers, and prints the tables of docs/results.md."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from peers import GmmUbm, XVector
from sets import NAMES, THREE_WORDS, assessed, percent, show, source_of, trials_of

from picasso.batch.score_file import DETAILS
from picasso.batch.scoring import score_packed
from picasso.batch.system import System
from picasso.corpus import read_corpus
from picasso.corpus.public import require_corpora
from picasso.decision import DEFAULT_RISK
from picasso.engine.judgement import Judgement, conclude
from picasso.evaluation import cllr, difference, eer, min_cllr, pass_rate
from picasso.formats.files import load_world
from picasso.networks.embedder import Embedder
from picasso.parallel import Workers

# The peers learn from every third take of these corpora's `train` speakers.
FOR_PEERS = ("telephone", "words", "commands", "digits-ar")


def figures(assessment, llr, kinds, genders):
    targets, others = llr[kinds == "TC"], llr[kinds != "TC"]
    cells = {f"EER against {kind}": percent(assessment.figures(kind)["eer"]) for kind in ("IC", "TW")}
    cells |= {f"{kind} pass": f"{100 * pass_rate(llr[kinds == kind]):.1f}" for kind in ("TC", "IC", "TW")}
    cells["Cllr (its minimum)"] = f"{cllr(targets, others):.3f} ({min_cllr(targets, others):.3f})"
    cells["TC trials"] = str(len(targets))
    if {"f", "m"} <= {*genders}:
        by_sex = (eer(*(llr[(kinds == kind) & (genders == sex)] for kind in ("TC", "IC"))) for sex in "fm")
        cells["EER against IC, women and men"] = " and ".join(f"{100 * each:.1f}" for each in by_sex)
    return cells


def attempts(model, corpus, trials, rows):
    """Each call that has both of its sets is one attempt, of up to two presentations."""
    calls, ends = defaultdict(list), defaultdict(list)
    for trial, row, details in zip(trials, rows, rows.details.tolist(), strict=True):
        said, known = corpus[trial.utterance], dict(zip(DETAILS, details, strict=True))
        if trial.kind != "TW":
            calls[trial.kind, trial.model, said.speaker, said.session].append(Judgement(row[0], **known))
    for (kind, *_), heard in calls.items():
        if len(heard) == 2:
            ends[kind].append(conclude(model, heard, DEFAULT_RISK, limit=2))
    return {
        kind: {
            "attempts": str(len(results)),
            "accepted": f"{100 * np.mean([each.accepted for each in results]):.1f}",
            "asked again": f"{100 * np.mean([each.presentations > 1 for each in results]):.1f}",
        }
        for kind, results in ends.items()
    }


def main(given):
    names = given.only or NAMES
    folders = require_corpora({*map(source_of, names), *FOR_PEERS * bool(given.xvector)}, given.corpora)
    system, peers = System(load_world(given.world), given.mode), {}
    if given.xvector:
        speech = [u for name in FOR_PEERS for u in read_corpus(folders[name]).select(split="train").values()]
        peers = {
            "GMM-UBM": GmmUbm(speech[::3]),
            "x-vector": XVector(Embedder.load(given.xvector), speech[::3]),
        }
    tables = defaultdict(dict)
    for name in names:
        corpus, enrolments, trials = trials_of(name, folders)
        rows = score_packed(system, corpus, enrolments, trials, workers=Workers(given.jobs))
        llr, kinds = np.array([row[0] for row in rows]), np.array([trial.kind for trial in trials])
        genders = np.array([corpus[trial.utterance].gender for trial in trials])
        ours = assessed(given.mode, corpus, trials, llr)
        tables["ours"][name] = figures(ours, llr, kinds, genders)
        again = [row[1] == "repeat" for row, kind in zip(rows, kinds, strict=True) if kind == "TC"]
        tables["ours"][name]["TC asked again"] = f"{100 * np.mean(again):.1f}"
        if name == THREE_WORDS:
            tables["attempts"] = attempts(system.model, corpus, trials, rows)
        for label, peer in peers.items():
            theirs = assessed(label, corpus, trials, peer(corpus, enrolments, trials), calibrated=False)
            cells = tables["peers"].setdefault(name, {})
            cells[label] = f"{100 * theirs.figures('IC')['eer'].value:.1f}"
            cells[f"ours less the {label}"] = percent(difference(ours, theirs, kind="IC"))
    for table in tables.values():
        show(table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--world", type=Path)
    parser.add_argument("--mode", choices=("password", "fixed"), default="password")
    parser.add_argument("--only", action="append", choices=NAMES)
    parser.add_argument("--xvector", type=Path, help="compare with this network, and with a GMM-UBM")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--corpora", type=Path, help="a folder to look in before the usual places")
    main(parser.parse_args())
