"""The tables of a store, and the statements that bring a store of any format to today's."""

import zlib

VERSION = 3

# The tables that each format added, with a field for every type that the databases spell differently.
# A `tag` is the hash of a client's name. Times are seconds since 1970, but for the text in `clients`.
TABLES = {
    1: {
        "worlds": "id TEXT PRIMARY KEY NOT NULL, content {bytes} NOT NULL",
        "clients": """
            name {name} PRIMARY KEY NOT NULL, world_id TEXT NOT NULL, created TEXT NOT NULL,
            updated TEXT NOT NULL, summary_crc {integer} NOT NULL, voiceprints_crc {integer} NOT NULL,
            {padding} enrolled {bytes} NOT NULL, adapted {bytes}""",
    },
    2: {
        "encryption": "salt {bytes} NOT NULL, proof {bytes} NOT NULL",
        "calibrations": "world_id TEXT PRIMARY KEY NOT NULL, id TEXT NOT NULL, content {bytes} NOT NULL",
        "secrets": "tag TEXT PRIMARY KEY NOT NULL, {padding} version TEXT NOT NULL, secret {bytes} NOT NULL",
        "fingerprints": """
            tag TEXT NOT NULL, number {integer} NOT NULL, enrolled {integer} NOT NULL,
            content {bytes} NOT NULL, PRIMARY KEY (tag, number)""",
        "events": """
            tag TEXT NOT NULL, number {integer} NOT NULL, time {real} NOT NULL, sealed {integer} NOT NULL,
            content {bytes} NOT NULL, PRIMARY KEY (tag, number)""",
        "tallies": """
            tag TEXT PRIMARY KEY NOT NULL, failures {integer} NOT NULL, locked_until {real} NOT NULL,
            trust {integer} NOT NULL, expires {real}""",
        "sessions": """
            id TEXT PRIMARY KEY NOT NULL, tag TEXT NOT NULL, kind TEXT NOT NULL, open_until {real} NOT NULL,
            expires {real} NOT NULL, content {bytes} NOT NULL""",
        "access_keys": """
            hash TEXT PRIMARY KEY NOT NULL, label TEXT UNIQUE NOT NULL, role TEXT NOT NULL,
            created TEXT NOT NULL""",
    },
    3: {
        "settings": "name TEXT PRIMARY KEY NOT NULL, crc {integer} NOT NULL, content TEXT NOT NULL",
        "profiles": "tag TEXT PRIMARY KEY NOT NULL, used {real} NOT NULL, content {bytes} NOT NULL",
        "successors": """
            tag TEXT PRIMARY KEY NOT NULL, world_id TEXT NOT NULL, content {bytes} NOT NULL""",
        "populations": """
            world_id TEXT PRIMARY KEY NOT NULL, id TEXT NOT NULL, clients {integer} NOT NULL,
            {padding} content {bytes} NOT NULL""",
        "terms": """
            term {integer} NOT NULL, time {real} NOT NULL, tag TEXT NOT NULL, number {integer} NOT NULL""",
    },
}
# The columns that each format added to a table of the one before.
COLUMNS = {3: [("tallies", "lock_seconds {real}"), ("tallies", "early_end {real}")]}
INDEXES = {
    1: {"clients_by_world": "clients (world_id)"},
    2: {
        "events_by_time": "events (time)",
        "tallies_by_expiry": "tallies (expires)",
        "sessions_by_client": "sessions (tag, open_until)",
        "sessions_by_deadline": "sessions (open_until)",
        "sessions_by_expiry": "sessions (expires)",
    },
    3: {
        "clients_by_age": "clients (world_id, created)",
        "profiles_by_use": "profiles (used)",
        "terms_by_time": "terms (term, time)",
        "terms_by_event": "terms (tag, number)",
    },
}


# Before format 3, a store did not know how long its history is kept. So none is erased until it is told.
_POLICY = '{"history_days": null}'


def schema(types: dict[str, str], *, after: int = 0, temporary: bool = False) -> list[str]:
    """The statements that bring a store from format `after` to today's."""
    statements = []
    for version in range(after + 1, VERSION + 1):
        for table, columns in TABLES[version].items():
            statements.append(f"CREATE {'TEMP ' * temporary}TABLE {table} ({columns.format(**types)})")
        if not temporary or after < version - 1:  # a reader leaves the tables that it found as they are
            for table, column in COLUMNS.get(version, []):
                statements.append(f"ALTER TABLE {table} ADD COLUMN {column.format(**types)}")
        if not temporary:
            statements += [f"CREATE INDEX {index} ON {on}" for index, on in INDEXES[version].items()]
    if 0 < after < 3:
        statements.append(
            f"INSERT INTO settings VALUES ('policy', {zlib.crc32(_POLICY.encode())}, '{_POLICY}')"
        )
    return statements
