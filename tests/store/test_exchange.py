import dataclasses
import hashlib
import io
import os
import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picasso.errors import FormatError
from picasso.formats.export import MAGIC, VERSION
from picasso.store import Bundle, Fingerprint, MasterKey, read_export, write_export

KEY = MasterKey(b"sixteen or more characters")
FIRST = Bundle.new("Zoë", os.urandom(24), b"world", [os.urandom(24)])
BUNDLE = Bundle(
    dataclasses.replace(FIRST.record, voiceprint=os.urandom(24)),
    FIRST.world,
    b"calibration",
    (*FIRST.fingerprints, Fingerprint(b"later")),
)


def exported(bundle=BUNDLE, key=None):
    write_export(file := io.BytesIO(), bundle, key)
    return file.getvalue()


def summed(content):
    return io.BytesIO(content + hashlib.sha256(content).digest())


@pytest.mark.parametrize("key", [None, KEY])
@pytest.mark.parametrize("bundle", [BUNDLE, Bundle.new("bare", b"voice", b"world")])
def test_a_client_comes_back_as_it_was(bundle, key):
    assert read_export(io.BytesIO(exported(bundle, key)), KEY) == bundle


def test_a_stream_may_give_a_few_bytes_at_a_time():
    class Trickle(io.BytesIO):
        def read(self, size):
            return super().read(min(size, 3))

    assert read_export(Trickle(exported())) == BUNDLE


def test_an_encrypted_export_needs_its_key_and_is_bound_to_its_name_and_calibration():
    whole, record = exported(key=KEY), BUNDLE.record
    assert not any(part in whole for part in (record.voiceprint, record.enrolled, FIRST.fingerprints[0][0]))
    for key, code in ((None, "key-needed"), (MasterKey(b"another key of some length"), "wrong-key")):
        with pytest.raises(FormatError) as refused:
            read_export(io.BytesIO(whole), key)
        assert refused.value.code == code
    for old, new in (("Zoë".encode(), b"Evan"), (b"calibration", b"CALIBRATION"), (b"world", b"other")):
        with pytest.raises(FormatError, match="altered"):
            read_export(summed(whole[:-32].replace(old, new)), KEY)


def test_every_cut_and_every_changed_byte_is_refused():
    whole = exported()
    for at in range(len(whole)):
        for spoilt in (whole[:at], whole[:at] + bytes([whole[at] ^ 128]) + whole[at + 1 :], whole + b"\0"):
            with pytest.raises(FormatError):
                read_export(io.BytesIO(spoilt))


def test_foreign_and_newer_files_say_so():
    for content, message in {
        b"hello": "not a Picasso",
        MAGIC + bytes([VERSION + 1, 0, 0, 0]): "upgrade",
    }.items():
        with pytest.raises(FormatError, match=message):
            read_export(io.BytesIO(content))


field = st.binary(max_size=20) | st.just(b"2026-01-02T03:04:05+00:00")


@given(parts=st.lists(field, min_size=8, max_size=8), version=st.sampled_from([1, 2]))
def test_any_well_summed_file_gives_a_client_or_an_error(parts, version):
    parts = parts[:6] if version == 1 else [*parts, b""]
    header = MAGIC + struct.pack(f"<{1 + len(parts)}I", version, *map(len, parts))
    with suppress(FormatError):
        bundle = read_export(summed(header + b"".join(parts)))
        assert [bundle.record.voiceprint, bundle.record.enrolled, bundle.world] == parts[3:6]
