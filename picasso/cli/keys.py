"""`picasso keys`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option, Typer

import picasso
from picasso.cli import options as o

app = Typer(help="Create, list and revoke the keys that may call the service.", rich_markup_mode=None)

Label = Annotated[str, Argument(metavar="LABEL", help="What the key is called, in lists and in histories.")]
Role = Annotated[
    str, Option(metavar="app|desk", help="An app enrols, verifies and deletes. A desk reads and unlocks.")
]


@app.command()
def create(
    label: Label, role: Role, store: o.StoreFile = None, key_file: o.KeyFile = None, as_json: o.Json = False
) -> None:
    """Make a key, and print it. The store keeps only its hash, so it cannot be shown again."""
    with picasso.Verifier.open(store, key_file=key_file) as verifier:
        secret = verifier.keys.create(label, role)
    o.report(as_json, {"key": secret, "label": label, "role": role}, secret)


@app.command("list")
def list_keys(store: o.StoreFile = None, key_file: o.KeyFile = None, as_json: o.Json = False) -> None:
    """Print each key's time, role and label."""
    with o.existing(store, key_file) as verifier:
        keys = verifier.keys.list()
    if keys or as_json:
        lines = (f"{key.created}  {key.role:4}  {key.label}" for key in keys)
        o.report(as_json, [asdict(key) for key in keys], "\n".join(lines))


@app.command()
def revoke(
    label: Label, store: o.StoreFile = None, key_file: o.KeyFile = None, as_json: o.Json = False
) -> None:
    """Delete a key. Every worker refuses it from its next request on."""
    with o.existing(store, key_file) as verifier:
        verifier.keys.revoke(label)
    o.report(as_json, {"label": label}, f"revoked {label}")
