"""The first page of a search among a million events.

python -m benchmarks.history [EVENTS]    # $BENCHMARK_POSTGRESQL may name an empty database
"""

import os
import random
import statistics
import sys
import time
from tempfile import TemporaryDirectory

from picasso import Verifier
from picasso.store import Bundle, Entry, MasterKey, Store
from picasso.store.records import digest, iso_time

CLIENTS, DAYS = 10_000, 80
LINES = {"trunk 1": 60, "trunk 2": 30, "app": 9.9, "branch": 0.1}
DECISIONS = {"accept": 85, "reject": 12, "repeat": 3}


def fill(store, count, start):
    rng = random.Random(0)
    with store.transaction("create") as tables:
        for number in range(CLIENTS):
            tables.add(Bundle.new(f"client {number}", b"voice", b"world"))
    for first in range(0, count, 20_000):
        with store.transaction("write") as tables:
            for number in range(first, min(first + 20_000, count)):
                line, decision = (rng.choices(list(each), each.values())[0] for each in (LINES, DECISIONS))
                kind = {"kind": "attempt", "decision": decision} if number % 500 else {"kind": "lock"}
                ids = {
                    "reference": f"case {number}",
                    "recordings": [digest(b"%d" % number)],
                    "world_id": 64 * "0",
                }
                entry = Entry(start + number / count * DAYS * 86_400, kind | ids | {"line": line, "llr": 5.0})
                tables.events.put(f"client {rng.randrange(CLIENTS)}", entry)


def main(count=1_000_000):
    start = time.time() - DAYS * 86_400
    searches = {
        "everything": {},
        "a day, two months ago": {"since": iso_time(start + 86_400), "until": iso_time(start + 2 * 86_400)},
        "a name": {"name": "client 7"},
        "rejections": {"decision": "reject"},
        "rejections on a rare line": {"decision": "reject", "line": "branch"},
        "a kind that a busy line never has": {"kind": "reset", "line": "trunk 1"},
        "a reference": {"reference": "case 1234", "kind": "attempt"},
        "a recording": {"recording": digest(b"1234")},
    }
    with TemporaryDirectory() as folder:
        location = os.environ.get("BENCHMARK_POSTGRESQL") or f"{folder}/clients.db"
        verifier = Verifier(Store(location, key=MasterKey(b"the key of the benchmark")))
        fill(verifier.store, count, start)
        size = f", {os.stat(location).st_size / 1e6:.0f} MB" if verifier.store.path else ""  # noqa: PTH116
        print(f"{count:,} events of {CLIENTS:,} clients{size}\n")
        print("| search | events | median, ms | slowest of 9, ms |\n|---|---|---|---|")
        for label, filters in searches.items():
            times = []
            for _ in range(9):
                began = time.perf_counter()
                page = verifier.events(**filters)
                times.append(1000 * (time.perf_counter() - began))
            print(f"| {label} | {len(page.events)} | {statistics.median(times):.1f} | {max(times):.1f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
