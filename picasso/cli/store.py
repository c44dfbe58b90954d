"""`picasso store`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from picasso.cli import options as o
from picasso.cli.commands import Commands, Report

app = Commands("Copy, encrypt and decrypt a store.")


@app.command()
def copy(
    source: Annotated[str, Argument(metavar="SOURCE", help="A file or a PostgreSQL URL.")],
    target: Annotated[str, Argument(metavar="TARGET", help="The same. It must hold no client and no key.")],
    key_file: o.KeyFile = None,
    new_key_file: Annotated[
        Path | None, Option(metavar="FILE", help="The key of the copy. Default: the source's.")
    ] = None,
) -> Report:
    """Copy the clients, with their history and locks, the policy and the service's keys, into a new store."""
    from picasso.store import MasterKey, Store

    key = MasterKey.find(key_file)
    new_key = MasterKey.find(new_key_file) if new_key_file else key
    with Store(source, key=key) as old, Store(target, key=new_key) as new:
        count = old.copy_to(new)
    return Report({"clients": count, "store": new.name}, f"copied {o.clients(count)} to {new.name}")


@app.command()
def rotate(
    new_key_file: Annotated[Path, Option(metavar="FILE", help="The key from now on.")], store: o.AnyStore
) -> Report:
    """Encrypt a store under a new key, in one transaction. Open attempts and enrolments end."""
    from picasso.store import MasterKey

    count = store.rotate(MasterKey.read(new_key_file))
    return Report({"clients": count}, f"encrypted {o.clients(count)} under the new key")


@app.command()
def encrypt(store: o.AnyStore) -> Report:
    """Encrypt a plain store under the key. From then on it opens only with that key."""
    count = store.encrypt()
    return Report({"clients": count}, f"encrypted {o.clients(count)}; without the key they are lost")


@app.command()
def decrypt(store: o.AnyStore) -> Report:
    """Make an encrypted SQLite store a plain one. From then on it opens only without a key."""
    count = store.decrypt()
    return Report(
        {"clients": count}, f"decrypted {o.clients(count)}; use the store without a key from now on"
    )


@app.command("catch-up")
def catch_up(
    verifier: o.Existing,
    newer: Annotated[str, Argument(metavar="NEWER", help="A later copy of the store: a file or a URL.")],
    newer_key_file: Annotated[
        Path | None, Option(metavar="FILE", help="Its key, if it is not the store's.")
    ] = None,
) -> Report:
    """After a restore, repeat the deletions and the revocations of keys that a later copy records."""
    clients, keys = verifier.catch_up(newer, newer_key_file=newer_key_file)
    text = f"deleted {o.clients(clients)}, and revoked {keys} of the keys"
    return Report({"clients": clients, "keys": keys}, text)
