"""The recordings that a command is given."""

from pathlib import Path

from picasso.audio import Recording, load
from picasso.engine.inputs import MAX_STRINGS
from picasso.engine.screening import MAX_TAKES
from picasso.errors import SettingError


def load_all(paths: list[Path], channel: int | None, raw_format: str | None) -> list[Recording]:
    if len(paths) > MAX_TAKES:
        raise SettingError(f"{len(paths)} recordings are too many; give at most {MAX_TAKES} at a time")
    return [load(path, channel=channel, raw_format=raw_format) for path in paths]


def load_table(table: Path, channel: int | None, raw_format: str | None) -> list[tuple[Recording, str]]:
    """The takes that `--prompted` lists, each with its text."""
    from picasso.corpus import read_takes

    if len(takes := read_takes(table)) > MAX_STRINGS:
        raise SettingError(f"{table}: {len(takes)} takes are too many; give at most {MAX_STRINGS} at a time")
    return [(load(path, channel=channel, raw_format=raw_format), text) for path, text in takes]
