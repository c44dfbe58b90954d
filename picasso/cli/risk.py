"""The threshold, which commands take in place of two costs."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from picasso.errors import SettingError

if TYPE_CHECKING:
    from picasso.decision import Risk

Threshold = Annotated[
    float | None, Option(metavar="LLR", help="Accept above this ratio, in place of giving the costs.")
]


def chosen_risk(
    threshold: float | None, impostor_prior: float = 0.5, cost_fa: float = 10.0, cost_fr: float = 1.0
) -> "Risk":
    from picasso.decision import DEFAULT_RISK, Risk
    from picasso.decision.threshold import risk_at

    if threshold is None:
        return Risk(impostor_prior, cost_fa, cost_fr)
    if (cost_fa, cost_fr) != (DEFAULT_RISK.cost_fa, DEFAULT_RISK.cost_fr):
        raise SettingError("the costs set a threshold too; give either --threshold or the costs")
    return risk_at(threshold, impostor_prior)
