"""How many decisions change when trials are streamed through the end-pointer, and how soon they come.

    python -m benchmarks.live.decisions [CORPUS...] [--split eval]

It prints the table of docs/live.md. Each recording is streamed once, for all of its trials.
"""

import argparse
import time
from collections import defaultdict
from functools import cache

import numpy as np

from benchmarks.live.lines import FRAME, on_a_line
from picasso.audio import RATE
from picasso.audio.endpointing import EndPointer
from picasso.batch.system import System
from picasso.corpus import make_trials, read_corpus, read_enrolments, read_trials
from picasso.corpus.public import require_corpora
from picasso.engine.judge import Judge
from picasso.engine.judgement import conclude
from picasso.formats.files import load_world
from picasso.world.strings import Answer


def stream(line):
    """The first take on the line, and when it was given. The noise goes on until the end-pointer gives up."""
    end_pointer, line = EndPointer(), np.concatenate([line, np.tile(line[-RATE:], 30)])
    for end in range(FRAME, len(line), FRAME):
        if (take := end_pointer.feed(line[end - FRAME : end])) is not None:
            return take, end / RATE
    raise AssertionError("the end-pointer never gave up")


def measure(system, folder, split):
    """Each trial's (is it a target, the file's decision, the stream's), and each recording's delay."""
    corpus, model, rng = read_corpus(folder), system.model, np.random.default_rng(0)
    if split == "eval":
        enrolments = read_enrolments(folder / "enrol.tsv", corpus)
        trials = read_trials(folder / "trials.tsv", corpus=corpus, enrolments=enrolments)
    else:
        enrolments, trials = make_trials(corpus.select(split=split), nontargets=5)
    claims = defaultdict(list)
    for trial in trials:
        claims[trial.utterance].append(trial)

    @cache
    def client(name):
        return Judge(model, system.voiceprint([corpus[id] for id in enrolments[name]]))

    def decide(name, answer):
        return conclude(model, [client(name).hear(answer, ()).judgement], system.risk).decision

    decisions, delays = [], []
    for id, its_trials in claims.items():
        recording = corpus[id].load()
        line, speech_ends = on_a_line(recording.samples, rng)
        take, given = stream(line)
        answers = Answer(model.extractor, recording), Answer(model.extractor, take)
        client(its_trials[0].model)
        started = time.process_time()
        decide(its_trials[0].model, answers[1])
        delays.append(given - speech_ends + time.process_time() - started)
        decisions += [(t.kind == "TC", *(decide(t.model, answer) for answer in answers)) for t in its_trials]
    return decisions, np.array(delays)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="*", default=["telephone", "words"])
    parser.add_argument("--split", default="eval", help="`train` makes development trials, for tuning")
    options, system = parser.parse_args(), System(load_world())
    folders = require_corpora(options.corpora)
    print(
        "| corpus | trials | changed | of targets | targets accepted | others accepted | within 0.8 s | p95 |"
    )
    print("|---|" + "--:|" * 7)
    for name in options.corpora:
        decisions, delays = measure(system, folders[name], options.split)
        target, file, streamed = map(np.array, zip(*decisions, strict=True))
        changed, delays = file != streamed, delays[np.isfinite(delays)]
        accepted = (
            f"{(file[which] == 'accept').mean():.2%} → {(streamed[which] == 'accept').mean():.2%}"
            for which in (target, ~target)
        )
        cells = f"{len(target):,}", f"{changed.mean():.1%}", f"{changed[target].mean():.1%}", *accepted
        timing = f"{(delays <= 0.8).mean():.1%}", f"{np.quantile(delays, 0.95):.2f} s"
        print("|", " | ".join([f"`{name}`", *cells, *timing]), "|", flush=True)


if __name__ == "__main__":
    main()
