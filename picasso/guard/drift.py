"""How attempts went, by week and by line, and which lines have moved beyond chance."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.guard.events import Event

# The chance that a steady service gets any mark. It is shared among all the comparisons that are made.
FALSE_MARKS = 0.01
MAX_LINES = 12  # The quieter ones are drawn as one.
PERCENTILES = (10, 25, 50, 75, 90)
# Ratios are averaged within these bounds, so that a few hopeless attempts cannot move the mean.
MAX_LLR = 15.0
CLIENT_WEIGHT = 3  # the most attempts that one client counts as, on each side of a comparison


class _Measure(NamedTuple):
    subject: str
    form: str
    least: float  # A smaller move is not worth anybody's time, however sure it is.


_MEASURES = {
    "accepted": _Measure("Acceptances", ".1%", 0.01),
    "repeats": _Measure("Repeats", ".1%", 0.01),
    "locks": _Measure("Locks", ".1%", 0.005),
    "llr": _Measure("The mean ratio", "+.1f", 0.3),
}


@dataclass(frozen=True)
class Week:
    """One line's attempts from Monday to Sunday, in UTC. Rates are per attempt, and None without any."""

    start: str
    attempts: int
    accepted: float | None
    repeats: dict[str, float]  # by reason
    locks: float | None
    llr: tuple[float, ...] | None  # its 10th, 25th, 50th, 75th and 90th percentile


@dataclass(frozen=True)
class Move:
    """A measure that differs, from the week `since` on, from the weeks before."""

    measure: str  # accepted, repeats, locks or llr
    since: str
    before: float
    after: float
    text: str


@dataclass(frozen=True)
class Line:
    line: str | None  # None for attempts with no line, and for several lines together
    title: str
    attempts: int
    clients: int
    weeks: tuple[Week, ...]
    moves: tuple[Move, ...]


@dataclass(frozen=True)
class Overview:
    """All lines together, if there are several. Then those that have moved, and the others by size."""

    lines: tuple[Line, ...]
    reasons: tuple[str, ...]  # to repeat, the most frequent first
    sampled: bool = False  # whether only a part of some days was read


class _Row(NamedTuple):
    monday: date
    client: int
    attempt: bool  # or else a lock
    accepted: bool
    repeats: tuple[str, ...]
    llr: float | None


def overview(events: Iterable[Event]) -> Overview:
    """Of the attempts and locks among `events`, which may come in any order."""
    by_line, clients = defaultdict[str | None, list[_Row]](list), dict[str | None, int]()
    for event in events:
        if event.kind in ("attempt", "lock"):
            day, client = date.fromisoformat(event.time[:10]), clients.setdefault(event.name, len(clients))
            outcome = event.kind == "attempt", event.decision == "accept", event.repeats, event.llr
            by_line[event.line].append(_Row(day - timedelta(day.weekday()), client, *outcome))
    everything = [row for rows in by_line.values() for row in rows]
    if not any(row.attempt for row in everything):
        return Overview((), ())
    first, last = min(row.monday for row in everything), max(row.monday for row in everything)
    mondays = [first + timedelta(weeks=number) for number in range((last - first).days // 7 + 1)]

    ranked = sorted(by_line, key=lambda line: (-len(by_line[line]), line or ""))
    unnamed = "No line given" if len(ranked) > 1 else "All attempts"
    groups: list[tuple[str | None, str, list[_Row]]] = [
        (line, line or unnamed, by_line[line]) for line in ranked[:MAX_LINES]
    ]
    if rest := ranked[MAX_LINES:]:
        groups.append((None, "Other lines", [row for line in rest for row in by_line[line]]))
    whole = [(None, "All lines", everything)] if len(groups) > 1 else []
    comparisons = (len(whole) + len(groups)) * len(_MEASURES) * max(len(mondays) - 1, 1)
    critical = NormalDist().inv_cdf(1 - FALSE_MARKS / comparisons / 2)
    lines = [_line(line, title, rows, mondays, critical) for line, title, rows in (*whole, *groups)]
    lines[len(whole) :] = sorted(lines[len(whole) :], key=lambda line: not line.moves)
    reasons = Counter(reason for row in everything for reason in row.repeats)
    return Overview(
        tuple(line for line in lines if line.attempts), tuple(reason for reason, _ in reasons.most_common())
    )


def _line(line: str | None, title: str, rows: Sequence[_Row], mondays: list[date], critical: float) -> Line:
    by_week = defaultdict(list)
    for row in rows:
        by_week[row.monday].append(row)
    weeks = tuple(_week(monday, by_week[monday]) for monday in mondays)
    attempts, clients = sum(week.attempts for week in weeks), len({row.client for row in rows})
    return Line(line, title, attempts, clients, weeks, tuple(_moves(rows, mondays, critical)))


def _week(monday: date, rows: Sequence[_Row]) -> Week:
    if not (attempts := sum(row.attempt for row in rows)):
        return Week(str(monday), 0, None, {}, None, None)
    repeats = Counter(reason for row in rows for reason in row.repeats)
    ratios = [row.llr for row in rows if row.llr is not None]
    return Week(
        str(monday),
        attempts,
        sum(row.accepted for row in rows) / attempts,
        {reason: count / attempts for reason, count in repeats.most_common()},
        (len(rows) - attempts) / attempts,
        tuple(np.percentile(ratios, PERCENTILES).round(2).tolist()) if ratios else None,
    )


def _moves(rows: Sequence[_Row], mondays: list[date], critical: float) -> Iterator[Move]:
    """For each measure, the week at which before and after differ most surely, if that is sure enough."""
    weeks = np.array([(row.monday - mondays[0]).days // 7 for row in rows])
    clients = np.unique([row.client for row in rows], return_inverse=True)[1]
    attempts, llr = np.array([row.attempt for row in rows]), np.array([row.llr for row in rows], float)
    ratios = {  # Each measure is the sum of the first over the sum of the second.
        "accepted": (np.array([row.accepted for row in rows]), attempts),
        "repeats": (np.array([len(row.repeats) for row in rows]), attempts),
        "locks": (~attempts, attempts),
        "llr": (np.nan_to_num(llr).clip(-MAX_LLR, MAX_LLR), ~np.isnan(llr)),
    }
    for name, (values, counts) in ratios.items():
        found = []
        for week in range(1, len(mondays)):
            cells, size = 2 * clients + (weeks >= week), 2 * (clients.max() + 1)
            tallies = (np.bincount(cells, each, size).reshape(-1, 2) for each in (values, counts))
            found.append((*_compare(*tallies), mondays[week]))
        sureness, before, after, monday = max(found, default=(0.0, 0.0, 0.0, mondays[0]))
        subject, form, least = _MEASURES[name]
        if sureness > critical and abs(after - before) >= least:
            change = f"{'rose' if after > before else 'fell'} from {before:{form}} to {after:{form}}"
            text = f"{subject} {change}, since the week of {monday.day} {monday:%B}."
            yield Move(name, str(monday), before, after, text)


def _compare(sums: NDArray, counts: NDArray) -> tuple[float, float, float]:
    """From each client's tallies, (clients, 2): how many standard errors apart two means are, and both.

    A client's attempts are not independent, so they weigh as a few at most, and the variance is summed over
    clients. The larger of two estimates counts. The first keeps a few clients from making a mark. The second
    pools both periods, and keeps a short period that lacks a rare event from making one.
    """
    if not counts.sum(axis=0).all():
        return 0.0, 0.0, 0.0
    before, after = (sums.sum(axis=0) / counts.sum(axis=0)).tolist()
    weights = CLIENT_WEIGHT / np.maximum(counts, CLIENT_WEIGHT)
    sums, counts = sums * weights, counts * weights
    totals, residuals = counts.sum(axis=0), sums - counts * sums.sum() / counts.sum()
    shares = residuals @ ((-1, 1) / totals)  # of each client in the difference
    variance = max(np.sum(shares**2), np.sum(residuals**2) / totals.prod())
    errors = shares.sum() / math.sqrt(variance) if variance > 1e-20 else 0.0
    return errors if after > before else -errors, before, after
