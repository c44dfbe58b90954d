"""Attempts a second through two workers, beside two bare `Verifier` processes; and the workers' memory.

    python -m benchmarks.live.rate [--attempts 2000] [--soak 20000]

It prints the tables of docs/benchmarks.md. The load comes from this process, on the same cores. Memory is
read from /proc, so it needs Linux.
"""

import argparse
import asyncio
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import uvloop

from benchmarks.live.workload import NO_LOCKS, Connection, enrolled, service
from picasso import Verifier

WORKERS, WARM_UP = 2, 150


def verify_all(store, guarded, claims, together):
    """When this process started and ended, and the time of each call."""
    with Verifier.open(store, guarded=guarded, limits=NO_LOCKS) as verifier:
        for name, audio in claims[:WARM_UP]:
            verifier.verify(name, audio, limit=1)
        together.wait()
        marks = [time.time()]
        for name, audio in claims:
            verifier.verify(name, audio, limit=1)
            marks.append(time.time())
    return marks


def bare(store, claims, *, guarded):
    """Attempts a second, and each one's seconds."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(WORKERS, context) as pool:
        together = manager.Barrier(WORKERS)
        jobs = [pool.submit(verify_all, store, guarded, claims[n::WORKERS], together) for n in range(WORKERS)]
        marks = [job.result() for job in jobs]
    return sum((len(each) - 1) / (each[-1] - each[0]) for each in marks), np.concatenate(
        list(map(np.diff, marks))
    )


async def over_http(url, key, claims, callers):
    """As `bare`. An attempt is a new connection, and three requests: start, present, and read the result."""
    waiting, seconds = iter(claims), []

    async def caller():
        for name, audio in waiting:
            started = time.perf_counter()
            async with Connection(url) as http:
                ticket = await http.start_attempt(key, name)
                await http.call("POST", f"/v1/attempts/{ticket['id']}/presentations", ticket["token"], audio)
                assert (await http.call("GET", f"/v1/attempts/{ticket['id']}", key))["finished"]
            seconds.append(time.perf_counter() - started)

    started = time.perf_counter()
    await asyncio.gather(*(caller() for _ in range(callers)))
    return len(claims) / (time.perf_counter() - started), seconds


def megabytes(process):
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--attempts", type=int, default=2000, help="for each row of the first table")
    parser.add_argument("--soak", type=int, default=20_000, help="attempts over which memory is watched")
    parser.add_argument("--clients", type=int, default=24)
    parser.add_argument("--store", help="an empty PostgreSQL database, in place of a temporary SQLite file")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with enrolled(options.clients, options.store) as (store, key, claims):
        files = [(name, Path(utterance.path).read_bytes()) for name, utterance in claims]
        timed = list(islice(cycle(files), options.attempts))
        rows = {
            "two `Verifier` processes": bare(store, timed, guarded=True),
            "the same, unguarded": bare(store, timed, guarded=False),
        }
        with service(store, WORKERS) as served:
            uvloop.run(over_http(served.url, key, timed[: WORKERS * WARM_UP], 8))
            for callers in (8, 1):
                rows[f"two workers, {callers} at a time"] = uvloop.run(
                    over_http(served.url, key, timed, callers)
                )
            print("| | attempts a second | share | p50 | p99 |\n|---|--:|--:|--:|--:|")
            for label, (rate, seconds) in rows.items():
                share = rate / rows["two `Verifier` processes"][0]
                times = (f"{1000 * each:.0f} ms" for each in np.quantile(seconds, [0.5, 0.99]))
                print(f"| {label} | {rate:.0f} | {share:.0%} |", " | ".join(times), "|", flush=True)
            print("\n| further attempts | each worker's resident MB |\n|--:|---|")
            part = list(islice(cycle(files), options.soak // 4))
            for quarter in range(5):
                if quarter:
                    uvloop.run(over_http(served.url, key, part, 8))
                sizes = ", ".join(f"{megabytes(worker):.0f}" for worker in served.workers)
                print(f"| {quarter * len(part):,} | {sizes} |", flush=True)


if __name__ == "__main__":
    main()
