import pytest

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
