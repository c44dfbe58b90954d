"""The SQLite file: damage, full disks, erasure, and stores of earlier formats."""

import multiprocessing
import os
import random
import resource
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path, PureWindowsPath

import pytest

from picasso.errors import StoreError
from picasso.formats.tables import VERSION
from picasso.store import Entry, Store, Tally, sqlite

FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture
def location(tmp_path):
    return tmp_path / "clients.db"


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def flip(path, at, bit=0):
    content = bytearray(path.read_bytes())
    content[at] ^= 1 << bit
    path.write_bytes(content)


def in_a_process(job):
    process = FORK.Process(target=job, daemon=True)
    process.start()
    process.join(60)
    return process.exitcode


def traces_in(folder):
    """Gives whether any 8 bytes in a row of a value are in some file of the folder."""
    disk = b"".join(path.read_bytes() for path in folder.iterdir())
    on_disk = {disk[at : at + 8] for at in range(0, len(disk), 8)}
    return lambda value: any(value[at : at + 8] in on_disk for at in range(len(value) - 8))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("name,text\n" * 100), "not a Picasso store"),
        (lambda path: path.write_text("x"), "not a Picasso store"),
        (lambda path: (path.unlink(), run_sql(path, "CREATE TABLE clients (x)")), "not a Picasso store"),
        (lambda path: run_sql(path, f"PRAGMA user_version = {VERSION + 1}"), "newer release"),
        (lambda path: os.truncate(path, 8192), "damaged"),
        (lambda path: os.truncate(path, path.stat().st_size - 1), "damaged"),
    ],
)
def test_an_unusable_store_is_refused_and_untouched(store, add, delete, names, spoil, message):
    add("alice")
    spoil(store.path)
    before = store.path.read_bytes()
    for call in (store.get, delete, lambda _: names(), lambda _: add("bob")):
        with pytest.raises(StoreError, match=message):
            call("alice")
    assert [path.read_bytes() for path in store.path.parent.iterdir()] == [before]


def test_a_folder_and_a_file_of_no_bytes_are_no_stores(store, tmp_path):
    with pytest.raises(StoreError, match="not a file"):
        Store(tmp_path).get("alice")
    store.path.touch()
    with pytest.raises(StoreError, match="no store here"):
        store.check()


@pytest.mark.parametrize("name", [":memory:", "a?mode=ro#b%20 é.db", "deep/er/clients.db", "postgresql.db"])
def test_a_path_is_only_a_path(tmp_path, monkeypatch, add, name):
    monkeypatch.chdir(tmp_path)
    record = add("alice", store=Store(name))
    assert (tmp_path / name).is_file() and Store(tmp_path / name).get("alice") == record


def test_a_windows_share_is_not_taken_for_a_uris_host(store, add):
    assert sqlite.uri(PureWindowsPath(r"C:\my data\a.db")) == "file:///C:/my%20data/a.db?mode=rw"
    assert sqlite.uri(PureWindowsPath(r"\\host\share\a.db")) == "file:////host/share/a.db?mode=rw"
    # Read as a Windows path, //tmp/folder/... is a share, and Linux opens it as /tmp/folder/...
    add("alice")
    with closing(sqlite3.connect(sqlite.uri(PureWindowsPath(f"/{store.path}")), uri=True)) as db:
        assert db.execute("SELECT name FROM clients").fetchall() == [("alice",)]


@pytest.mark.parametrize("touched", [False, True])
def test_the_store_and_its_journal_are_private(store, touched):
    umask = os.umask(0)
    try:
        if touched:
            store.path.touch()
        with store.transaction("create") as tables:
            tables.tallies.put("alice", Tally(1))
            modes = {path.name: path.stat().st_mode & 0o777 for path in store.path.parent.iterdir()}
    finally:
        os.umask(umask)
    assert modes == {"clients.db": 0o600, "clients.db-journal": 0o600}


def test_no_bytes_of_a_former_voiceprint_or_secret_remain(store, add, update, delete, monkeypatch):
    monkeypatch.setattr(sqlite, "SETTINGS", f"{sqlite.SETTINGS} PRAGMA synchronous = OFF;")
    # Many small rows, removed out of order, make SQLite move the others from page to page.
    # This order leaves stale copies behind in a table without the padding column.
    rng = random.Random(6)
    records = [add(str(number), size=rng.randrange(100, 1500)) for number in range(150)]
    rng.shuffle(records)
    with store.transaction() as tables:
        secrets = [tables.clients.cipher(record.name).secret for record in records]
    former, kept = [record.voiceprint for record in records[:120]], records[120:]
    for record in records[:110]:
        delete(record.name)
    for record in records[110:120]:
        former.append(update(record.name, lambda _: rng.randbytes(9000)).voiceprint)
        kept.append(add(record.name, replace=True))
    former.append(update(kept[0].name, lambda _: rng.randbytes(9000)).voiceprint)
    update(kept[0].name, lambda _: kept[0].enrolled)

    traces = traces_in(store.path.parent)
    assert all(map(traces, [record.voiceprint for record in kept] + secrets[110:]))
    assert not any(map(traces, former + secrets[:110]))


def test_fingerprints_and_history_are_never_on_disk_as_they_are(store, add):
    add("alice", fingerprints=[fingerprint := os.urandom(100)])
    with store.transaction("write") as tables:
        tables.events.put("alice", Entry(1.0, {"reason": "a voice that did not match"}))
    assert not any(map(traces_in(store.path.parent), (fingerprint, b"a voice that did not match")))


def test_erasure_holds_while_another_program_keeps_the_store_in_wal_mode(store, add, delete, monkeypatch):
    alice = add("alice")
    with closing(sqlite3.connect(store.path, isolation_level=None)) as other:
        other.execute("PRAGMA journal_mode = WAL")
        other.execute("SELECT count(*) FROM clients").fetchall()
        bob, carol = add("bob"), add("carol")
        assert Path(f"{store.path}-wal").stat().st_size
        delete("alice")
        add("bob", replace=True)
        # Another process reads the files, since closing one here would drop this process's locks.
        erased = [alice.voiceprint, bob.voiceprint]
        assert in_a_process(lambda: os._exit(any(map(traces_in(store.path.parent), erased)))) == 0

        monkeypatch.setattr(sqlite, "WAIT_SECONDS", 0.1)
        other.execute("BEGIN")
        other.execute("SELECT count(*) FROM clients").fetchall()
        with pytest.raises(StoreError, match="stays on disk until"):
            delete("carol")
    assert not traces_in(store.path.parent)(carol.voiceprint)


def test_a_flipped_bit_in_a_voiceprint_is_caught_and_the_client_can_be_deleted(store, add, delete):
    alice, bob = add("alice"), add("bob")
    flip(store.path, store.path.read_bytes().index(alice.voiceprint[5000:5016]))
    with pytest.raises(StoreError, match="'alice' is damaged"):
        store.get("alice")
    delete("alice")
    assert store.get("bob") == bob


def test_a_flipped_bit_in_a_world_is_caught(store, add, world):
    record = add("alice")
    flip(store.path, store.path.read_bytes().index(world[:16]))
    with pytest.raises(StoreError, match="world model is damaged"), store.transaction() as tables:
        tables.worlds.get(record.world_id)
    with pytest.raises(StoreError, match="world model is damaged"):
        add("bob")


def test_any_flipped_bit_gives_the_right_answer_or_an_error(store, add, delete, names):
    records = [add(name, size=40, world=b"world", fingerprints=[b"print"]) for name in ("alice", "bob")]
    content, rng = store.path.read_bytes(), random.Random(0)
    for at in rng.choices([at for at, byte in enumerate(content) if byte], k=400):
        store.path.write_bytes(content)
        flip(store.path, at, rng.randrange(8))
        with suppress(StoreError):
            assert store.get("alice") == records[0]
        with suppress(StoreError), store.transaction() as tables:
            assert tables.worlds.get(records[0].world_id) == b"world"
            assert {each.content for each in tables.fingerprints.get("alice")} <= {b"print"}
        with suppress(StoreError):
            assert set(names()) <= {"alice", "bob"}
        with suppress(StoreError):
            delete("bob")


@pytest.mark.parametrize("restore", [os.replace, shutil.copyfile])
def test_an_open_store_reads_a_file_that_was_put_in_its_place(store, add, names, tmp_path, restore):
    add("alice")
    shutil.copyfile(store.path, start := tmp_path / "start")
    add("bob")
    shutil.copyfile(store.path, backup := tmp_path / "backup")
    shutil.copyfile(start, store.path)
    add("carol")  # so both files have had equally many writes, which is all that SQLite compares
    assert names() == ["alice", "carol"]
    restore(backup, store.path)
    assert names() == ["alice", "bob"]


def test_a_full_disk_loses_nothing(store, add, monkeypatch):
    alice, connect = add("alice"), sqlite._connect

    def connect_to_small_disk(path):
        connection = connect(path)
        connection.execute("PRAGMA max_page_count = 80")
        return connection

    monkeypatch.setattr(sqlite, "_connect", connect_to_small_disk)
    monkeypatch.setattr(store._database, "_kept", lambda _: None)
    with pytest.raises(StoreError, match="disk is full"):
        add("alice", size=500_000, replace=True)
    assert store.get("alice") == alice


def test_a_write_that_the_system_refuses_loses_nothing(store, add):
    alice = add("alice")

    def write_past_quota():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
        with pytest.raises(StoreError, match="full"):
            add("alice", size=500_000, replace=True)

    assert in_a_process(write_past_quota) == 0
    assert store.get("alice") == alice


def test_a_fork_during_another_threads_update_can_write(store, add, update, names, monkeypatch):
    monkeypatch.setattr(sqlite, "WAIT_SECONDS", 5)
    add("alice")
    inside = threading.Event()

    def slow_change(voiceprint):
        inside.set()
        threading.Event().wait(0.2)
        return voiceprint[:5]

    with ThreadPoolExecutor(1) as pool:
        updated = pool.submit(update, "alice", slow_change)
        inside.wait()
        assert in_a_process(lambda: add("bob")) == 0
    assert names() == ["alice", "bob"] and store.get("alice") == updated.result()


@pytest.fixture
def format_1(store):
    shutil.copy(Path(__file__).with_name("format-1.db"), store.path)
    return store.path.read_bytes()


def test_reading_a_store_of_format_1_leaves_it_as_it_is(store, format_1, monkeypatch):
    monkeypatch.setattr(sqlite, "uri", lambda path: f"{path.as_uri()}?mode=ro")
    store.check()
    with store.transaction() as tables:
        bundle = tables.bundle("Zoë")
        assert (tables.events.get("Zoë"), tables.tallies.get("Zoë"), tables.keys.all()) == ([], Tally(), [])
    assert (bundle.record.voiceprint, bundle.record.enrolled, bundle.world) == (
        b"updated",
        b"enrolled",
        b"world",
    )
    with pytest.raises(StoreError, match="read-only"), store.transaction("write"):
        pass
    assert store.path.read_bytes() == format_1


def test_the_first_write_migrates_a_store_of_format_1_whole_or_not_at_all(store, format_1, add, tmp_path):
    before = store.get("Zoë")
    with pytest.raises(ZeroDivisionError), store.transaction("write"):
        raise ZeroDivisionError
    assert store.path.read_bytes() == format_1
    with store.transaction("write") as tables:
        tables.events.put("Zoë", entry := Entry(1.0, {"kind": "attempt"}))
    with store.transaction() as tables:
        assert (tables.client("Zoë"), tables.events.get("Zoë")) == (before, [entry])
        assert tables.client("Zoë").version == before.version
    add("alice", store=Store(tmp_path / "new.db"))
    for query in ("PRAGMA user_version", "SELECT type, name FROM sqlite_master ORDER BY name"):
        assert run_sql(store.path, query) == run_sql(tmp_path / "new.db", query)
