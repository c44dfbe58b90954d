"""Whether a store is encrypted and under which key, and how its contents move under another."""

import os
import time

from picasso.errors import StoreError
from picasso.formats.limits import SALT_BYTES
from picasso.store.database import Connection, DamagedRowError
from picasso.store.records import tag_of
from picasso.store.sealing import PLAIN, Cipher, MasterKey
from picasso.store.tallies import Tally
from picasso.store.transaction import Transaction


def master_cipher(db: Connection, key: MasterKey | None, store_name: str) -> Cipher:
    """What seals this store's voiceprints: `PLAIN` if nothing does."""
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


def reseal(old: Transaction, key: MasterKey | None) -> Transaction:
    """Seal every client anew, with new secrets, under `key` or under none. Returns the view that reads them.

    Open sessions end, since only those who hold their ids could seal them again.
    """
    cipher = PLAIN
    for table in ("encryption", "sessions", "populations"):
        old.db.execute(f"DELETE FROM {table}")
    if key:
        cipher = key.cipher(salt := os.urandom(SALT_BYTES))
        old.db.execute("INSERT INTO encryption VALUES (?, ?)", (salt, cipher.seal(b"", "proof")))
    new = Transaction(old.db, cipher, old.store_name)
    new.settings.renew_secret()
    _carry_all(old, new)
    return new


def copy(source: Transaction, target: Transaction) -> int:
    """Copy all but the sessions into a store that has no client and no key. Returns the clients' count."""
    if target.clients.summaries() or target.keys.all():
        raise StoreError(f"{target.store_name}: holds clients or keys already; copy into a new store")
    for table in ("events", "terms", "tallies", "sessions"):
        target.db.execute(f"DELETE FROM {table}")
    whole = {"worlds": "", "calibrations": "", "access_keys": "", "settings": "WHERE name <> 'secret'"}
    for table, which in whole.items():
        target.db.execute(f"DELETE FROM {table} {which}")
        for row in source.db.execute(f"SELECT * FROM {table} {which}").fetchall():
            target.db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    for tag, *row in source.db.execute("SELECT * FROM tallies").fetchall():
        target.tallies.put_under(tag, Tally(*row))
    for world_id in target.worlds.ids():
        target.worlds.get(world_id), target.worlds.calibration(world_id)  # raises if one is damaged
    return _carry_all(source, target)


def _carry_all(source: Transaction, target: Transaction) -> int:
    """Write all that is sealed or keyed again. The two may be views of one database."""
    names = source.clients.names()
    for tag in set(source.events.tags()) - set(map(tag_of, names)):
        for number, entry in source.events.of(tag).items():
            target.events.put_under(tag, entry, number)
    for name in names:
        _carry(name, source, target)
    return len(names)


def _carry(name: str, source: Transaction, target: Transaction) -> None:
    record, profile = source.client(name), source.profiles.get(name)
    fingerprints, entries = source.fingerprints.get(name), source.events.of(tag_of(name))
    successor = source.successors.get(name, world_id := source.successors.world_id(name))
    target.clients.delete(name)
    target.fingerprints.erase(name)
    target.clients.put(record)
    target.clients.renew(name, record.version)
    target.profiles.put(profile._replace(used=profile.used or time.time()))
    target.fingerprints.add(name, fingerprints)
    if successor and world_id:
        target.successors.put(name, world_id, successor)
    for number, entry in entries.items():
        target.events.put(name, entry, number)
