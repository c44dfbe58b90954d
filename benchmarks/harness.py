"""What a case states, and how it is timed."""

import gc
import math
import os
import platform
import re
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite.binding import get_host_cpu_name
from threadpoolctl import threadpool_info

MIN_ROUNDS = 5
# A turn repeats a quick call for this long, far above the clock's resolution and cost.
TURN_SECONDS = 0.005


class Unavailable(Exception):
    """A case lacks something, such as real speech. The message says how to supply it."""


@dataclass(frozen=True)
class Contender:
    """One way to do the work. Models and graphs are built beforehand, for every contender alike."""

    name: str
    run: Callable[[], Any]
    work: float = 1  # how many of the contest's units one call does


@dataclass(frozen=True)
class Contest:
    """Contenders on one job. The first is Picasso, and the others are compared with it."""

    label: str
    contenders: list[Contender]
    check: Callable[..., None]  # gets each contender's answer, in order, and raises if they disagree
    unit: str = "trial"
    clock: Callable[[], float] = time.thread_time  # work in other processes needs time.perf_counter
    size: float | None = None  # where contests form a growth curve, this one's place on it
    rounds: int | None = None  # for long work: just so many, with no warm-up. Each one's answers are checked
    peak_bytes: Callable[[], int] | None = None  # for work in other processes


def measure(contest: Contest, *, seconds: float) -> dict[str, Any]:
    """Check the answers, which also warms everything up; then let the contenders take turns."""
    contenders = contest.contenders
    rounds = _few_rounds(contest, contest.rounds) if contest.rounds else _many_rounds(contest, seconds)
    times = np.array(rounds)
    # A ratio is taken within a round, so a slow spell of the machine falls on both of its sides.
    low, ratios, high = np.percentile(times / times[:, :1], [25, 50, 75], axis=0).tolist()
    return {
        "label": contest.label,
        "unit": contest.unit,
        "size": contest.size,
        "clock": contest.clock.__name__,
        "rounds": len(rounds),
        "peak_bytes": contest.peak_bytes() if contest.peak_bytes else _peak_bytes(contenders[0]),
        "contenders": [
            {
                "name": contender.name,
                "seconds": float(np.median(times[:, i])),
                "ratio": ratios[i],
                "ratio_quartiles": [low[i], high[i]],
            }
            for i, contender in enumerate(contenders)
        ],
    }


def describe_machine() -> dict[str, Any]:
    """The processor, the thread pools that are loaded, and the versions of Picasso and its peers."""
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    listed = Path(__file__).with_name("requirements.txt").read_text()
    peers = [*re.findall(r"^[\w-]+", listed, re.MULTILINE), "resemblyzer"]
    versions = {"python": platform.python_version()}
    for name in ("picasso-sv", "numpy", "numba", "llvmlite", *peers):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return {
        "processor": f"{processor} ({get_host_cpu_name()})",
        "cores": os.cpu_count(),
        "system": platform.platform(),
        "threads": {pool["prefix"]: pool["num_threads"] for pool in threadpool_info()},
        "versions": versions,
    }


def _many_rounds(contest: Contest, seconds: float) -> list[list[float]]:
    contenders = contest.contenders
    contest.check(*(contender.run() for contender in contenders))
    calls = [math.ceil(TURN_SECONDS / max(_turn(contest, contender, 1), 1e-6)) for contender in contenders]
    rounds: list[list[float]] = []
    spent = 0.0
    while len(rounds) < MIN_ROUNDS or spent < seconds:
        turns = [_turn(contest, contender, n) for contender, n in zip(contenders, calls, strict=True)]
        rounds.append([t / n / c.work for t, n, c in zip(turns, calls, contenders, strict=True)])
        spent += sum(turns)
    return rounds


def _few_rounds(contest: Contest, count: int) -> list[list[float]]:
    rounds = []
    for _ in range(count):
        answers, times = [], []
        for contender in contest.contenders:
            start = contest.clock()
            answers.append(contender.run())
            times.append((contest.clock() - start) / contender.work)
        contest.check(*answers)
        rounds.append(times)
    return rounds


def _turn(contest: Contest, contender: Contender, calls: int) -> float:
    gc.disable()
    try:
        start = contest.clock()
        for _ in range(calls):
            contender.run()
        return contest.clock() - start
    finally:
        gc.enable()


def _peak_bytes(contender: Contender) -> int:
    """The most that one call holds through Python, numpy and numba, beyond its inputs."""
    tracemalloc.start()
    try:
        contender.run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
