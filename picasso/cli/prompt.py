"""`picasso prompt`."""

from typing import Annotated

from typer import Option

from picasso.cli import options as o
from picasso.cli.commands import Report


def prompt(
    name: o.Name,
    store: o.AnyStore,
    digits: Annotated[int, Option(metavar="N", help="How many digits to draw.")] = 5,
    unguarded: o.Unguarded = False,
) -> Report:
    """Print a random digit string to ask a prompted client for. It serves one attempt."""
    text = o.existing(store, guarded=not unguarded).prompt(name, digits=digits)
    return Report({"name": name, "prompt": text}, text)
