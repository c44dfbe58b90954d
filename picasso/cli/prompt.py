"""`picasso prompt`."""

from typing import Annotated

from typer import Option

import picasso
from picasso.cli import options as o


def prompt(
    name: o.Name,
    digits: Annotated[int, Option(metavar="N", help="How many digits to draw.")] = 5,
    store: o.StoreFile = None,
    as_json: o.Json = False,
) -> None:
    """Print a random digit string to ask a prompted client for."""
    with picasso.Verifier.open(store) as verifier:
        text = verifier.prompt(name, digits=digits)
    o.report(as_json, {"name": name, "prompt": text}, text)
