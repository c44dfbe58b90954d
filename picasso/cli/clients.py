"""`picasso clients`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

import picasso
from picasso.cli import options as o

app = Typer(help="List, show, reset, delete, export and import clients.", rich_markup_mode=None)

File = Annotated[Path, Argument(metavar="FILE")]


@app.command("list")
def list_clients(store: o.StoreFile = None, as_json: o.Json = False) -> None:
    """Print every client's name."""
    with picasso.Verifier.open(store) as verifier:
        clients = verifier.clients()
    if clients or as_json:
        o.report(as_json, [asdict(each) for each in clients], "\n".join(o.printable(c.name) for c in clients))


@app.command()
def show(name: o.Name, store: o.StoreFile = None, as_json: o.Json = False) -> None:
    """Print what is known of a client."""
    with picasso.Verifier.open(store) as verifier:
        info = asdict(verifier.client(name))
    o.report(as_json, info, "\n".join(f"{key:12} {o.printable(str(value))}" for key, value in info.items()))


@app.command()
def reset(name: o.Name, store: o.StoreFile = None, as_json: o.Json = False) -> None:
    """Undo every update of a client, back to the enrolled model."""
    with picasso.Verifier.open(store) as verifier:
        verifier.reset(name)
    o.report(as_json, {"name": name}, f"reset {o.printable(name)} to the enrolled model")


@app.command()
def delete(name: o.Name, store: o.StoreFile = None, as_json: o.Json = False) -> None:
    """Erase a client's voiceprint."""
    with picasso.Verifier.open(store) as verifier:
        verifier.delete(name)
    o.report(as_json, {"name": name}, f"deleted {o.printable(name)}")


@app.command()
def export(name: o.Name, file: File, store: o.StoreFile = None, as_json: o.Json = False) -> None:
    """Write a client, with its world model, to a file."""
    with picasso.Verifier.open(store) as verifier:
        verifier.export_client(name, file)
    o.report(as_json, {"name": name, "file": str(file)}, f"exported {o.printable(name)} to {file}")


@app.command("import")
def import_client(
    file: File, replace: o.Replace = False, store: o.StoreFile = None, as_json: o.Json = False
) -> None:
    """Add an exported client."""
    with picasso.Verifier.open(store) as verifier:
        name = verifier.import_client(file, replace=replace)
    o.report(as_json, {"name": name}, f"imported {o.printable(name)}")
