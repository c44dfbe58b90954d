"""Limits on how often, and on how many at a time. Each belongs to one worker's event loop."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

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


class Room:
    """Room for so much work of the service's own. One more is refused."""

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


@dataclass(eq=False)
class Place:
    owner: Hashable
    timer: asyncio.Timeout
    ending: str  # the code that its holder gets when the timer runs out
    paid_until: float = field(default_factory=time.monotonic)
    size: int = 0

    def pay(self, seconds: float) -> None:
        """Count this many seconds as well used. None can be saved up for later."""
        self.paid_until = min(self.paid_until + seconds, time.monotonic())

    @contextmanager
    def served(self) -> Iterator[None]:
        """While the holder waits for the service, it keeps its place."""
        self.paid_until = math.inf
        try:
            yield
        finally:
            self.paid_until = time.monotonic()


class Places:
    """Places for those whom the service has to wait for. Nobody can keep the others out by being slow.

    An owner has at most `each`, and its newest ends its oldest. When all are taken, a newcomer gets that of
    the holder who is furthest behind, unless all are within `grace` seconds.
    """

    def __init__(self, count: int, *, each: int = 1, grace: float = 1.0, size: float = math.inf) -> None:
        self._count, self._each, self._grace, self._free_size = count, each, grace, size
        self._held: dict[Place, None] = {}  # the oldest first

    @asynccontextmanager
    async def held(
        self, owner: Hashable = None, seconds: float | None = None, ending: str = "too-slow"
    ) -> AsyncIterator[Place]:
        """Ends the block with a `Refusal` once the place is lost, or with `ending` after `seconds`."""
        self._make_room(owner)
        place = Place(owner, asyncio.timeout(seconds), ending)
        try:
            async with place.timer:
                self._held[place] = None
                try:
                    yield place
                finally:
                    self._release(place)
        except TimeoutError:
            raise Refusal(place.ending) from None

    def grow(self, place: Place, size: int) -> None:
        """Count the bytes that a holder keeps in memory. Past the limit for all, the largest has to go."""
        if place in self._held:
            place.size += size
            self._free_size -= size
        while self._free_size < 0:
            if (largest := max(self._held, key=lambda each: each.size)) is place:
                raise Refusal("busy")
            self._end(largest, "busy")

    def _make_room(self, owner: Hashable) -> None:
        own = [] if owner is None else [each for each in self._held if each.owner == owner]
        if len(own) >= self._each:
            self._end(own[0], "stream-replaced" if self._each == 1 else "too-many-requests")
        elif len(self._held) >= self._count:
            slowest = min(self._held, key=lambda each: each.paid_until)
            if time.monotonic() - slowest.paid_until < self._grace:
                raise Refusal("busy")
            self._end(slowest, "too-slow")

    def _end(self, place: Place, code: str) -> None:
        self._release(place)
        if not place.timer.expired():
            place.ending = code
            place.timer.reschedule(0)

    def _release(self, place: Place) -> None:
        self._held.pop(place, None)
        self._free_size, place.size = self._free_size + place.size, 0
