"""What the two kinds of error cost the caller, and the threshold that follows."""

import math
import sys
from dataclasses import dataclass

from picasso.errors import SettingError


@dataclass(frozen=True)
class Risk:
    """The prior probability of an impostor, and the costs of a false acceptance and a false rejection.

    >>> round(Risk(impostor_prior=0.5, cost_fa=10.0, cost_fr=1.0).threshold, 3)
    2.303
    """

    impostor_prior: float = 0.5
    cost_fa: float = 10.0
    cost_fr: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.impostor_prior < 1:
            raise SettingError(
                f"the impostor prior is {self.impostor_prior}; give a probability above 0 and below 1"
            )
        for error, cost in (("acceptance", self.cost_fa), ("rejection", self.cost_fr)):
            if not 0 < cost < math.inf:
                raise SettingError(f"the cost of a false {error} is {cost}; give a finite number above 0")
        # The normalised cost divides by R, so 1/R must be finite too.
        if not sys.float_info.min <= self.ratio < math.inf:
            raise SettingError(
                f"an impostor prior of {self.impostor_prior} with costs of {self.cost_fa} and {self.cost_fr} "
                "puts the threshold out of range; give costs that are closer together"
            )

    @property
    def ratio(self) -> float:
        """R = p/(1−p) · C_FA/C_FR: how many misses one false acceptance is worth, as rates."""
        return self.impostor_prior / (1 - self.impostor_prior) * (self.cost_fa / self.cost_fr)

    @property
    def threshold(self) -> float:
        """log R. A natural-log likelihood ratio above it is accepted; one equal to it is not."""
        return math.log(self.ratio)

    def expected_cost(self, accepted: bool, reliability: float) -> float:
        """Of a decision that is right with this probability, where deciding without listening costs 1."""
        without_listening = min(self.impostor_prior * self.cost_fa, (1 - self.impostor_prior) * self.cost_fr)
        return (1 - reliability) * (self.cost_fa if accepted else self.cost_fr) / without_listening


DEFAULT_RISK = Risk()
