"""Makes `fork` wait until no other thread is inside SQLite, or loading a kernel.

Both hold locks in process memory. A child forked meanwhile would inherit a lock that nobody ever releases.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_entry = threading.Lock()  # held from before a fork until after it, so that no new transaction starts
_left = threading.Condition()
_inside: set[int] = set()


@contextmanager
def no_fork() -> Iterator[None]:
    """Hold back other threads' forks. Any number of threads may be inside, and a thread may re-enter."""
    thread = threading.get_ident()
    if thread in _inside:
        yield
        return
    try:
        with _entry:
            _inside.add(thread)
        yield
    finally:
        with _left:
            _inside.discard(thread)
            _left.notify_all()


def _before_fork() -> None:
    _entry.acquire()
    _left.acquire()
    _left.wait_for(lambda: _inside <= {threading.get_ident()})


def _after_fork() -> None:
    _left.release()
    _entry.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
