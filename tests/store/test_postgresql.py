import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from postgres import Relay

from picasso.errors import StoreError
from picasso.store import MasterKey, Store

pytestmark = pytest.mark.parametrize("location", ["postgresql"], indirect=True)


def test_a_crash_of_the_server_loses_only_the_open_transaction(store, add, names, postgres):
    alice = add("alice")
    with pytest.raises(StoreError) as failed, store.transaction("write") as tables:
        tables.delete("alice")
        assert names() == ["alice"]  # on a second connection, which the crash leaves cut but kept
        postgres.crash()
    postgres.start()
    assert failed.value.code == "store-unavailable"
    assert store.get("alice") == alice


def test_no_message_shows_the_password(location):
    key = MasterKey.find()
    passwords = "hunter2", "x@hunter2", "x/hunter2", "%hunter2"
    for url in (location.replace("@", f":{password}@") + "x" for password in passwords):
        with pytest.raises(StoreError) as refused:
            Store(url, key=key).check()
        assert "hunter2" not in str(refused.value)


def test_a_newer_format_is_refused(store, add):
    add("alice")
    with store.transaction("write") as tables:
        tables.db.execute("INSERT INTO format VALUES (99)")
    with pytest.raises(StoreError, match="newer release"):
        store.get("alice")


@pytest.fixture
def through(location, postgres):
    """The same store, by way of another port."""
    return lambda port: Store(location.replace(f":{postgres.port}/", f":{port}/"), key=MasterKey.find())


def test_each_statement_stays_itself_behind_pgbouncer(postgres, through, add, names):
    def work(number):
        with through(port) as store:
            for turn in range(8):
                record = add(f"client {number} {turn}", size=100, store=store)
                for _ in range(number):  # so that connections come to their statements in different orders
                    assert record.name in names(store)
                assert store.get(record.name) == record

    with postgres.bouncer() as port, ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert len(names()) == 48


@pytest.mark.parametrize("new_connections", [True, False])
def test_a_server_that_goes_silent_fails_the_transaction_in_time(postgres, through, add, new_connections):
    alice = add("alice")
    with Relay(postgres.port) as relay, through(relay.port) as store:
        started = time.monotonic()
        with pytest.raises(StoreError, match="does not answer") as failed, store.transaction() as tables:
            relay.silence(new_connections=new_connections)
            tables.client("alice")
        assert (failed.value.code, time.monotonic() - started < 10) == ("store-unavailable", True)
        relay.silence(new_connections=False)
        time.sleep(1)
        assert store.get("alice") == alice


def test_a_server_that_is_working_is_waited_for(store, add, monkeypatch):
    monkeypatch.setattr("picasso.store.connections.SILENT_SECONDS", 0.3)
    add("alice")
    with ThreadPoolExecutor(1) as pool, store.transaction("write") as tables:
        waiting = pool.submit(add, "bob")
        tables.db.execute("SELECT pg_sleep(1.5)")
        assert not waiting.done()
        tables.db.execute("COMMIT")
        assert waiting.result().name == "bob"


def test_a_standby_is_read_but_fails_the_check(postgres, through, add):
    alice = add("alice")
    with postgres.standby() as port, through(port) as store:
        assert store.get("alice") == alice
        for write in (lambda: store.check(writable=True), lambda: add("bob", store=store)):
            with pytest.raises(StoreError, match="standby") as refused:
                write()
            assert refused.value.code == "read-only-store"


def test_a_database_that_cannot_hold_every_name_says_so(location, postgres, add, names, monkeypatch):
    monkeypatch.setenv("PGCLIENTENCODING", "LATIN1")
    with Store(postgres.new_database("SQL_ASCII"), key=MasterKey.find()) as store:
        add("علي", store=store)
        assert names(store) == ["علي"]
    with Store(postgres.new_database("LATIN1"), key=MasterKey.find()) as store:
        with pytest.raises(StoreError, match="LATIN1, and names need UTF-8"):
            add("José", store=store)
        with monkeypatch.context() as earlier:  # Such a store could be made once, and must still open.
            earlier.setattr("picasso.store.postgresql.ENCODINGS", ["LATIN1"])
            add("José", store=store)
        with pytest.raises(StoreError, match="not UTF-8"):
            add("علي", store=store)
        assert names(store) == ["José"]


def test_a_server_that_refuses_is_quoted_at_once(location):
    with Store(location + "x", key=MasterKey.find()) as store, pytest.raises(StoreError, match="not exist"):
        store.check()
