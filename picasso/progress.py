"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import suppress
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# The command line turns this on. A library that is called from a service stays silent.
shown: ContextVar[bool] = ContextVar("shown", default=False)
_said: set[str] = set()


def say_once(text: str) -> bool:
    """Explain a wait that has no steps to count. Returns whether it was said now."""
    if is_new := shown.get() and text not in _said:
        _said.add(text)
        with suppress(OSError):
            print(f"picasso: {text}", file=sys.stderr)
    return is_new


def track(items: Iterable[T], label: str, *, total: int | None = None) -> Iterator[T]:
    """Yield `items`, counting them off: in a bar on a terminal, and in a log by a line when they end."""
    if not shown.get() or (isinstance(items, Sized) and not len(items)):
        yield from items
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    # With no thread of its own, the bar cannot hold a lock while workers are forked.
    bar = Progress(
        console=Console(stderr=True), auto_refresh=False, redirect_stdout=False, redirect_stderr=False
    )
    task, drawn = bar.add_task(escape(label), total=len(items) if isinstance(items, Sized) else total), 0.0
    with bar:
        for item in items:
            yield item
            bar.advance(task)
            if time.monotonic() - drawn > 0.2:
                bar.refresh()
                drawn = time.monotonic()
