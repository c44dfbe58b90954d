"""`picasso prompt`."""

from typing import Annotated

from typer import Option

from picasso.cli import options as o


def prompt(
    name: o.Name,
    digits: Annotated[int, Option(metavar="N", help="How many digits to draw.")] = 5,
    unguarded: o.Unguarded = False,
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Print a random digit string to ask a prompted client for. It serves one attempt."""
    with o.existing(store, key_file, guarded=not unguarded) as verifier:
        text = verifier.prompt(name, digits=digits)
    o.report(as_json, {"name": name, "prompt": text}, text)
