"""Whether a job of ten times the size costs about ten times as much."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.commands import children_time, picasso_peak
from benchmarks.harness import Contender, Contest
from benchmarks.workloads import corpus_folder
from picasso import Result, Verifier
from picasso.audio import RATE
from picasso.corpus import Utterance, read_corpus, write_table
from picasso.formats.files import load_calibration
from picasso.store import Bundle, Entry, Store


def prompt() -> Iterator[Contest]:
    """Answers of 40 digits and of 5, joined from one speaker's single digits. Times are for one digit."""
    corpus, takes, rng = read_corpus(corpus_folder("digits-en")), defaultdict(list), random.Random(0)
    for utterance in corpus.select(speaker=next(iter(corpus.values())).speaker).values():
        takes[utterance.text].append(utterance.load())

    def answer(verifier: Verifier, digits: int) -> Contender:
        words = rng.choices(list(takes), k=digits)
        samples = np.concatenate([np.pad(rng.choice(takes[word][3:]).samples, 400) for word in words])
        verify = partial(verifier.verify, "client", (samples, RATE), prompt=" ".join(words))
        return Contender(f"{digits} digits", verify, digits)

    def check(*results: Result) -> None:
        assert all(result.speaker_llr > 0 for result in results)

    with TemporaryDirectory() as folder, Verifier.open(f"{folder}/clients.db", guarded=False) as verifier:
        verifier.enroll_prompted(
            "client", [(take, word) for word, each in takes.items() for take in each[:3]]
        )
        yield Contest("a whole verify", [answer(verifier, 40), answer(verifier, 5)], check, unit="digit")


def commands() -> Iterator[Contest]:
    """Five commands at a usual size and at ten times that, by CPU time. The memory is the larger run's."""
    jobs = {
        "corpus check, 200 takes": (_check, 200),
        "extract, 200 takes": (_extract, 200),
        "clients enroll, 25 clients": (_enroll, 25),
        "calibrate, 12 speakers": (_calibrate, 12),
        "history --csv, 10,000 events": (_history, 10_000),
    }
    for label, (job, size) in jobs.items():
        with TemporaryDirectory() as small, TemporaryDirectory() as large:
            yield _tenfold(label, job(Path(small), size), job(Path(large), 10 * size))


# A command's arguments, and how to count what it has made.
Job = tuple[list[object], Callable[[], int]]


def _tenfold(label: str, *jobs: Job) -> Contest:
    peaks = []

    def run(job: Job) -> int:
        peaks.append(picasso_peak(*job[0]))
        return job[1]()

    def check(few: int, many: int) -> None:
        assert 0 < 5 * few < many

    contenders = [
        Contender(name, partial(run, job)) for name, job in zip(("usual", "tenfold"), jobs, strict=True)
    ]
    return Contest(label, contenders, check, "run", children_time, rounds=1, peak_bytes=lambda: max(peaks))


def _manifest(folder: Path, utterances: list[Utterance]) -> Path:
    rows = [(each.id, each.path, each.speaker, each.text, "train") for each in utterances]
    write_table(path := folder / "utterances.tsv", ("utterance", "path", "speaker", "text", "split"), rows)
    return path


def _words(takes: int) -> list[Utterance]:
    return list(islice(read_corpus(corpus_folder("words")).values(), takes))


def _check(folder: Path, takes: int) -> Job:
    return ["corpus", "check", _manifest(folder, _words(takes))], lambda: takes


def _extract(folder: Path, takes: int) -> Job:
    arguments = ["extract", _manifest(folder, _words(takes)), "--out", folder / "out"]
    return arguments, lambda: sum(path.stat().st_size for path in (folder / "out").rglob("*"))


def _enroll(folder: Path, clients: int) -> Job:
    said, words, store = defaultdict(list), _words(10**6), folder / "clients.db"
    for utterance in words:
        said[utterance.speaker, utterance.text].append(utterance.id)
    rows = [(name, id) for name, ids in zip(range(clients), said.values(), strict=False) for id in ids[:3]]
    write_table(folder / "enrol.tsv", ("model", "utterance"), rows)

    def enrolled() -> int:
        with Verifier.open(store) as verifier:
            return len(verifier.clients())

    lists = _manifest(folder, words), "--enrol", folder / "enrol.tsv"
    return ["clients", "enroll", *lists, "--store", store], enrolled


def _calibrate(folder: Path, speakers: int) -> Job:
    """The speakers get new names, since `calibrate` leaves out those whom the model has heard."""
    corpus, numbers = read_corpus(corpus_folder("commands")), defaultdict(count().__next__)
    chosen = [each for each in corpus.values() if numbers[each.speaker] < speakers]
    chosen = [replace(each, speaker=f"s{numbers[each.speaker]}") for each in chosen]
    out = folder / "own.calibration"
    return ["calibrate", _manifest(folder, chosen), "--out", out], lambda: len(load_calibration(out).speakers)


def _history(folder: Path, events: int) -> Job:
    with Store(path := folder / "clients.db") as store, store.transaction("create") as tables:
        for number in range(100):
            tables.add(Bundle.new(f"client {number}", b"voice", b"world"))
        for number in range(events):
            details = {"kind": "attempt", "decision": "accept", "llr": 5.0, "reference": f"case {number}"}
            tables.events.put(f"client {number % 100}", Entry(time.time() - number, details))
    out = folder / "events.csv"
    return ["history", "--store", path, "--csv", out], lambda: len(out.read_text().splitlines()) - 1
