"""`picasso keys`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import picasso
from picasso.cli import options as o
from picasso.cli.commands import Commands, Report

app = Commands("Create, list and revoke the keys that may call the service.")

Label = Annotated[str, Argument(metavar="LABEL", help="What the key is called, in lists and in histories.")]
Role = Annotated[
    str, Option(metavar="app|desk", help="An app enrols, verifies and deletes. A desk reads and unlocks.")
]


@app.command()
def create(label: Label, role: Role, store: o.AnyStore) -> Report:
    """Make a key, and print it. The store keeps only its hash, so it cannot be shown again."""
    secret = picasso.Verifier(store).keys.create(label, role)
    return Report({"key": secret, "label": label, "role": role}, secret)


@app.command("list")
def list_keys(verifier: o.Existing) -> Report:
    """Print each key's time, role and label."""
    keys = verifier.keys.list()
    lines = (f"{key.created}  {key.role:4}  {key.label}" for key in keys)
    return Report([asdict(key) for key in keys], "\n".join(lines))


@app.command()
def revoke(label: Label, verifier: o.Existing) -> Report:
    """Delete a key. Every worker refuses it from its next request on."""
    verifier.keys.revoke(label)
    return Report({"label": label}, f"revoked {label}")
