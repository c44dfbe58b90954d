"""Each name's run of failures, and its lock."""

from dataclasses import dataclass
from typing import NamedTuple

from picasso.store.database import Connection, DamagedRowError
from picasso.store.records import tag_of


class Tally(NamedTuple):
    """A name's latest run of attempts."""

    failures: int = 0  # attempts in a row that were not accepted
    locked_until: float = 0.0
    trust: int = 0  # how far its latest attempts allow its model to learn from the next
    expires: float | None = None  # when it is erased
    lock_seconds: float | None = None  # the whole length of the lock, if that is known
    early_end: float | None = None  # when it ends for a clock by which it has not even begun


@dataclass(frozen=True)
class Tallies:
    db: Connection

    def get(self, name: str) -> Tally:
        row = self.db.execute("SELECT * FROM tallies WHERE tag = ?", (tag_of(name),)).fetchone() or ()
        numbers = *row[1:4], *(each for each in row[4:] if each is not None)
        if not all(isinstance(number, int | float) for number in numbers):
            raise DamagedRowError(f"the count of failures of client {name!r}")
        return Tally(*row[1:])

    def put(self, name: str, tally: Tally) -> None:
        self.put_under(tag_of(name), tally)

    def erase_expired(self, now: float) -> None:
        self.db.execute("DELETE FROM tallies WHERE expires <= ?", (now,))

    def put_under(self, tag: str, tally: Tally) -> None:
        self.db.execute("DELETE FROM tallies WHERE tag = ?", (tag,))
        if any(tally):
            self.db.execute("INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?)", (tag, *tally))
