"""Limits on how often, and on how many at a time. Each belongs to one worker's event loop."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from picasso.service.problems import Refusal

# Past this many users the idlest is forgotten, by when its bucket has nearly always filled again.
_REMEMBERED = 2000


class Buckets:
    """A token bucket for each user: `burst` uses at once, and then `rate` a second."""

    def __init__(self, rate: float, burst: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._burst, self._clock = rate, burst, clock
        self._levels: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def use(self, user: Hashable) -> None:
        now = self._clock()
        level, then = self._levels.pop(user, (self._burst, now))
        level = min(level + (now - then) * self._rate, self._burst)
        self._levels[user] = (level - 1 if level >= 1 else level), now
        if len(self._levels) > _REMEMBERED:
            self._levels.popitem(last=False)
        if level < 1:
            raise Refusal("too-many-requests")


class Places:
    """Room for so many at a time. One more is refused, not queued."""

    def __init__(self, count: int) -> None:
        self._free = count

    @contextmanager
    def taken(self) -> Iterator[None]:
        if not self._free:
            raise Refusal("busy")
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1
