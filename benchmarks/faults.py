"""Kills, a full disk and eight writers, against real enrolments and updates. It stops at the first loss.

    python benchmarks/faults.py [--kills 200] [--folder DIR]

Enrolment gives the same bytes every time, so a stored client is whole only if it equals a known voiceprint.
"""

import argparse
import multiprocessing
import os
import random
import resource
import signal
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from picasso import PicassoError, Verifier
from picasso.audio import RATE, load
from picasso.audio.fingerprints import Memory
from picasso.guard import learning
from picasso.store import Store

FORK = multiprocessing.get_context("fork")  # a child starts with everything loaded
DEMO = Path(__file__).parents[1] / "demo" / "takes"
TAKES = [load(DEMO / f"client-{number}.flac") for number in range(1, 6)]
ABSENT, ENROLLED, UPDATED = range(3)
# So that some kills meet the first write, which creates the store and copies the world model into it.
KILLS_A_STORE = 20


class Announcing(Store):
    """A store that says when each write begins, and when it has been committed."""

    def __init__(self, path):
        super().__init__(path)
        self.say = lambda event: None

    @contextmanager
    def transaction(self, mode="read"):
        say = self.say if mode != "read" else lambda event: None
        say("writing")
        with super().transaction(mode) as tables:
            yield tables
        say("committed")


class Bench:
    def __init__(self, path):
        self.store = Announcing(path)
        self.verifier = Verifier(self.store)
        self.verifier.enroll("known", TAKES[:3])
        self.verifier.update("known", TAKES[3:4])
        known = self.store.get("known")
        self.states = {known.enrolled: ENROLLED, known.voiceprint: UPDATED}
        self.llr = Verifier(self.store, guarded=False).verify("known", TAKES[4]).llr

    def work(self, name):
        self.verifier.enroll(name, TAKES[:3])
        self.verifier.update(name, TAKES[3:4])

    def state(self, name):
        """How far `work` got. A client that is half written raises an error."""
        with self.store.transaction() as tables:
            record = tables.clients.get(name)
        return self.states[record.voiceprint] if record else ABSENT

    def check(self, expected):
        """Every client is as `expected`, there is no other, and SQLite finds nothing amiss."""
        assert {name: self.state(name) for name in expected} == expected
        assert {each.name for each in self.verifier.clients()} == {
            name for name in expected if expected[name]
        }
        with closing(sqlite3.connect(self.store.path)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        with Verifier.open(self.store.path, guarded=False) as fresh:
            for name in [name for name in expected if expected[name] == UPDATED][-1:]:
                assert fresh.verify(name, TAKES[4]).llr == self.llr

    def empty(self):
        self.store.path.unlink()


def start(job, *arguments):
    process = FORK.Process(target=job, args=arguments)
    process.start()
    return process


def kills(bench, count, rng):
    """Half come at any moment of the work, and half within a write, which is only a small part of it."""

    def child(name, pipe):
        bench.store.say = pipe.send
        bench.work(name)
        signal.pause()

    def launch(name):
        heard, said = FORK.Pipe(duplex=False)
        process = start(child, name, said)
        said.close()
        return process, heard

    process, heard = launch("timed")
    began = time.monotonic()
    moments = [heard.recv() and time.monotonic() - began for _ in range(4)]
    process.kill(), process.join()
    write_seconds, tally, expected = max(np.diff(moments)[::2]), Counter(), {}
    for number in range(count):
        if number % KILLS_A_STORE == 0:
            bench.empty()
            expected.clear()
        process, heard = launch(name := f"client {number}")
        aimed = number % 2 == 0
        events = [heard.recv() for _ in range(rng.choice([1, 3]) if aimed else 0)]
        time.sleep(rng.uniform(0, write_seconds if aimed else moments[-1]))
        process.kill(), process.join()
        assert process.exitcode == -signal.SIGKILL
        with suppress(EOFError):
            while True:
                events.append(heard.recv())
        tally["left a journal"] += Path(f"{bench.store.path}-journal").exists()
        tally["came inside a write"] += len(events) % 2
        expected[name] = bench.state(name)
        assert events.count("committed") <= expected[name] <= events.count("writing")
        tally[("left no client", "left it enrolled", "left it updated")[expected[name]]] += 1
        if number % KILLS_A_STORE == KILLS_A_STORE - 1 or number == count - 1:
            bench.check(expected)
    return f"{count} kills: " + ", ".join(f"{times} {what}" for what, times in sorted(tally.items()))


def full_disk(bench, tries=20):
    """The system refuses to let a file grow past a limit, which rises until all the work fits."""

    def child(name, limit):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        try:
            bench.work(name)
        except PicassoError as error:
            os._exit(2 if "full" in str(error) else 1)

    bench.empty()
    bench.work("first")
    expected, needed = {"first": UPDATED}, 2.2 * bench.verifier.client("first").size
    for number, room in enumerate(np.linspace(0, needed, tries).astype(int).tolist()):
        process = start(child, name := f"client {number}", bench.store.path.stat().st_size + room)
        process.join()
        expected[name] = bench.state(name)
        assert process.exitcode == (0 if expected[name] == UPDATED else 2)
    bench.check(expected)
    counts = Counter(expected.values())
    return f"a full disk, {tries} times: {counts[ABSENT]} enrolments and {counts[ENROLLED]} updates refused"


def eight_writers(bench):
    """Each enrols and updates a client of its own, and adds a take to one that they share."""

    def child(number):
        # The demo has too few takes, so these updates are told that they have heard none before.
        learning._memory = lambda *_: Memory()
        take = np.pad(TAKES[3 + number % 2].samples, (number + 1, 0))
        barrier.wait()
        assert bench.verifier.update("shared", [(take, RATE)]).added == 1
        bench.work(f"client {number}")

    bench.empty()
    bench.verifier.enroll("shared", TAKES[:3])
    barrier = FORK.Barrier(8)
    for process in [start(child, number) for number in range(8)]:
        process.join()
        assert process.exitcode == 0
    takes = bench.verifier.client("shared").takes
    assert takes == 3 + 8
    bench.verifier.delete("shared")
    bench.check({f"client {number}": UPDATED for number in range(8)})
    return f"eight writers: 8 clients whole, and the shared one rests on {takes:g} takes"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--folder", help="on the disk to try")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        bench = Bench(Path(folder) / "clients.db")
        print(kills(bench, options.kills, random.Random(0)), flush=True)
        print(full_disk(bench), flush=True)
        print(eight_writers(bench))


if __name__ == "__main__":
    main()
