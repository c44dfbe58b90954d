"""Writes an encrypted store and export of today's format. Run it once for each new format, and keep them."""

from pathlib import Path

from picasso.formats.tables import VERSION
from picasso.store import Bundle, Entry, Fingerprint, Key, MasterKey, Store, Tally, write_export

if __name__ == "__main__":
    path, key = Path(__file__).with_name(f"format-{VERSION}.db"), MasterKey(b"the key of the fixtures")
    with Store(path, key=key).transaction("create") as tables:
        record = tables.add(Bundle.new("Zoë", b"enrolled", b"world", [b"first"]))
        tables.update(record, b"updated")
        tables.worlds.calibrate(record.world_id, b"calibration")
        tables.fingerprints.add("Zoë", [Fingerprint(b"later")])
        tables.events.put("Zoë", Entry(1.0, {"kind": "attempt"}))
        tables.tallies.put("Zoë", Tally(5, 2.0, -1))
        tables.keys.add("secret", Key("shop", "app", record.created))
        with path.with_suffix(".client").open("wb") as file:
            write_export(file, tables.bundle("Zoë"), key)
