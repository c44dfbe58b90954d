"""The store as the guard uses it: each transaction knows the policy, and each write erases what is due."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from picasso.guard.clock import DAY, Clock
from picasso.guard.limits import Limits
from picasso.guard.policy import Policy
from picasso.lazy import cached_property
from picasso.store import Entry, Store, Transaction
from picasso.store.database import DamagedRowError

# One write erases at most so many, so that no caller waits for a backlog.
_EVENTS_AT_ONCE, _CLIENTS_AT_ONCE = 200, 5


@dataclass(frozen=True)
class Ledger:
    store: Store
    limits: Limits | None = None  # this process's own
    guarded: bool = True  # if not, it notes nothing and erases nothing

    @contextmanager
    def read(self) -> Iterator["View"]:
        with self.store.transaction() as tables:
            yield View(self, tables)

    @contextmanager
    def write(self, *, create: bool = False) -> Iterator["View"]:
        with self.store.transaction("create" if create else "write") as tables:
            view = View(self, tables)
            if self.guarded:
                view.tidy()
            yield view

    def sweep(self) -> None:
        """Erase all that is due, in as many writes as that takes."""
        more = True
        while more:
            with self.store.transaction("write") as tables:
                more = View(self, tables).tidy()


@dataclass(frozen=True)
class View:
    """One transaction."""

    ledger: Ledger
    tables: Transaction
    now: float = field(default_factory=lambda: time.time())

    @cached_property
    def policy(self) -> Policy:
        return Policy.read(self.tables)

    @cached_property
    def limits(self) -> Limits:
        own = self.ledger.limits
        return replace(self.policy, **own.named) if own else self.policy

    def note(self, name: str | None, kind: str, number: int = 0, **details: Any) -> int:
        """Add an event, or with its `number` rewrite one. Without a name it concerns the whole store."""
        if not self.ledger.guarded:
            return 0
        known = {key: value for key, value in details.items() if value is not None and value != ()}
        # A clock that is far behind would give it an age at which it is erased at once.
        is_lost = self.now < self.clock.believed - self.policy.history_seconds / 2
        entry = Entry(
            self.clock.believed if is_lost else self.now,
            {"kind": kind, **known},
            sealed=name is not None and kind != "deletion",
        )
        return self.tables.events.put(name, entry, number)

    def touch(self, name: str) -> None:
        """Count the client as used, at a time that a slow clock cannot have made too early."""
        if self.ledger.guarded:
            self.tables.profiles.touch(name, max(self.now, self.clock.believed))

    def tidy(self) -> bool:
        """Erase what has expired. Returns whether more may be due."""
        tables, policy, due = self.tables, self.policy, min(self.now, self.clock.believed)
        if tables.settings.get("policy") is None:  # so that another release's defaults change nothing
            policy.write(tables)
        tables.sessions.erase_expired(self.now)
        tables.tallies.erase_expired(due)
        kept = max(policy.history_seconds, self.limits.history_seconds)
        more = tables.events.erase_until(due - kept, _EVENTS_AT_ONCE)
        if policy.expire_days:
            with suppress(DamagedRowError):  # one damaged client must not stop every write
                for name in tables.profiles.unused_since(due - policy.expire_days * DAY, _CLIENTS_AT_ONCE):
                    tables.delete(name)
                    self.note(name, "deletion", reason="expired")
                    more = True
        return more

    @cached_property
    def clock(self) -> Clock:
        """Only for writes. It is read to the minute, so that most of them leave it as it is."""
        stored, minute = self.tables.settings.get("clock"), self.now // 60 * 60
        clock = Clock(*stored or [self.tables.events.newest() or minute]).after(minute)
        if list(clock) != stored:
            self.tables.settings.put("clock", clock)
        return clock
