"""Whether only the password is judged: among beeps, echoes and other words, and with one word wrong.

Prints the tables of this folder's README. Every trial is one presentation, at the default risk.
"""

import argparse
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from picasso.batch.system import System
from picasso.client.words import Said
from picasso.corpus import make_trials, read_corpus, read_enrolments, read_trials
from picasso.corpus.public import require_corpora
from picasso.decision import DEFAULT_RISK
from picasso.engine.draft import Draft
from picasso.engine.judge import Judge
from picasso.engine.result import conclude
from picasso.errors import EnrolmentError
from picasso.formats.files import load_world
from picasso.parallel import Workers
from picasso.training.calibration.callers import callers, passwords
from picasso.training.calibration.conditions import disturbed
from picasso.training.calibration.renditions import LINE_SOUNDS, WRONG_RATES, Rendition
from picasso.training.speech import seeded
from picasso.world.strings import Answer

IN_THE_TEST = (*LINE_SOUNDS, "music", "words", "twice", "television", "late start", "lost packets", "guesses")
CORPORA = {
    "eval": ("telephone", "words", "commands", "digits-ar", "words-zh", "commands-ar"),
    "train": ("telephone", "words-more", "commands-ar-more"),
}
TARGETS, IMPOSTORS = 2, 4  # tests of each client


def hear(model, rendition):
    return Said(Answer(model.extractor, rendition.load(np.zeros(0))), ())


def enrol(model, renditions):
    """As `picasso score` does: from whichever takes have speech. None if there are none."""
    takes = [hear(model, each) for each in renditions]
    try:
        return Judge(
            model, Draft(model.extractor, takes, transcriber=model.calibration.transcriber).voiceprint
        )
    except EnrolmentError:
        return None


def decide(model, client, rendition):
    """Whether it is over the threshold, and whether it is rejected with no second chance."""
    if client is None:
        return False, False
    result = conclude(model, [client.hear(*hear(model, rendition)).judgement], DEFAULT_RISK)
    return result.reliability is not None and result.llr > result.threshold, result.decision == "reject"


def clients(corpus, count):
    """Some models: each one's enrolment takes, its own tests, and those of impostors who know the word."""
    enrolments, trials = make_trials(corpus, nontargets=IMPOSTORS)
    tests = defaultdict(list)
    for trial in trials:
        tests[trial.model, trial.kind].append(corpus[trial.utterance])
    names = seeded(corpus.name).permutation(sorted(enrolments))[:count].tolist()
    return [([corpus[id] for id in enrolments[n]], tests[n, "TC"][:TARGETS], tests[n, "IC"]) for n in names]


def sounds_of(shared, caller):
    (model, speech), (takes, own, others) = shared, caller
    plain, found = enrol(model, [Rendition((u,)) for u in takes]), defaultdict(list)
    for kind, tests in (("clients", own), ("impostors", others)):
        found["nothing", kind] = [decide(model, plain, Rendition((u,))) for u in tests]
    for sound in (*LINE_SOUNDS, *WRONG_RATES):
        on_line = partial(disturbed, disturbance=sound, speech=speech, line=takes[0].id)
        client = enrol(model, map(on_line, takes))
        for kind, tests in (("clients", own), ("impostors", others)):
            found[f"{sound}, in every take", kind] = [decide(model, client, on_line(u)) for u in tests]
    for sound in IN_THE_TEST:
        for kind, tests in (("clients", own), ("impostors", others[:1])):
            found[f"{sound}, in the test", kind] = [
                decide(model, plain, disturbed(u, sound, speech)) for u in tests
            ]
    return found


def sounds(model, corpora, given):
    """Each client has a line of its own, whose sound the impostors get too."""
    found = defaultdict(list)
    for corpus in corpora:
        shared = model, list(corpus.values())
        for each in given.workers.map(sounds_of, shared, clients(corpus, given.clients)):
            for key, outcomes in each.items():
                found[key] += outcomes
    print("| | clients pass, % | clients rejected outright, % | impostors pass, % |\n|---|---|---|---|")
    for row in dict.fromkeys(row for row, _ in found):
        own, others = (100 * np.mean(found[row, kind], axis=0) for kind in ("clients", "impostors"))
        print(f"| {row} | {own[0]:.1f} | {own[1]:.1f} | {others[0]:.1f} |")
    print({kind: len(found["nothing", kind]) for kind in ("clients", "impostors")}, "trials\n")


def words_of(model, password):
    client = enrol(model, password.takes)
    return [(kind, decide(model, client, test)[0]) for kind, test in password.tests]


def words(model, corpora, given):
    """Passwords of three and five words, joined from one speaker's takes."""
    kinds = "right", "changed", "missing", "impostor"
    print("| passes, % (trials) | words | " + " | ".join(kinds) + " |\n" + "|---" * 6 + "|")
    for corpus in corpora:
        for length in (3, 5):
            made = passwords(callers(corpus), length, each=max(given.clients // 20, 1), tests=3)
            found = [outcome for each in given.workers.map(words_of, model, made) for outcome in each]
            passed = [[over for tried, over in found if tried == kind] for kind in kinds]
            cells = (f"{100 * np.mean(each):.1f} ({len(each)})" if each else "" for each in passed)
            print(f"| {corpus.name} | {length} | " + " | ".join(cells) + " |")
    print()


def refusal(model, utterances):
    return System(model).enrol(utterances)[1]


def enrolment(model, corpora, given):
    """Honest enrolments, and the same with the last take swapped for another word or another person's."""
    print(
        "| refused, % | honest | one other word | one other person | honest ones' codes |\n"
        + "|---" * 5
        + "|"
    )
    for corpus in corpora:
        speech, tried = list(corpus.values()), defaultdict(list)
        for takes, _, others in clients(corpus, 3 * given.clients):
            tried["honest"].append(takes)
            tried["word"] += [
                [*takes[:-1], other] for other in disturbed(takes[0], "words", speech).others[:1]
            ]
            tried["person"] += [[*takes[:-1], other] for other in others[:1]]
        codes = {
            row: Counter(filter(None, given.workers.map(refusal, model, each))) for row, each in tried.items()
        }
        cells = [f"{100 * codes[row].total() / len(each):.1f} ({len(each)})" for row, each in tried.items()]
        reasons = ", ".join(f"{count} {code}" for code, count in codes["honest"].most_common())
        print(f"| {corpus.name} | {' | '.join(cells)} | {reasons} |")
    print()


def speech(model, corpora, given):
    """Every take of every corpus, each of which holds a word."""
    print("| | takes | called `no-speech` |\n|---|---|---|")
    for corpus in corpora:
        missed = sum(not Answer(model.extractor, each.load()).take.surely_speech for each in corpus.values())
        print(f"| {corpus.name} | {len(corpus)} | {missed} |")
    print()


def sentences(model, corpora, given):
    """The password inside a real sentence, on a later call."""
    folder = require_corpora(["telephone-sentences"], given.corpora)["telephone-sentences"]
    corpus, counts = read_corpus(folder), Counter()
    enrolments = read_enrolments(folder / "enrol.tsv", corpus)
    judges = {
        name: enrol(model, [Rendition((corpus[id],)) for id in ids]) for name, ids in enrolments.items()
    }
    for trial in read_trials(folder / "trials.tsv", corpus=corpus, enrolments=enrolments):
        if trial.kind == "TC":
            said = corpus[trial.utterance]
            heard = judges[trial.model].hear(*hear(model, Rendition((said,)))).judgement
            start, end = (float(said.columns[f"password_{edge}"]) for edge in ("start", "end"))
            counts["found"] += (
                heard.start is not None and max(abs(heard.start - start), abs(heard.end - end)) < 0.25
            )
            result = conclude(model, [heard], DEFAULT_RISK)
            counts.update(["sentences", f"{result.decision} ({result.reason})"])
    print(dict(counts.most_common()), "\n")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sounds, words, enrolment, speech, sentences)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--split", choices=CORPORA, default="eval", help="choose settings on train only")
    parser.add_argument("--only", action="append", metavar="CORPUS")
    parser.add_argument("--clients", type=int, default=40, help="from each corpus")
    parser.add_argument("--corpora", type=Path)
    parser.add_argument("--world", type=Path)
    parser.add_argument("--jobs", type=lambda jobs: Workers(int(jobs)), default="2", dest="workers")
    arguments = parser.parse_args()
    folders = require_corpora(arguments.only or CORPORA[arguments.split], arguments.corpora)
    chosen = [read_corpus(folder).select(split=arguments.split) for folder in folders.values()]
    for name in arguments.parts:
        parts[name](load_world(arguments.world), chosen, arguments)
