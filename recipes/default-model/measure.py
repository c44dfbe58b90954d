"""Measures the shipped model and a strong one on the `eval` speakers, for docs/results.md."""

import argparse
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np
from peers import GmmUbm
from sets import NAMES, OUT, THREE_WORDS, assessed, percent, show, source_of, trials_of

from picasso.batch.score_file import DETAILS
from picasso.batch.scoring import score_packed
from picasso.batch.system import System
from picasso.corpus import read_corpus
from picasso.corpus.public import require_corpora
from picasso.decision import DEFAULT_RISK
from picasso.engine.result import Judgement, conclude
from picasso.evaluation import cllr, difference, eer, min_cllr, pass_rate
from picasso.formats.files import load_world
from picasso.parallel import Workers
from picasso.training.calibration.embedder import NARROW

# The GMM-UBM learns from every third take of these corpora's `train` speakers.
FOR_PEERS = ("telephone", "words", "commands", "digits-ar")
PAIRS = ("shipped", "GMM-UBM"), ("strong", "GMM-UBM"), ("strong", "shipped"), ("strong", "network alone")


def figures(llr, again, kinds, genders):
    scored = np.isfinite(llr)
    targets, others = llr[scored & (kinds == "TC")], llr[scored & (kinds != "TC")]
    cells = {
        f"EER against {k}": f"{100 * eer(llr[kinds == 'TC'], llr[kinds == k]):.1f}" for k in ("IC", "TW")
    }
    cells |= {f"{kind} pass": f"{100 * pass_rate(llr[kinds == kind]):.1f}" for kind in ("TC", "IC", "TW")}
    cells["Cllr (its minimum)"] = f"{cllr(targets, others):.3f} ({min_cllr(targets, others):.3f})"
    cells["TC asked again"] = f"{100 * again[kinds == 'TC'].mean():.1f}"
    cells["TC trials (unscored)"] = f"{sum(kinds == 'TC')} ({sum(kinds == 'TC') - len(targets)})"
    if {"f", "m"} <= {*genders}:
        by_sex = (eer(*(llr[(kinds == kind) & (genders == sex)] for kind in ("TC", "IC"))) for sex in "fm")
        cells["EER against IC, women and men"] = " and ".join(f"{100 * each:.1f}" for each in by_sex)
    return cells


def attempts(model, corpus, trials, rows):
    """Each call that has both of its sets is one attempt, of up to two presentations."""
    calls, ends = defaultdict(list), defaultdict(list)
    for trial, (llr, _, *details) in zip(trials, rows.tolist(), strict=True):
        said, known = corpus[trial.utterance], dict(zip(DETAILS, details, strict=False))
        if trial.kind != "TW":
            calls[trial.kind, trial.model, said.speaker, said.session].append(Judgement(llr, **known))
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


def kept(name, compute):
    """Scores are kept on disk, so that a run can be stopped, or done a set at a time."""
    if not (path := OUT / "scores" / f"{name}.npy").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, compute())
    return np.load(path)


def scored(model, corpus, enrolments, trials, jobs):
    """(trials, columns): the llr, whether it asks again, the `DETAILS`, and any outside network's cosine."""
    measures = [NARROW] * (NARROW in model.extractor.voices)
    rows = score_packed(System(model), corpus, enrolments, trials, workers=Workers(jobs), measures=measures)
    return np.column_stack([[(row[0], row[1] == "repeat") for row in rows], rows.details])


def main(given):
    names = given.only or NAMES
    folders = require_corpora({*map(source_of, names), *FOR_PEERS}, given.corpora)
    models = {"shipped": load_world(given.world)} | (
        {"strong": load_world(given.strong)} if given.strong else {}
    )
    speech = [u for name in FOR_PEERS for u in read_corpus(folders[name]).select(split="train").values()]
    gmm_ubm, tables = cache(lambda: GmmUbm(speech[::3])), defaultdict(dict)
    for name in names:
        corpus, _, trials = protocol = trials_of(name, folders)
        kinds = np.array([trial.kind for trial in trials])
        genders = np.array([corpus[trial.utterance].gender for trial in trials])
        wide = corpus[trials[0].utterance].load().wide is not None
        scores = {"GMM-UBM": kept(f"{name}-gmm-ubm", lambda: gmm_ubm()(*protocol))}  # noqa: B023
        for label, model in models.items():
            key = f"{name}-{model.id[:12]}{'-wide' * (wide and NARROW in model.extractor.voices)}"
            rows = kept(key, partial(scored, model, *protocol, given.jobs))
            scores[label] = rows[:, 0]
            if NARROW in model.extractor.voices:
                scores["network alone"] = np.nan_to_num(rows[:, -1], nan=-np.inf)
            tables[label][name] = figures(rows[:, 0], rows[:, 1], kinds, genders)
            by_voice = eer(*(rows[kinds == kind, 2] for kind in ("TC", "IC")))
            tables[label][name]["EER against IC by speaker_llr"] = f"{100 * by_voice:.1f}"
            if name == THREE_WORDS:
                tables[f"{label}, whole attempts"] = attempts(model, corpus, trials, rows)
        judged = {
            label: assessed(label, corpus, trials, each, calibrated=False) for label, each in scores.items()
        }
        tables["EER against IC"][name] = {
            label: percent(a.figures("IC")["eer"]) for label, a in judged.items()
        }
        tables["paired differences"][name] = {
            f"{ours} less {theirs}": percent(difference(judged[ours], judged[theirs], kind="IC"))
            for ours, theirs in PAIRS
            if {ours, theirs} <= judged.keys()
        }
    for title, table in tables.items():
        print(title, end="\n\n")
        show(table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--world", type=Path, help="in place of the shipped model")
    parser.add_argument("--strong", type=Path, help="a model from `picasso train --embedder`")
    parser.add_argument("--only", action="append", choices=NAMES)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--corpora", type=Path, help="a folder to look in before the usual places")
    main(parser.parse_args())
