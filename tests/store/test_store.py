import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from picasso.errors import ClientExistsError, StoreError, UnknownClientError
from picasso.store import Store, database, default_path, rows
from picasso.store.records import MAX_VOICEPRINT_BYTES


def test_a_client_and_its_world_survive_reopening(store, add, world):
    record = add("alice")
    with Store(store.path) as again:
        assert again.get("alice") == record
        assert again.world(record.world_id) == world
        assert "alice" in again and "Alice" not in again
        assert [(row.name, row.created) for row in again.clients()] == [("alice", record.created)]
    with pytest.raises(StoreError, match="closed"):
        again.get("alice")


def test_reading_a_missing_store_creates_nothing(tmp_path):
    store = Store(tmp_path / "new" / "clients.db")
    assert store.clients() == [] and "alice" not in store
    for call in (store.get, store.delete, store.reset, lambda name: store.export(name, tmp_path / "out")):
        with pytest.raises(UnknownClientError, match="alice"):
            call("alice")
    assert list(tmp_path.iterdir()) == []


def test_a_name_is_overwritten_only_on_request(store, add):
    first = add("alice")
    with pytest.raises(ClientExistsError, match="--replace"):
        add("alice")
    assert store.get("alice") == first
    assert add("alice", replace=True).enrolled == store.get("alice").voiceprint != first.voiceprint


def test_update_and_reset(store, add):
    first = add("alice")
    store.update("alice", lambda record: record.voiceprint + store.world(record.world_id)[:1])
    assert store.get("alice").voiceprint[:-1] == store.get("alice").enrolled == first.voiceprint
    store.reset("alice")
    assert store.get("alice").voiceprint == first.voiceprint


def test_a_failed_update_changes_nothing(store, add):
    first = add("alice")
    with pytest.raises(ZeroDivisionError):
        store.update("alice", lambda record: 1 / 0)
    with pytest.raises(StoreError, match="bytes"):
        store.update("alice", lambda record: bytes(MAX_VOICEPRINT_BYTES + 1))
    assert store.get("alice") == first


def test_a_world_is_kept_once_and_while_it_is_used(store, add):
    old = bytes(500_000)
    world_id = add("alice", world=old).world_id
    add("bob", world=old)
    assert store.path.stat().st_size < 1.2 * len(old)
    store.delete("alice")
    assert store.world(world_id) == old
    add("bob", replace=True)
    with pytest.raises(StoreError, match="no world model"):
        store.world(world_id)


def test_a_client_is_never_paired_with_another_world(store, world):
    with pytest.raises(StoreError, match="not made with this world"):
        store.add("alice", b"voice", world, world_id="0" * 64)
    assert not store.path.exists()


def test_names_are_only_names(store, add):
    names = ["007", "7", "1e3", "../x", "a'; DROP TABLE clients; --", "%", "a b", "a\0b", "a", "علي", "张伟"]
    records = [add(name, size=10) for name in names]
    assert [store.get(name) for name in names] == records
    assert [row.name for row in store.clients()] == sorted(names)


def test_equivalent_spellings_are_one_name(store, add):
    assert add("Zoe\u0308") == store.get("Zo\u00eb")
    with pytest.raises(ClientExistsError):
        add("Zo\u00eb")


@pytest.mark.parametrize("name", ["", "  ", "caf\udce9", "x" * 257, 7])
def test_impossible_names_are_refused(add, name):
    with pytest.raises(StoreError, match="name"):
        add(name)


@pytest.mark.parametrize("name", [":memory:", "a?mode=ro#b%20 é.db", "deep/er/clients.db"])
def test_a_path_is_only_a_path(tmp_path, monkeypatch, add, world, name):
    monkeypatch.chdir(tmp_path)
    record = Store(name).restore(add("alice"), world)
    assert (tmp_path / name).is_file() and Store(tmp_path / name).get("alice") == record


@pytest.mark.parametrize("touched", [False, True])
def test_the_store_and_its_journal_are_private(store, add, monkeypatch, touched):
    modes, put = {}, rows.put

    def put_and_look(*arguments):
        put(*arguments)
        modes.update({path.name: path.stat().st_mode & 0o777 for path in store.path.parent.iterdir()})

    monkeypatch.setattr(rows, "put", put_and_look)
    umask = os.umask(0)
    try:
        if touched:
            store.path.touch()
        add("alice")
    finally:
        os.umask(umask)
    assert modes == {"clients.db": 0o600, "clients.db-journal": 0o600}


def test_no_bytes_of_a_former_voiceprint_remain(store, add, monkeypatch):
    monkeypatch.setattr(database, "WRITE_SETTINGS", f"{database.WRITE_SETTINGS} PRAGMA synchronous = OFF;")
    # Many small rows, removed out of order, make SQLite move the others from page to page.
    # This order leaves stale copies behind in a table without the padding column.
    rng = random.Random(6)
    records = [add(str(number), size=rng.randrange(100, 1500)) for number in range(150)]
    rng.shuffle(records)
    former, kept = [record.voiceprint for record in records[:120]], records[120:]
    for record in records[:110]:
        store.delete(record.name)
    for record in records[110:120]:
        former.append(store.update(record.name, lambda _: rng.randbytes(9000)).voiceprint)
        kept.append(add(record.name, replace=True))
    former.append(store.update(kept[0].name, lambda _: rng.randbytes(9000)).voiceprint)
    store.reset(kept[0].name)

    disk = b"".join(path.read_bytes() for path in store.path.parent.iterdir())
    on_disk = {disk[at : at + 8] for at in range(0, len(disk), 8)}

    def traces(voiceprint):
        return any(voiceprint[at : at + 8] in on_disk for at in range(len(voiceprint) - 8))

    assert all(traces(record.voiceprint) for record in kept)
    assert not any(map(traces, former))


def test_default_path(monkeypatch, tmp_path):
    monkeypatch.setenv("PICASSO_STORE", str(tmp_path / "mine.db"))
    assert default_path() == tmp_path / "mine.db"
    monkeypatch.setenv("PICASSO_STORE", "")
    assert default_path().parts[-2:] == ("picasso", "clients.db")


def test_a_store_of_format_1_opens(tmp_path):
    store = Store(shutil.copy(Path(__file__).with_name("format-1.db"), tmp_path))
    record = store.get("Zoë")
    assert (record.voiceprint, record.enrolled) == (b"updated", b"enrolled")
    assert store.world(record.world_id) == b"world"
    with closing(sqlite3.connect(store.path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
