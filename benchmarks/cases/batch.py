"""`picasso score` as users run it, from reading the lists to writing the scores, with the shipped model."""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import combinations, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import baseline, children_time, picasso_peak
from benchmarks.harness import Contender, Contest
from benchmarks.workloads import corpus_folder
from picasso.corpus import read_corpus, write_table

TESTS = 500


def score() -> Iterator[Contest]:
    """Many clients against each take, beside the installation in $BENCHMARK_BASELINE, by CPU time."""
    earlier = baseline()

    def check(ours: list[str], theirs: list[str]) -> None:
        """Each has its own shipped model, so a few decisions differ."""
        accepted = [["\taccept\t" in row for row in rows] for rows in (ours, theirs)]
        assert sum(a != b for a, b in zip(*accepted, strict=True)) < 0.01 * len(ours) and any(accepted[0])

    for corpus, models in (("words", 200), ("commands", 200)):
        with TemporaryDirectory() as folder:
            job = _Job(Path(folder), models=models, corpus=corpus)
            contenders = [
                Contender("Picasso", job.score, job.trials),
                Contender("the baseline", partial(job.score, interpreter=earlier), job.trials),
            ]
            label, peak = f"{corpus}: {job.trials:,} trials", partial(getattr, job, "peak_bytes")
            yield Contest(label, contenders, check, clock=children_time, rounds=1, peak_bytes=peak)


def workers() -> Iterator[Contest]:
    """Scoring with two workers and with one, by the wall clock."""
    with TemporaryDirectory() as folder:
        job = _Job(Path(folder), models=120)
        contenders = [
            Contender("--jobs 2", partial(job.score, jobs=2)),
            Contender("--jobs 1", job.score),
        ]
        yield _contest(f"{job.trials:,} trials", contenders, job, clock=time.perf_counter, rounds=3)


def growth_with_trials() -> Iterator[Contest]:
    """Time and memory from 10,000 trials to 100,000."""
    return _tenfold(20)


def million() -> Iterator[Contest]:
    """Time and memory from 100,000 trials to a million. It takes a quarter of an hour."""
    return _tenfold(200)


class _Job:
    """Every one of `models` passwords, each of two takes, against the same `TESTS` one-word takes."""

    def __init__(self, folder: Path, *, models: int, corpus: str = "words") -> None:
        self.folder, self.trials, self.peak_bytes = folder / str(models), models * TESTS, 0
        self._corpus = corpus_folder(corpus)
        utterances = list(read_corpus(self._corpus).values())
        tests = utterances[:: len(utterances) // TESTS][:TESTS]
        said = defaultdict(list)
        for utterance in sorted({*utterances} - {*tests}, key=lambda each: each.id):
            said[utterance.speaker, utterance.text].append(utterance.id)
        rounds = zip_longest(*(combinations(takes, 2) for takes in said.values()))
        pairs = list(islice((pair for each in rounds for pair in each if pair), models))
        enrolments = ((model, take) for model, pair in enumerate(pairs) for take in pair)
        trials = ((model, test.id) for model in range(models) for test in tests)
        write_table(self.folder / "enrol.tsv", ("model", "utterance"), enrolments)
        write_table(self.folder / "trials.tsv", ("model", "utterance"), trials)

    def score(self, *, jobs: int = 1, interpreter: str = sys.executable) -> list[str]:
        lists = "--enrol", self.folder / "enrol.tsv", "--trials", self.folder / "trials.tsv"
        out = self.folder / "scores.tsv"
        peak = picasso_peak(
            "score", self._corpus, *lists, "--out", out, "--jobs", jobs, interpreter=interpreter
        )
        if interpreter == sys.executable:
            self.peak_bytes = max(self.peak_bytes, peak)
        return out.read_text().splitlines()[1:]


def _tenfold(models: int) -> Iterator[Contest]:
    with TemporaryDirectory() as folder:
        few, many = (_Job(Path(folder), models=count) for count in (models, 10 * models))
        contenders = [
            Contender(f"{few.trials:,} trials", few.score),
            Contender(f"{many.trials:,} trials", many.score),
        ]
        yield _contest(
            f"{models:,} and {10 * models:,} models", contenders, many, clock=children_time, rounds=1
        )


def _contest(label: str, contenders: list[Contender], largest: _Job, **timing: object) -> Contest:
    def check(first: list[str], second: list[str]) -> None:
        """The trials that both have get the very same rows, and nearly all get a score."""
        assert len(second) == largest.trials and first == second[: len(first)]
        assert sum("-inf" in row for row in second) < 0.1 * len(second)

    return Contest(label, contenders, check, unit="run", peak_bytes=lambda: largest.peak_bytes, **timing)
