"""`picasso store`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from picasso.cli import options as o

app = Typer(help="Copy, encrypt and decrypt a store.", rich_markup_mode=None)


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
    """Copy the clients, with their history and locks, the policy and the service's keys, into a new store."""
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


@app.command()
def encrypt(store: o.StoreFile = None, key_file: o.KeyFile = None, as_json: o.Json = False) -> None:
    """Encrypt a plain store under the key. From then on it opens only with that key."""
    from picasso.store import MasterKey, Store

    with Store(store, key=MasterKey.find(key_file)) as opened:
        count = opened.encrypt()
    o.report(as_json, {"clients": count}, f"encrypted {o.clients(count)}; without the key they are lost")


@app.command()
def decrypt(store: o.StoreFile = None, key_file: o.KeyFile = None, as_json: o.Json = False) -> None:
    """Make an encrypted SQLite store a plain one. From then on it opens only without a key."""
    from picasso.store import MasterKey, Store

    with Store(store, key=MasterKey.find(key_file)) as opened:
        count = opened.decrypt()
    o.report(
        as_json, {"clients": count}, f"decrypted {o.clients(count)}; use the store without a key from now on"
    )


@app.command("catch-up")
def catch_up(
    newer: Annotated[str, Argument(metavar="NEWER", help="A later copy of the store: a file or a URL.")],
    newer_key_file: Annotated[
        Path | None, Option(metavar="FILE", help="Its key, if it is not the store's.")
    ] = None,
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """After a restore, repeat the deletions and the revocations of keys that a later copy records."""
    with o.existing(store, key_file) as verifier:
        clients, keys = verifier.catch_up(newer, newer_key_file=newer_key_file)
    o.report(
        as_json,
        {"clients": clients, "keys": keys},
        f"deleted {o.clients(clients)}, and revoked {keys} of the keys",
    )
