"""Whether a store is encrypted and under which key, and how its contents move under another."""

import os

from picasso.errors import StoreError
from picasso.store.database import Connection, DamagedRowError
from picasso.store.sealing import PLAIN, SALT_BYTES, Cipher, MasterKey
from picasso.store.transaction import Transaction


def master_cipher(db: Connection, key: MasterKey | None, store_name: str) -> Cipher:
    """What seals this store's voiceprints: `PLAIN` if nothing does yet."""
    row = db.execute("SELECT salt, proof FROM encryption").fetchone()
    if row is None:
        return PLAIN
    if key is None:
        missing = "the store is encrypted; set $PICASSO_KEY, or give the key's file"
        raise StoreError(f"{store_name}: {missing}", code="key-needed", settings=["key_file"])
    try:
        cipher = key.cipher(PLAIN.open(row[0], what="the salt"))
        cipher.open(row[1], "proof", what="the proof")
    except DamagedRowError:
        wrong = "the store is encrypted with another key; check which one was given"
        raise StoreError(f"{store_name}: {wrong}", code="wrong-key", settings=["key_file"]) from None
    return cipher


def encrypt(old: Transaction, key: MasterKey) -> Transaction:
    """Seal every client anew under `key`, with new secrets. Returns the view that reads them.

    Open sessions end, since only those who hold their ids could seal them again.
    """
    salt = os.urandom(SALT_BYTES)
    cipher = key.cipher(salt)
    old.db.execute("DELETE FROM encryption")
    old.db.execute("INSERT INTO encryption VALUES (?, ?)", (salt, cipher.seal(b"", "proof")))
    old.db.execute("DELETE FROM sessions")
    new = Transaction(old.db, cipher, old.store_name)
    for client in old.clients.summaries():
        _carry(client.name, old, new)
    return new


def copy(source: Transaction, target: Transaction) -> int:
    """Copy all but the sessions into a store that has no client and no key. Returns the clients' count."""
    if target.clients.summaries() or target.keys.all():
        raise StoreError(f"{target.store_name}: holds clients or keys already; copy into a new store")
    for table in ("events", "tallies", "sessions"):
        target.db.execute(f"DELETE FROM {table}")
    for world_id in source.worlds.ids():
        target.worlds.put(world_id, source.worlds.get(world_id), source.worlds.calibration(world_id))
    for table, which in (("events", "WHERE sealed = 0"), ("tallies", ""), ("access_keys", "")):
        for row in source.db.execute(f"SELECT * FROM {table} {which}").fetchall():
            target.db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    clients = source.clients.summaries()
    for client in clients:
        _carry(client.name, source, target)
    return len(clients)


def _carry(name: str, source: Transaction, target: Transaction) -> None:
    """Write all that is sealed of one client again. The two may be views of one database."""
    record, fingerprints, entries = (
        source.client(name),
        source.fingerprints.get(name),
        source.events.get(name),
    )
    target.clients.delete(name)
    target.fingerprints.erase(name)
    target.events.erase(name)
    target.clients.put(record)
    target.clients.renew(name, record.version)
    target.fingerprints.add(name, fingerprints)
    for entry in entries:
        target.events.put(name, entry)
