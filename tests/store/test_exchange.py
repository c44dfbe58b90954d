import hashlib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picasso.errors import ClientExistsError, FormatError, StoreError
from picasso.store import Store, read_export
from picasso.store.exchange import HEADER, MAGIC


def test_export_and_import_round_trip_into_a_new_store(store, add, world, tmp_path):
    add("Zoë")
    record = store.update("Zoë", lambda record: b"adapted")
    store.export("Zoë", tmp_path / "one")
    assert (tmp_path / "one").stat().st_mode & 0o777 == 0o600

    other = Store(tmp_path / "other.db")
    other.restore(*read_export(tmp_path / "one"))
    assert other.get("Zoë") == record and other.world(record.world_id) == world
    other.export("Zoë", tmp_path / "two")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    with pytest.raises(ClientExistsError):
        other.restore(*read_export(tmp_path / "one"))


def test_an_export_never_overwrites_its_store(store, add):
    record = add("alice")
    with pytest.raises(StoreError, match="store itself"):
        store.export("alice", store.path)
    assert store.get("alice") == record


def test_every_cut_and_every_changed_byte_is_refused(store, add, tmp_path):
    add("alice", size=10, world=b"world")
    path = tmp_path / "alice.client"
    store.export("alice", path)
    whole = path.read_bytes()
    for at in range(len(whole)):
        for spoilt in (whole[:at], whole[:at] + bytes([whole[at] ^ 128]) + whole[at + 1 :], whole + b"\0"):
            path.write_bytes(spoilt)
            with pytest.raises(FormatError, match=r"alice\.client"):
                read_export(path)


def test_missing_foreign_and_newer_files_say_so(tmp_path):
    (tmp_path / "foreign").write_text("hello")
    (tmp_path / "newer").write_bytes(MAGIC + b"\2\0\0\0")
    for name, message in {"missing": "No such file", "foreign": "not a Picasso", "newer": "upgrade"}.items():
        with pytest.raises(FormatError, match=message):
            read_export(tmp_path / name)


field = st.binary(max_size=20) | st.just(b"2026-01-02T03:04:05+00:00")


@given(parts=st.lists(field, min_size=6, max_size=6))
def test_any_well_summed_file_gives_a_client_or_an_error(tmp_path_factory, parts):
    path = tmp_path_factory.getbasetemp() / "fuzzed.client"
    content = HEADER.pack(MAGIC, 1, *map(len, parts)) + b"".join(parts)
    path.write_bytes(content + hashlib.sha256(content).digest())
    with suppress(FormatError):
        record, world = read_export(path)
        assert [record.voiceprint, record.enrolled, world] == parts[3:]
