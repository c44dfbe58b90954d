"""Keys, their rotation, and copies of a store."""

import os

import pytest

from picasso.errors import SettingError, StoreError
from picasso.store import Entry, Key, MasterKey, Session, Store, Tally, encryption

OLD, NEW = MasterKey(b"the key that came first"), MasterKey(b"the key that came next")


@pytest.fixture
def store(location):
    with Store(location, key=OLD) as store:
        yield store


@pytest.fixture
def filled(store, add, update):
    """The store, with something in every table."""
    for name in ("alice", "bob"):
        world_id = add(name, fingerprints=[os.urandom(50)]).world_id
    update("alice", lambda voiceprint: voiceprint[::-1])
    with store.transaction("write") as tables:
        tables.worlds.calibrate(world_id, b"calibration")
        for name in ("alice", "gone"):
            tables.events.put(name, Entry(1.0, {"kind": "deletion"}, sealed=False))
        tables.events.put("alice", Entry(2.0, {"kind": "attempt"}))
        tables.tallies.put("alice", Tally(5, 1.8e9 + 0.25))
        tables.keys.add("secret", Key("shop", "app", "today"))
        tables.sessions.put("id", "alice", Session("attempt", 9e9, 9e9, b"state"))
    return store


def contents(store):
    with store.transaction() as tables:
        clients = [(tables.bundle(name), tables.client(name).version) for name in ("alice", "bob")]
        history = [(tables.events.get(name), tables.tallies.get(name)) for name in ("alice", "bob", "gone")]
        return clients, history, tables.keys.find("secret")


def code_of(call):
    with pytest.raises(StoreError) as refused:
        call()
    return refused.value.code


def test_voiceprints_are_stored_encrypted_and_only_the_key_opens_them(filled, location):
    record = filled.get("alice")
    with filled.transaction() as tables:
        rows = tables.db.execute("SELECT enrolled, adapted FROM clients WHERE name = 'alice'").fetchone()
    assert record.enrolled[:16] not in rows[0] and record.voiceprint[:16] not in rows[1]
    assert code_of(lambda: Store(location).get("alice")) == "key-needed"
    assert code_of(lambda: Store(location, key=NEW).get("alice")) == "wrong-key"


def test_a_voiceprint_cannot_be_moved_to_another_name_even_with_its_checksum(filled):
    from picasso.store.clients import _voiceprints_crc

    with filled.transaction("write") as tables:
        (sealed,) = tables.db.execute("SELECT enrolled FROM clients WHERE name = 'bob'").fetchone()
        change = "UPDATE clients SET enrolled = ?, adapted = NULL, voiceprints_crc = ? WHERE name = 'alice'"
        tables.db.execute(change, (sealed, _voiceprints_crc("alice", sealed, None)))
    with pytest.raises(StoreError, match="'alice' is damaged"):
        filled.get("alice")


def test_rotation_keeps_all_but_the_sessions_and_retires_the_old_key(filled, location):
    before = contents(filled)
    with Store(location, key=OLD) as rotated:
        assert rotated.rotate(NEW) == 2
        assert contents(rotated) == before
        with rotated.transaction() as tables:
            assert tables.sessions.count_open(0) == 0
    assert code_of(lambda: filled.get("alice")) == "wrong-key"


def test_a_rotation_that_fails_leaves_the_old_key(filled, monkeypatch):
    before, carry = contents(filled), encryption._carry
    monkeypatch.setattr(encryption, "_carry", lambda name, *views: carry(name, *views) or 1 / (name != "bob"))
    with pytest.raises(ZeroDivisionError):
        filled.rotate(NEW)
    assert contents(filled) == before


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_a_plain_store_is_encrypted_and_decrypted_only_on_request(store, location, add):
    alice = add("alice", store=Store(location))
    before = store.path.read_bytes()
    assert code_of(lambda: add("bob")) == code_of(lambda: store.get("alice")) == "not-encrypted"
    assert store.path.read_bytes() == before and alice.voiceprint[5000:5016] in before
    assert store.encrypt() == 1
    disk = store.path.read_bytes()
    assert not any(alice.voiceprint[at : at + 16] in disk for at in range(0, 8900, 100))
    assert store.get("alice") == alice
    assert code_of(lambda: Store(location).get("alice")) == code_of(Store(location).decrypt) == "key-needed"
    assert Store(location, key=OLD).decrypt() == 1
    assert (Store(location).get("alice"), code_of(store.check)) == (alice, "not-encrypted")


@pytest.mark.parametrize("kind", ["file", "plain file", "database"])
def test_a_copy_holds_all_but_the_sessions_and_never_overwrites(filled, kind, tmp_path, request):
    where = request.getfixturevalue("postgres").new_database() if kind == "database" else tmp_path / "copy.db"
    with Store(where, key=None if kind == "plain file" else NEW) as copy:
        assert filled.copy_to(copy) == 2
        assert contents(copy) == contents(filled)
        for target in (copy, filled):
            with pytest.raises(StoreError, match="copy into a new store"):
                filled.copy_to(target)


def test_a_key_comes_from_its_file_or_the_environment_and_is_never_empty(tmp_path, monkeypatch):
    assert MasterKey.find() is None
    (tmp_path / "key").write_bytes(b"the key that came first\r\n")
    monkeypatch.setenv("PICASSO_KEY", "the key that came next")
    assert MasterKey.find(tmp_path / "key").cipher(b"salt").secret == OLD.cipher(b"salt").secret
    assert MasterKey.find().cipher(b"salt").secret == NEW.cipher(b"salt").secret != NEW.cipher(b"x").secret
    for text in ("", "short"):
        monkeypatch.setenv("PICASSO_KEY", text)
        with pytest.raises(SettingError, match=r"\$PICASSO_KEY: a key has 16"):
            MasterKey.find()
    with pytest.raises(SettingError, match="cannot be read"):
        MasterKey.find(tmp_path / "missing")
