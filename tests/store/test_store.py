"""What holds for every kind of store."""

import dataclasses
import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from picasso.errors import ClientExistsError, SettingError, StoreError, UnknownClientError
from picasso.formats.limits import MAX_VOICEPRINT_BYTES
from picasso.store import Bundle, Entry, Fingerprint, Key, Session, Store, Tally
from picasso.store.records import MAX_FINGERPRINTS
from picasso.store.store import default_location

FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def in_processes(*jobs):
    processes = [FORK.Process(target=job, daemon=True) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join(60)
    return [process.exitcode for process in processes]


def test_a_client_and_its_world_survive_reopening(store, location, add, world):
    record = add("alice")
    with Store(location, key=store.key) as again, again.transaction() as tables:
        assert (tables.client("alice"), tables.worlds.get(record.world_id)) == (record, world)
        assert "alice" in tables.clients and "Alice" not in tables.clients
        assert [(row.name, row.created) for row in tables.clients.summaries()] == [("alice", record.created)]
    with pytest.raises(StoreError, match="closed"):
        again.get("alice")


def test_a_missing_store_is_empty_and_only_a_new_client_creates_it(store, add, names, delete, tmp_path):
    assert names() == []
    for call in (store.get, delete):
        with pytest.raises(UnknownClientError, match="alice"):
            call("alice")
    with pytest.raises(StoreError, match="no store here"):
        store.check()
    assert list(tmp_path.iterdir()) == []
    add("alice")
    store.check()


def test_a_name_is_overwritten_only_on_request_and_gets_a_new_version(store, add, update):
    first = add("alice")
    with pytest.raises(ClientExistsError):
        add("alice")
    assert store.get("alice") == first
    update("alice", lambda voiceprint: voiceprint + b"+")
    assert dataclasses.replace(store.get("alice"), updated=first.updated) == dataclasses.replace(
        first, voiceprint=first.voiceprint + b"+"
    )
    assert store.get("alice").version == first.version
    second = add("alice", replace=True)
    assert second.enrolled == store.get("alice").voiceprint != first.voiceprint
    assert second.version != first.version


def test_a_failed_transaction_changes_nothing(store, add, update):
    first = add("alice")
    with pytest.raises(ZeroDivisionError), store.transaction("write") as tables:
        tables.delete("alice")
        raise ZeroDivisionError
    with pytest.raises(StoreError, match="bytes"):
        update("alice", lambda _: bytes(MAX_VOICEPRINT_BYTES + 1))
    assert store.get("alice") == first


def test_a_world_is_kept_while_it_is_used_and_its_calibration_for_good(store, add, delete):
    world_id = add("alice", world=b"old").world_id
    with store.transaction("write") as tables:
        tables.worlds.calibrate(world_id, b"better")
    assert add("bob", world=b"old").calibration_id == store.get("alice").calibration_id is not None
    delete("alice")
    with store.transaction() as tables:
        assert (tables.worlds.ids(), tables.worlds.calibration(world_id)) == ([world_id], b"better")
    new_id = add("bob", replace=True).world_id
    with store.transaction() as tables:
        assert (tables.worlds.ids(), tables.worlds.calibration(world_id)) == ([new_id], b"better")


def test_an_imported_calibration_never_changes_other_clients(store, add):
    add("alice", world=b"shared")
    with store.transaction("write") as tables:
        for name, world in (("bob", b"shared"), ("carol", b"her own")):
            tables.add(dataclasses.replace(Bundle.new(name, b"voice", world), calibration=b"lax"))
    assert [store.get(name).calibration_id is None for name in ("alice", "bob", "carol")] == [
        True,
        True,
        False,
    ]


def test_a_client_is_never_paired_with_another_world(store):
    with pytest.raises(StoreError, match="not made with this world"), store.transaction("create") as tables:
        tables.add(dataclasses.replace(Bundle.new("alice", b"voice", b"one"), world=b"another"))


def test_names_are_only_names(store, add, names):
    given = [
        "007",
        "7",
        "1e3",
        "../x",
        "a'; DROP TABLE clients; --",
        "%",
        "%s?",
        "a b",
        "a",
        "B",
        "علي",
        "张伟",
    ]
    records = [add(name, size=10) for name in given]
    assert [store.get(name) for name in given] == records
    assert names() == sorted(given)
    if store.path:
        assert add("a\0b") == store.get("a\0b") != store.get("a")
    else:
        with pytest.raises(StoreError, match="NUL"):
            add("a\0b")


def test_equivalent_spellings_are_one_name(store, add):
    assert add("Zoe\u0308") == store.get("Zo\u00eb")
    with pytest.raises(ClientExistsError):
        add("Zo\u00eb")


def test_impossible_names_are_refused(store):
    for name in ["", "  ", "caf\udce9", "x" * 257, 7]:
        with pytest.raises(StoreError, match="name") as refused:
            store.get(name)
        assert refused.value.code == "bad-name"


def test_later_fingerprints_push_out_the_oldest_but_not_those_of_the_enrolment(store, add):
    later = [Fingerprint(str(number).encode()) for number in range(MAX_FINGERPRINTS + 5)]
    add("alice", fingerprints=[b"first"])
    with store.transaction("write") as tables:
        tables.fingerprints.add("alice", later[:-1])
        seen = tables.fingerprints.latest("alice")
        tables.fingerprints.add("alice", later[-1:])
        assert tables.fingerprints.get("alice") == [(b"first", True), *later[5:]]
        assert tables.fingerprints.get("alice", after=seen) == later[-1:]
    add("alice", fingerprints=[b"anew"], replace=True)
    with store.transaction() as tables:
        assert tables.fingerprints.get("alice") == [*later[6:], (b"anew", True)]


def test_deleting_a_client_leaves_no_row_of_it_and_all_of_the_others(store, add, delete):
    def counts():
        kept = ("clients", "secrets", "fingerprints", "events", "tallies", "sessions", "profiles", "terms")
        with store.transaction() as tables:
            return {tables.db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in kept}

    for name in ("alice", "bob"):
        add(name, fingerprints=[b"print"])
        with store.transaction("write") as tables:
            tables.events.put(name, Entry(1.0, {"kind": "attempt"}))
            tables.tallies.put(name, Tally(3))
            tables.sessions.put(f"id of {name}", name, Session("attempt", 9e9, 9e9, b"state"))
    assert counts() == {2}
    delete("alice")
    assert counts() == {1}
    with store.transaction() as tables:
        assert tables.sessions.get("id of bob", 0).content == b"state"


def test_only_what_has_expired_is_erased(store, add):
    add("alice")
    with store.transaction("write") as tables:
        for time in (10.0, 30.0):
            tables.events.put("alice", Entry(time, {"at": time}))
            tables.sessions.put(str(time), "alice", Session("attempt", time, time, b"state"))
            tables.tallies.put(str(time), Tally(1, expires=time))
        tables.tallies.put("alice", Tally(2))
        assert (tables.sessions.count_open(20), tables.sessions.get("10.0", 20)) == (1, None)
        tables.sessions.erase_expired(20), tables.tallies.erase_expired(20), tables.events.erase_until(20, 9)
        assert [entry.details for entry in tables.events.get("alice")] == [{"at": 30.0}]
        assert [bool(tables.sessions.get(id, 0)) for id in ("10.0", "30.0")] == [False, True]
        assert [tables.tallies.get(name).failures for name in ("10.0", "30.0", "alice")] == [0, 1, 2]


def test_keys_and_sessions_are_stored_without_their_secrets(store):
    with store.transaction("create") as tables:
        tables.keys.add("the secret", key := Key("shop", "app", "today"))
        tables.sessions.put("the id", "alice", Session("attempt", 9e9, 9e9, b"the state"))
        assert (tables.keys.find("the secret"), tables.keys.find("the secre\udce9")) == (key, None)
        rows = repr([tables.db.execute(f"SELECT * FROM {t}").fetchall() for t in ("access_keys", "sessions")])
    assert "shop" in rows and not any(text in rows for text in ("the secret", "the id", "the state", "alice"))


def test_eight_processes_create_add_and_update_at_once(store, add, update, names):
    def work():
        with suppress(ClientExistsError):
            add("shared", size=1)
        for turn in range(5):
            add(f"{os.getpid()}-{turn}")
            update("shared", lambda voiceprint: voiceprint + b"+")

    assert names() == []  # so that the children inherit a connection, which they must leave alone
    assert in_processes(*[work] * 8) == [0] * 8
    assert len(names()) == 41
    assert store.get("shared").voiceprint[1:] == b"+" * 40


def test_threads_lose_no_update(store, add, update):
    add("alice", size=1)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: update("alice", lambda voiceprint: voiceprint + b"+"), range(40)))
    assert store.get("alice").voiceprint[1:] == b"+" * 40


@pytest.mark.parametrize("first_client", [False, True])
def test_a_kill_in_the_middle_of_a_write_is_rolled_back(store, add, names, world, first_client):
    before = [] if first_client else [add("alice")]

    def die_before_commit():
        with store.transaction("create") as tables:
            # It is more than SQLite's cache holds, so it reaches the file.
            tables.add(Bundle.new("alice", os.urandom(5_000_000), world), overwrite=True)
            os.kill(os.getpid(), signal.SIGKILL)

    assert in_processes(die_before_commit) == [-signal.SIGKILL]
    assert store.path is None or store.path.stat().st_size > 1_000_000
    assert [store.get(name) for name in names()] == before
    assert add("bob") == store.get("bob")


def test_default_location(monkeypatch):
    monkeypatch.setenv("PICASSO_STORE", "postgresql://host/db")
    assert default_location() == "postgresql://host/db"
    monkeypatch.setenv("PICASSO_STORE", "")
    assert default_location().parts[-2:] == ("picasso", "clients.db")


@pytest.mark.parametrize(
    "url", ["mysql://u:hunter2@h/d", "postgresql+psycopg://u:hunter2@h/d", "postgresql:/h/d"]
)
def test_another_url_does_not_become_a_file(url):
    with pytest.raises(SettingError, match="starts with postgresql://") as refused:
        Store(url)
    assert "hunter2" not in str(refused.value)
