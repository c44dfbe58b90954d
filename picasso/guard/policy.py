"""The rules that a store keeps, and that every process follows."""

from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from typing import Any, Literal

from picasso.decision import DEFAULT_RISK, Risk
from picasso.decision.threshold import MAX_THRESHOLD, risk_at
from picasso.errors import SettingError
from picasso.guard.limits import Limits, check_positive
from picasso.store import Transaction

_CHOICES = {"population": ("on", "off"), "consent": ("required", "optional")}
# A threshold that is worked out from costs may miss a round number by this much.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Policy(Limits):
    world: str | None = None  # the id of the model for new clients
    calibration: str | None = None  # the id of the one that replaces that model's own
    threshold: float = DEFAULT_RISK.threshold  # for calls that bring no risk of their own
    lowest_threshold: float = 0.0  # that a request to the service may bring
    population: Literal["on", "off"] = "on"  # whether a cohort is fitted to the store's own clients
    consent: Literal["required", "optional"] = "optional"
    expire_days: float | None = None  # after which a client who was never accepted meanwhile is deleted

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.expire_days is not None:
            check_positive("expire_days", self.expire_days)
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise SettingError(f"{name} is {value!r}; choose {' or '.join(choices)}", settings=[name])
        for name in ("threshold", "lowest_threshold"):
            if not (isinstance(value := getattr(self, name), int | float) and abs(value) <= MAX_THRESHOLD):
                wanted = f"give a log likelihood ratio within {MAX_THRESHOLD:g} of 0"
                raise SettingError(f"the {name.replace('_', ' ')} is {value!r}; {wanted}", settings=[name])
        if self.threshold < self.lowest_threshold:
            raise SettingError(
                f"the threshold, {self.threshold:g}, is below the lowest threshold, "
                f"{self.lowest_threshold:g}; change both",
                settings=["threshold", "lowest_threshold"],
            )

    @staticmethod
    def read(tables: Transaction) -> "Policy":
        """The store's rules, without the ids."""
        return _checked(**tables.settings.get("policy") or {})

    def write(self, tables: Transaction) -> None:
        tables.settings.put("policy", {name: getattr(self, name) for name in RULES})

    def to_dict(self) -> dict[str, Any]:
        values = asdict(self)
        return {
            name: values[name] for name in ("world", "calibration", "threshold", "lowest_threshold", *values)
        }

    @property
    def risk(self) -> Risk:
        return DEFAULT_RISK if self.threshold == DEFAULT_RISK.threshold else risk_at(self.threshold)

    def check_risk(self, risk: Risk | None) -> None:
        """Raise unless a request to the service may bring this risk."""
        if risk and risk.threshold < self.lowest_threshold - _ROUNDING:
            raise SettingError(
                f"this risk gives a threshold of {risk.threshold:.3g}, and the policy allows none below "
                f"{self.lowest_threshold:g}; raise cost_fa, or lower the policy's lowest threshold",
                code="threshold-too-low",
            )

    def check_consent(self, consent: str | None) -> None:
        if self.consent == "required" and not consent:
            needed = "the policy requires consent; give the reference under which the person gave it"
            raise SettingError(needed, code="consent-needed", settings=["consent"])


_checked = lru_cache(8, typed=True)(Policy)  # every transaction reads it

# The world model and its calibration are kept with the store's other models.
RULES = tuple(each.name for each in fields(Policy) if each.name not in ("world", "calibration"))
