"""The repair sequence: accept, reject, or ask for another presentation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from picasso.decision.combination import Combination
from picasso.decision.reliability import Reliability
from picasso.decision.risk import DEFAULT_RISK, Risk
from picasso.errors import SettingError

# A doubt that comes from noise goes with it, but one about a clean take mostly returns with the next. So the
# share of the expected cost that a repeat saves falls from 1 at `noisy_db` to this, this many dB higher.
CLEAN_SAVING, CLEAN_MARGIN_DB = 0.35, 20.0


@dataclass(frozen=True)
class Presentation:
    """One scored recording. `llr` is -inf if it could not be scored, and `snr_db` NaN if it is unknown."""

    llr: float
    snr_db: float
    speech_seconds: float
    doubt: str | None = None  # what may have spoilt it, which is a reason to ask again and not reject


@dataclass(frozen=True)
class Outcome:
    """Where an attempt stands."""

    decision: Literal["accept", "reject", "repeat"]
    # For `repeat`: noisy, too-short, unclear, no-speech or a doubt. Else no-speech if none was scored.
    reason: str | None
    llr: float
    reliability: float
    weights: tuple[float, ...]  # the share in `llr` of each presentation that was heard
    saving: float  # what another presentation is expected to save, in the unit of `repeat_cost`


@dataclass(frozen=True)
class Repair:
    """Asks again while that is expected to save more than a repeat costs, up to `limit` takes.

    `repeat_cost` is in the unit of the normalised detection cost, where deciding without listening costs 1,
    so one value serves every risk. Lower it to ask more often. Below `noisy_db` or `short_seconds`,
    development clients are asked again over twice as often, so that is the reason given.
    """

    reliability: Reliability
    combination: Combination = field(default_factory=Combination)
    limit: int = 3
    repeat_cost: float = 0.3
    noisy_db: float = 20.0
    short_seconds: float = 0.2

    def __post_init__(self) -> None:
        if not (isinstance(self.limit, int) and self.limit >= 1):
            raise SettingError(f"the limit of presentations is {self.limit}; give a whole number, 1 or more")
        if not self.repeat_cost >= 0:
            raise SettingError(f"the cost of a repeat is {self.repeat_cost}; give a number, 0 or more")

    def decide(self, presentations: Sequence[Presentation], risk: Risk = DEFAULT_RISK) -> Outcome:
        """Hear an attempt's presentations in order. Those after an acceptance or rejection are not heard."""
        if not presentations:
            raise SettingError("the attempt has no presentation; give at least one")
        for count in range(1, len(presentations) + 1):
            outcome = self.weigh(presentations[:count], risk)
            if outcome.decision != "repeat":
                break
        return outcome

    def weigh(self, heard: Sequence[Presentation], risk: Risk = DEFAULT_RISK) -> Outcome:
        """Where the attempt stands on all of `heard`, whether or not each was asked for."""
        final = len(heard) >= self.limit
        if not (scored := [each for each in heard if math.isfinite(each.llr)]):
            nothing = -math.inf, risk.impostor_prior, (0.0,) * len(heard), math.inf
            return Outcome("reject" if final else "repeat", "no-speech", *nothing)
        llr, snr_db, shares = self._pool(heard, risk)
        accepted, right = llr > risk.threshold, self.reliability.probability(llr, snr_db, risk)
        saving = max(map(self._mendable, scored)) * risk.expected_cost(accepted, right)
        doubted = heard[-1].doubt and not accepted
        if final or (saving <= self.repeat_cost and not doubted):
            return Outcome("accept" if accepted else "reject", None, llr, right, shares, saving)
        return Outcome("repeat", self._reason(heard[-1]), llr, right, shares, saving)

    def _mendable(self, presentation: Presentation) -> float:
        if not presentation.snr_db > self.noisy_db:
            return 1.0
        return 1 - (1 - CLEAN_SAVING) * min((presentation.snr_db - self.noisy_db) / CLEAN_MARGIN_DB, 1.0)

    def _pool(self, heard: Sequence[Presentation], risk: Risk) -> tuple[float, float, tuple[float, ...]]:
        """The llr and SNR of all presentations together, and the share of each."""
        if len(heard) == 1:
            return heard[0].llr, heard[0].snr_db, (1.0,)
        llrs = [each.llr for each in heard]
        alone = [self.reliability.probability(each.llr, each.snr_db, risk) for each in heard]
        shares = tuple(self.combination.weights(llrs, alone).tolist())
        snr_db = sum(share * each.snr_db for share, each in zip(shares, heard, strict=True) if share)
        return float(self.combination(llrs, alone)), snr_db, shares

    def _reason(self, latest: Presentation) -> str:
        if not math.isfinite(latest.llr):
            return "no-speech"
        if latest.doubt:
            return latest.doubt
        # Noise hides speech from the detector, so a noisy take often seems short too.
        if latest.snr_db < self.noisy_db:
            return "noisy"
        return "too-short" if latest.speech_seconds < self.short_seconds else "unclear"
