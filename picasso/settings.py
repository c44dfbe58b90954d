"""Numbers that a model file stores, each with the range in which the code that reads it is safe."""

from dataclasses import dataclass, field, fields
from typing import TypeVar

from picasso.errors import SettingError

T = TypeVar("T", int, float)


def within(default: T, low: float, high: float) -> T:
    """A field of `Bounded`. The default is for new models: a stored one keeps its own value."""
    return field(default=default, metadata={"within": (low, high)})


@dataclass(frozen=True)
class Bounded:
    def __post_init__(self) -> None:
        for each in fields(self):
            bounds, value = each.metadata.get("within"), getattr(self, each.name)
            if bounds and not bounds[0] <= value <= bounds[1]:
                raise SettingError(f"{each.name} is {value}; give {bounds[0]} to {bounds[1]}")
