"""The numbers by which the guard works."""

import math
from dataclasses import dataclass, fields
from typing import Any, Self

from picasso.errors import SettingError

_OPTIONAL = ("open_sessions", "open_per_name", "history_days")


@dataclass(frozen=True)
class Limits:
    """Given to a `Verifier`, the fields that are named bind it, and the others follow the store's policy."""

    failures: int = 5  # attempts in a row that were not accepted, at which a client is locked
    lock_seconds: float = 30.0  # of the first lock; each further failure doubles it
    max_lock_seconds: float = 86_400.0
    attempt_seconds: float = 300.0  # from the start of an attempt, or the drawing of its prompt
    enrolment_seconds: float = 900.0
    result_seconds: float = 900.0  # for which a result can be read after its attempt has expired
    # Open attempts, prompts and enrolments. Whoever can start that many shuts the others out.
    open_sessions: int | None = None
    open_per_name: int | None = None
    history_days: float | None = 90.0  # with None, no event is erased

    def __new__(cls, *values: Any, **named: Any) -> Self:
        limits = super().__new__(cls)
        vars(limits)["_named"] = (*(each.name for each in fields(cls)[: len(values)]), *named)
        return limits

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(Limits)):
            if (value := getattr(self, name)) is not None or name not in _OPTIONAL:
                check_positive(name, value)

    @property
    def named(self) -> dict[str, Any]:
        """The fields that it was made with."""
        return {name: getattr(self, name) for name in vars(self)["_named"]}

    @property
    def history_seconds(self) -> float:
        return (self.history_days or math.inf) * 86_400

    def lock_after(self, failures: int) -> float:
        """For how many seconds this many failures in a row lock a client."""
        if failures < self.failures:
            return 0.0
        return min(self.lock_seconds * 2.0 ** min(failures - self.failures, 64), self.max_lock_seconds)


def check_positive(name: str, value: object) -> None:
    if not (isinstance(value, int | float) and 0 < value < math.inf):
        raise SettingError(f"the limit {name} is {value!r}; give a number above 0", settings=[name])
