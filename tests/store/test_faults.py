"""Damage, full disks, killed processes and many writers."""

import multiprocessing
import os
import random
import resource
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from picasso.errors import StoreError
from picasso.store import Store, database, rows

FORK = multiprocessing.get_context("fork")


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(statement)


def flip(path, at, bit=0):
    content = bytearray(path.read_bytes())
    content[at] ^= 1 << bit
    path.write_bytes(content)


def in_processes(*jobs):
    processes = [FORK.Process(target=job, daemon=True) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join(60)
    return [process.exitcode for process in processes]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("name,text\n" * 100), "not a Picasso store"),
        (lambda path: path.write_text("x"), "not a Picasso store"),
        (lambda path: (path.unlink(), run_sql(path, "CREATE TABLE clients (x)")), "not a Picasso store"),
        (lambda path: run_sql(path, "PRAGMA user_version = 2"), "newer release"),
        (lambda path: os.truncate(path, 8192), "damaged"),
        (lambda path: os.truncate(path, path.stat().st_size - 1), "damaged"),
    ],
)
def test_an_unusable_store_is_refused_and_untouched(store, add, spoil, message):
    add("alice")
    spoil(store.path)
    before = store.path.read_bytes()
    for call in (store.get, store.delete, store.reset, lambda _: store.clients(), lambda _: add("bob")):
        with pytest.raises(StoreError, match=message):
            call("alice")
    assert [path.read_bytes() for path in store.path.parent.iterdir()] == [before]


def test_a_folder_is_not_a_store(tmp_path):
    with pytest.raises(StoreError, match="not a file"):
        Store(tmp_path).get("alice")


def test_a_flipped_bit_in_a_voiceprint_is_caught_and_the_client_can_be_deleted(store, add):
    alice, bob = add("alice"), add("bob")
    flip(store.path, store.path.read_bytes().index(alice.voiceprint[5000:5016]))
    for call in (store.get, store.reset):
        with pytest.raises(StoreError, match="'alice' is damaged"):
            call("alice")
    store.delete("alice")
    assert store.get("bob") == bob


def test_a_flipped_bit_in_a_world_is_caught(store, add, world):
    record = add("alice")
    flip(store.path, store.path.read_bytes().index(world[:16]))
    for call in (lambda: store.world(record.world_id), lambda: add("bob")):
        with pytest.raises(StoreError, match="world model is damaged"):
            call()


def test_any_flipped_bit_gives_the_right_answer_or_an_error(store, add):
    records = [add(name, size=40, world=b"world") for name in ("alice", "bob")]
    summaries, content = store.clients(), store.path.read_bytes()
    rng = random.Random(0)
    for at in rng.choices([at for at, byte in enumerate(content) if byte], k=400):
        store.path.write_bytes(content)
        flip(store.path, at, rng.randrange(8))
        with suppress(StoreError):
            assert store.get("alice") == records[0]
        with suppress(StoreError):
            assert store.world(records[0].world_id) == b"world"
        with suppress(StoreError):
            assert set(store.clients()) <= set(summaries)
        with suppress(StoreError):
            store.delete("bob")


def test_a_full_disk_loses_nothing(store, add, monkeypatch):
    alice, connect = add("alice"), database._connect

    def connect_to_small_disk(path):
        connection = connect(path)
        connection.execute("PRAGMA max_page_count = 30")
        return connection

    monkeypatch.setattr(database, "_connect", connect_to_small_disk)
    with pytest.raises(StoreError, match="disk is full"):
        add("alice", size=500_000, replace=True)
    assert store.get("alice") == alice


def test_a_write_that_the_system_refuses_loses_nothing(store, add):
    alice = add("alice")

    def write_past_quota():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
        with pytest.raises(StoreError, match="full"):
            add("alice", size=500_000, replace=True)

    assert in_processes(write_past_quota) == [0]
    assert store.get("alice") == alice


@pytest.mark.parametrize("first_client", [False, True])
def test_a_kill_in_the_middle_of_a_write_is_rolled_back(store, add, monkeypatch, first_client):
    before = [] if first_client else [add("alice")]

    def die_before_commit():
        put = rows.put
        monkeypatch.setattr(rows, "put", lambda *given: (put(*given), os.kill(os.getpid(), signal.SIGKILL)))
        add("alice", size=5_000_000, replace=True)  # more than SQLite's cache, so it reaches the file

    assert in_processes(die_before_commit) == [-signal.SIGKILL]
    assert store.path.stat().st_size > 1_000_000
    assert [store.get(row.name) for row in store.clients()] == before
    assert add("bob") == store.get("bob")


def test_eight_processes_create_add_and_update_at_once(store, add):
    def work():
        with suppress(StoreError):
            add("shared", size=1)
        for turn in range(5):
            add(f"{os.getpid()}-{turn}")
            store.update("shared", lambda record: record.voiceprint + b"+")

    assert in_processes(*[work] * 8) == [0] * 8
    assert len(store.clients()) == 41
    assert store.get("shared").voiceprint[1:] == b"+" * 40


def test_threads_lose_no_update(store, add):
    add("alice", size=1)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: store.update("alice", lambda record: record.voiceprint + b"+"), range(40)))
    assert store.get("alice").voiceprint[1:] == b"+" * 40


def test_a_fork_during_another_threads_update_can_write(store, add, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 5)
    add("alice")
    inside = threading.Event()

    def slow_change(record):
        inside.set()
        threading.Event().wait(0.2)
        return store.world(record.world_id)[:5]

    with ThreadPoolExecutor(1) as pool:
        update = pool.submit(store.update, "alice", slow_change)
        inside.wait()
        assert in_processes(lambda: add("bob")) == [0]
    assert "bob" in store and store.get("alice") == update.result()
