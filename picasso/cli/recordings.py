"""The recordings that a command is given."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from picasso.cli.commands import Made
from picasso.errors import SettingError

if TYPE_CHECKING:
    from picasso.audio import Recording


class Reader(NamedTuple):
    channel: Annotated[int | None, Option(metavar="N", help="Use only this channel, counted from 1.")] = None
    raw_format: Annotated[
        str | None, Option(metavar="FORMAT", help="For headerless audio: ulaw, alaw, s16le:16000 and so on.")
    ] = None

    def files(self, paths: list[Path]) -> list["Recording"]:
        from picasso.engine.screening import MAX_TAKES

        if len(paths) > MAX_TAKES:
            raise SettingError(f"{len(paths)} recordings are too many; give at most {MAX_TAKES} at a time")
        return list(map(self._load, paths))

    def table(self, table: Path) -> list[tuple["Recording", str]]:
        """The takes that `--prompted` lists, each with its text."""
        from picasso.corpus import read_takes
        from picasso.engine.inputs import MAX_STRINGS

        if len(takes := read_takes(table)) > MAX_STRINGS:
            raise SettingError(
                f"{table}: {len(takes)} takes are too many; give at most {MAX_STRINGS} at a time"
            )
        return [(self._load(path), text) for path, text in takes]

    def _load(self, path: Path) -> "Recording":
        from picasso.audio import load

        return load(path, channel=self.channel, raw_format=self.raw_format)


Reading = Annotated[Reader, Made(Reader)]
