"""`picasso store`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from picasso.cli import options as o

app = Typer(help="Copy a store, or encrypt it under another key.", rich_markup_mode=None)


@app.command()
def copy(
    source: Annotated[str, Argument(metavar="SOURCE", help="A file or a PostgreSQL URL.")],
    target: Annotated[str, Argument(metavar="TARGET", help="The same. It must hold no client and no key.")],
    key_file: o.KeyFile = None,
    new_key_file: Annotated[
        Path | None, Option(metavar="FILE", help="The key of the copy. Default: the source's.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Copy the clients, with their history and locks, and the service's keys, into a new store."""
    from picasso.store import MasterKey, Store

    key = MasterKey.find(key_file)
    new_key = MasterKey.find(new_key_file) if new_key_file else key
    with Store(source, key=key) as old, Store(target, key=new_key) as new:
        count = old.copy_to(new)
    o.report(as_json, {"clients": count, "store": new.name}, f"copied {o.clients(count)} to {new.name}")


@app.command()
def rotate(
    new_key_file: Annotated[Path, Option(metavar="FILE", help="The key from now on.")],
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Encrypt a store under a new key, in one transaction. Open attempts and enrolments end."""
    from picasso.store import MasterKey, Store

    new_key = MasterKey.read(new_key_file)
    with Store(store, key=MasterKey.find(key_file)) as opened:
        count = opened.rotate(new_key)
    o.report(as_json, {"clients": count}, f"encrypted {o.clients(count)} under the new key")
