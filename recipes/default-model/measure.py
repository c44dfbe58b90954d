"""Measures a world model on the `eval` speakers, and prints the tables of docs/results.md.

python recipes/default-model/measure.py [PART...] [--world FILE] [--only CORPUS] [--corpora DIR]
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile

from picasso import Risk
from picasso.audio import RATE
from picasso.batch.scoring import System, score_trials
from picasso.corpus import (
    Corpus,
    Utterance,
    make_trials,
    read_corpus,
    read_enrolments,
    read_scores,
    read_trials,
    write_table,
)
from picasso.corpus.public import require_corpora
from picasso.errors import EnrolmentError
from picasso.evaluation import act_dcf, assess, cllr, min_cllr, min_dcf, pass_rate, with_labels
from picasso.parallel import Workers
from picasso.training.development import join_words
from picasso.training.speech import seeded
from picasso.verifier import WorldModel
from picasso.verifier.screening import screen_password, screen_takes
from picasso.world import Take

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


def phrases(model, folders, workers):
    """Three words joined from one speaker's takes. The wrong phrases differ by a word or two."""
    words = read_corpus(require_corpora(["words"], arguments.corpora)["words"])
    said, renditions = join_words(list(words.select(split="eval").values()))
    (OUT / "phrases").mkdir(parents=True, exist_ok=True)
    joined = []
    for utterance in said:
        path = OUT / "phrases" / f"{utterance.id}.wav"
        soundfile.write(path, renditions[utterance.id].load(np.zeros(0)).samples, RATE)
        joined.append(Utterance(utterance.id, path, utterance.speaker, utterance.text))
    corpus = Corpus("phrases", joined)
    enrolments, trials = make_trials(corpus, nontargets=60)
    trials = [t for t in trials if len(corpus[enrolments[t.model][0]].text.split()) == 3 and t.kind != "IW"]
    show({"three words": figures(System(model), corpus, enrolments, trials, workers)})


def refusal(model, utterances):
    takes = [Take.of(model.extractor, utterance.load()) for utterance in utterances]
    try:
        screen_takes(takes)
        screen_password(model, takes)
    except EnrolmentError as error:
        return error.faults[0].code
    return None


def enrolment(model, folders, workers):
    """How often `enroll` refuses the listed enrolments, and the same with takes of other words."""
    columns = {}
    for name, folder in folders.items():
        corpus, enrolments, _ = listed(folder)
        honest, one_other, all_different = [[corpus[id] for id in ids] for ids in enrolments.values()], [], []
        for first, *rest in honest:
            same_call = [
                u for u in corpus.values() if (u.speaker, u.session) == (first.speaker, first.session)
            ]
            others = list({u.text: u for u in same_call if u.text != first.text}.values())
            others = [others[index] for index in seeded(first.id).permutation(len(others))]
            if len(others) >= len(rest):
                one_other.append([*rest, others[0]])
                all_different.append([first, *others[: len(rest)]])
        columns[name] = {}
        for row, attempts in (
            ("honest", honest),
            ("one other word", one_other),
            ("all different words", all_different),
        ):
            reasons = Counter(filter(None, workers.map(refusal, model, attempts)))
            columns[name][f"{row}: refused, %"] = (
                f"{100 * reasons.total() / len(attempts):.1f} of {len(attempts)}"
            )
            if row == "honest":
                columns[name]["their reasons"] = ", ".join(f"{n} {why}" for why, n in reasons.most_common())
    show(columns)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (passwords, fixed, phrases, enrolment)}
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
