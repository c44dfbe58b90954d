"""The numbers by which the guard works."""

import math
from dataclasses import dataclass

from picasso.errors import SettingError


@dataclass(frozen=True)
class Limits:
    """Give every `Verifier` of one store the same limits."""

    failures: int = 5  # attempts in a row that were not accepted, at which a client is locked
    lock_seconds: float = 30.0  # of the first lock; each further failure doubles it
    max_lock_seconds: float = 86_400.0
    attempt_seconds: float = 300.0  # from the start of an attempt, or the drawing of its prompt
    enrolment_seconds: float = 900.0
    result_seconds: float = 900.0  # for which a result can be read after its attempt has expired
    open_sessions: int = 10_000  # attempts, prompts and enrolments in the whole store
    open_per_name: int = 100
    history_days: float = 90.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (isinstance(value, int | float) and 0 < value < math.inf):
                raise SettingError(f"the limit {name} is {value!r}; give a number above 0", settings=[name])

    @property
    def history_seconds(self) -> float:
        return self.history_days * 86_400

    def lock_after(self, failures: int) -> float:
        """For how many seconds this many failures in a row lock a client."""
        if failures < self.failures:
            return 0.0
        return min(self.lock_seconds * 2.0 ** min(failures - self.failures, 64), self.max_lock_seconds)


DEFAULT_LIMITS = Limits()
