"""Encrypted stores and exports of each format open whole, in each kind of database."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from picasso.formats.tables import INDEXES, TABLES, VERSION
from picasso.store import Entry, MasterKey, Store, Tally, read_export

KEY = MasterKey(b"the key of the fixtures")


def copied_to_postgresql(fixture, version, url):
    import psycopg

    from picasso.store.postgresql import TYPES

    with (
        closing(sqlite3.connect(f"{fixture.as_uri()}?mode=ro", uri=True)) as file,
        psycopg.connect(url) as db,
    ):
        db.execute("CREATE SCHEMA picasso; SET search_path = picasso")
        db.execute(f"CREATE TABLE format AS SELECT {version} AS version")
        for table, columns in (each for number in range(1, version + 1) for each in TABLES[number].items()):
            db.execute(f"CREATE TABLE {table} ({columns.format(**TYPES)})")
            rows = file.execute(f"SELECT * FROM {table}")
            kept = [at for at, column in enumerate(rows.description) if column[0] != "padding"]
            for row in rows:
                db.execute(
                    f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(kept))})", [row[at] for at in kept]
                )
        for index, on in (each for number in range(1, version + 1) for each in INDEXES[number].items()):
            db.execute(f"CREATE INDEX {index} ON {on}")
    return url


@pytest.mark.parametrize(
    ("version", "kind"), [(2, "postgresql"), *((each, "sqlite") for each in range(2, VERSION + 1))]
)
def test_a_store_and_its_export_open_whole_before_and_after_a_write(version, kind, tmp_path, request):
    fixture = Path(__file__).with_name(f"format-{version}.db")
    if kind == "sqlite":
        location = shutil.copy(fixture, tmp_path)
    else:
        location = copied_to_postgresql(fixture, version, request.getfixturevalue("postgres").new_database())
    with fixture.with_suffix(".client").open("rb") as file:
        bundle = read_export(file, KEY)
    assert (bundle.record.voiceprint, bundle.record.enrolled) == (b"updated", b"enrolled")
    assert (bundle.calibration, bundle.fingerprints) == (
        b"calibration",
        ((b"first", True), (b"later", False)),
    )
    with Store(location, key=KEY) as store:
        for mode in ("read", "write", "read"):
            with store.transaction(mode) as tables:
                assert (tables.bundle("Zoë"), tables.keys.find("secret").label) == (bundle, "shop")
                assert tables.events.get("Zoë") == [Entry(1.0, {"kind": "attempt"})]
                assert tables.tallies.get("Zoë") == Tally(5, 2.0, -1)
                assert (tables.settings.get("policy") == {"history_days": None}) == (version < 3)
