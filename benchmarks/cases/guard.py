"""What the guard and each kind of store add to a verification."""

import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Contender, Contest
from picasso import Result, Verifier
from picasso.audio import Recording, load
from picasso.audio.fingerprints import Stretch, fingerprint
from picasso.store import Fingerprint, MasterKey, Store
from picasso.store.records import MAX_FINGERPRINTS
from picasso.verifier import Limits

DEMO = Path(__file__).parents[2] / "demo" / "takes"
KEY = MasterKey(b"the key of the benchmark")


def guard() -> Iterator[Contest]:
    """An impostor against 10 and 250 fingerprints. $BENCHMARK_POSTGRESQL may name an empty database."""
    takes = [load(DEMO / f"client-{number}.flac") for number in range(1, 5)]
    # They must all differ, and be as long as accepted phrases: so they are tenths of a second, shuffled.
    pieces, rng = takes[3].samples[2400:12000].reshape(-1, 800), np.random.default_rng(0)
    variants = (Recording(rng.permutation(pieces).ravel()) for _ in range(MAX_FINGERPRINTS))
    remembered = [Fingerprint(fingerprint(each, [Stretch(0, each.seconds)])) for each in variants]
    with TemporaryDirectory() as folder:
        stores = {
            "SQLite": Store(f"{folder}/plain.db"),
            "encrypted SQLite": Store(f"{folder}/safe.db", key=KEY),
        }
        if url := os.environ.get("BENCHMARK_POSTGRESQL"):
            stores["PostgreSQL"] = Store(url, key=KEY)
        verifiers = {"unguarded": Verifier(stores["SQLite"], guarded=False)}
        for name, store in stores.items():
            verifiers[name] = Verifier(store, limits=Limits(failures=10**9))
            verifiers[name].enroll("benchmark", takes[:3])

        def check(*results: Result) -> None:
            assert all(result == results[0] for result in results) and results[0].reason == "voice-mismatch"

        attempts = [
            Contender(name, partial(verifier.verify, "benchmark", DEMO / "impostor-1.flac"))
            for name, verifier in verifiers.items()
        ]
        for start, end in ((3, 10), (10, MAX_FINGERPRINTS)):
            for store in stores.values():
                with store.transaction("write") as tables:
                    tables.fingerprints.add("benchmark", remembered[start:end])
            yield Contest(f"three words, {end} fingerprints", attempts, check, "call", time.perf_counter)
