"""Runs of failures, and the locks that they bring. A name that does not exist is counted like any other."""

import math

from picasso.engine.updates import GATE
from picasso.guard.clock import DAY
from picasso.guard.ledger import View
from picasso.store import Tally

# A run of failures is forgotten so long after its lock has ended.
_REMEMBERED = 90 * DAY


def retry_after(view: View, name: str) -> int | None:
    """The seconds until the name's lock ends, or None if it has none."""
    left = _left(view, view.tables.tallies.get(name))
    return math.ceil(left) if left > 0 else None


def settle(view: View, name: str) -> int | None:
    """`retry_after`, in a write. For a clock that is behind, the lock runs its own length from now."""
    tally = view.tables.tallies.get(name)
    if 0 < (left := _left(view, tally)) < tally.locked_until - view.now:
        view.tables.tallies.put(name, tally._replace(early_end=view.now + left))
    return retry_after(view, name)


def count_failure(view: View, name: str) -> float:
    """Returns the length of the lock that it brings, or 0."""
    tally = view.tables.tallies.get(name)
    lock, trust = view.limits.lock_after(tally.failures + 1), GATE.trust_after(tally.trust, False)
    ends = view.now + lock
    view.tables.tallies.put(
        name, Tally(tally.failures + 1, ends if lock else 0.0, trust, ends + _REMEMBERED, lock)
    )
    return lock


def count_acceptance(view: View, name: str, *, sure: bool, first: bool) -> int:
    """Returns the client's trust. An attempt that was asked again has lowered it already."""
    trust = view.tables.tallies.get(name).trust
    view.tables.tallies.put(
        name, tally := Tally(trust=GATE.trust_after(trust, sure) if sure or first else trust)
    )
    return tally.trust


def unlock(view: View, name: str) -> None:
    view.tables.tallies.put(name, Tally(trust=view.tables.tallies.get(name).trust))


def distrust(view: View, name: str) -> None:
    """Its model learns nothing by itself until it has been accepted several times again."""
    tally = view.tables.tallies.get(name)
    view.tables.tallies.put(name, tally._replace(trust=min(tally.trust, 0)))


def _left(view: View, tally: Tally) -> float:
    length = tally.lock_seconds or view.limits.lock_after(tally.failures) or view.limits.max_lock_seconds
    ends = tally.locked_until if tally.locked_until - view.now <= length else tally.early_end or math.inf
    return min(ends - view.now, length)
