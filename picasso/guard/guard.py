"""What one process brings to a store."""

from dataclasses import dataclass, replace

from picasso.client.updating import Updating
from picasso.guard.ledger import Ledger
from picasso.guard.roster import Roster


@dataclass(frozen=True)
class Guard:
    ledger: Ledger
    roster: Roster
    updating: Updating

    @property
    def on_duty(self) -> "Guard":
        """The same, but guarded. Sessions and changes of the policy always are."""
        return replace(self, ledger=replace(self.ledger, guarded=True))
