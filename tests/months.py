"""Simulated weeks of a service's history, in which one client's attempts are far from independent."""

from datetime import UTC, datetime, timedelta

import numpy as np

from picasso.guard.events import Event
from picasso.store import Entry, Store
from picasso.store.profiles import Profile

LINES = {"trunk-north": 0.45, "mobile-app": 0.3, "trunk-south": 0.2, "branch": 0.05}
THRESHOLD = 2.3


def simulate(seed, *, clients=600, weeks=4, degraded=None, loss=2.0, start=datetime(2026, 1, 5, tzinfo=UTC)):
    """Events. From the third week on, the `degraded` line is noisy, and its ratios are lower by `loss`.

    Some clients call far more than others, or score lower. Each has good and bad weeks, and each week
    somebody tries one client's password thirty times.
    """
    rng, events = np.random.default_rng(seed), []
    lines, skill = rng.choice(list(LINES), clients, p=list(LINES.values())), rng.normal(7, 1.5, clients)
    appetite = rng.lognormal(0, 1, clients)
    for week in range(weeks):
        level, calls, victim = skill + rng.normal(0, 1, clients), rng.poisson(appetite), rng.integers(clients)
        level[victim], calls[victim] = -6, 30
        for client in np.repeat(np.arange(clients), calls):
            bad = lines[client] == degraded and week >= 2
            llr = float(rng.normal(level[client] - loss * bad, 1.5))
            repeats = ("unclear",) * (abs(llr - THRESHOLD) < 1) + ("noisy",) * (
                rng.random() < 0.03 + 0.1 * bad
            )
            time = (start + timedelta(7 * (week + rng.random()))).strftime("%Y-%m-%dT%H:%M:%SZ")
            who = {"name": f"client {client}", "line": str(lines[client])}
            decision = "accept" if llr > THRESHOLD else "reject"
            events.append(Event(time, "attempt", decision=decision, llr=llr, repeats=repeats, **who))
            if llr < 0 and rng.random() < 0.2:
                events.append(Event(time, "lock", **who))
    return events


def last_weeks(seed, **settings):
    """Four whole weeks that ended last Sunday."""
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return simulate(seed, start=today - timedelta(28 + today.weekday()), **settings)


def save(events, location):
    """The store then knows these names, but has no voiceprints for them."""
    with Store(location) as store, store.transaction("create") as tables:
        for name in {event.name for event in events}:
            tables.profiles.put(Profile(name, None, datetime.now(UTC).timestamp()))
        for event in events:
            details = {key: value for key, value in vars(event).items() if value}
            time = datetime.fromisoformat(details.pop("time")).timestamp()
            tables.events.put(details.pop("name"), Entry(time, details))
