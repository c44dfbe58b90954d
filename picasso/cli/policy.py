"""`picasso policy`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import picasso
from picasso.cli import options as o
from picasso.cli.commands import Commands, Report

if TYPE_CHECKING:
    from picasso.verifier import Policy

app = Commands("Show and change the rules that every process of a store follows.")

_UNSET = {
    "calibration": "the model's own",
    "history_days": "not set, so no event is erased",
    "expire_days": "never",
}


def _number(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, show_default=False)


@app.command()
def show(verifier: o.Existing) -> Report:
    """Print the policy. The world model and its calibration are given by their ids."""
    return _report(verifier.policy())


@app.command("set")
def set_policy(
    store: o.AnyStore,
    world: Annotated[
        str | None,
        Option(metavar="FILE|shipped", help="The model for new clients, to which the others move."),
    ] = None,
    calibration: Annotated[
        str | None, Option(metavar="FILE|own", help="From `picasso calibrate`, or the model's own again.")
    ] = None,
    threshold: Annotated[float | None, _number("LLR", "For calls that bring no risk of their own.")] = None,
    lowest_threshold: Annotated[float | None, _number("LLR", "The lowest that a request may bring.")] = None,
    failures: Annotated[int | None, _number("N", "The failures in a row before a lock.")] = None,
    lock_seconds: Annotated[float | None, _number("S", "The first lock. Each further one doubles.")] = None,
    max_lock_seconds: Annotated[float | None, _number("S", "The longest lock.")] = None,
    attempt_seconds: Annotated[float | None, _number("S", "How long an attempt stays open.")] = None,
    enrolment_seconds: Annotated[float | None, _number("S", "How long an enrolment stays open.")] = None,
    result_seconds: Annotated[float | None, _number("S", "How long a result can be read after that.")] = None,
    history_days: Annotated[float | None, _number("N", "How long an event is kept.")] = None,
    population: Annotated[
        str | None, Option(metavar="on|off", help="Fit a cohort to the store's clients.")
    ] = None,
    consent: Annotated[str | None, Option(metavar="required|optional", help="For each enrolment.")] = None,
    expire_days: Annotated[
        float | None, _number("N", "Delete a client who is unused so long; 0 is never.")
    ] = None,
) -> Report:
    """Change the options that are given, and print the policy. It creates a store that does not exist yet."""
    changes = {name: value for name, value in locals().items() if name != "store" and value is not None}
    for name, none in (("world", "shipped"), ("calibration", "own"), ("expire_days", 0)):
        if changes.get(name) == none:
            changes[name] = None
    return _report(picasso.Verifier(store).set_policy(**changes))


def _report(policy: "Policy") -> Report:
    def shown(name: str, value: object) -> str:
        if value is None:
            return _UNSET.get(name, "no limit")
        return f"{value:g}" if isinstance(value, float) else str(value)

    values = policy.to_dict()
    return Report(values, "\n".join(f"{name:18} {shown(name, value)}" for name, value in values.items()))
