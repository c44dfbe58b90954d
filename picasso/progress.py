"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# The command line turns this on. A library that is called from a service stays silent.
shown: ContextVar[bool] = ContextVar("shown", default=False)


def track(items: Iterable[T], label: str, *, total: int | None = None) -> Iterator[T]:
    """Yield `items`, counting them off: in place on a terminal, and in a log a line every half minute."""
    if not shown.get():
        yield from items
        return
    total = len(items) if isinstance(items, Sized) else total
    terminal = sys.stderr.isatty()
    started = last = time.monotonic()

    def show(state: str, end: str) -> None:
        print("\r\x1b[K" * terminal + f"{label}: {state}", end=end, file=sys.stderr, flush=True)

    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - last > (0.2 if terminal else 30):
            left = f" of {total}, {(now - started) * (total - done) / done:.0f} s left" if total else ""
            show(f"{done}{left}", "" if terminal else "\n")
            last = now
    show(f"done in {time.monotonic() - started:.0f} s", "\n")
