"""The time up to which a store dares to erase. A machine's clock may be wrong, and erasure is for good."""

from typing import NamedTuple

DAY = 86_400
# A clock that has jumped is believed once it has run on for so long.
PROBATION = 7 * DAY


class Clock(NamedTuple):
    """It follows the clocks of those who write, but not at once across a gap of over a day."""

    believed: float
    jumped: float | None = None  # the first reading after such a gap
    latest: float | None = None  # and the latest one

    def after(self, now: float) -> "Clock":
        """The clock after one more reading."""
        if abs(now - self.believed) <= DAY:
            return Clock(now)
        if self.jumped is None or self.latest is None or now < self.latest - DAY:
            return Clock(self.believed, now, now)
        if now - self.latest > DAY:  # another gap, which vouches for the last one only if it went forwards
            confirmed = self.believed < self.latest and now >= self.jumped + PROBATION
            since = now if confirmed or self.latest < self.believed else self.jumped
            return Clock(self.latest if confirmed else self.believed, since, now)
        return Clock(now) if now >= self.jumped + PROBATION else self._replace(latest=now)
