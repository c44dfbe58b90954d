"""Manifests: a corpus's `utterances.tsv`, and a table of prompted takes."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from picasso.corpus.kaldi import FILES, parse_segment, read_data_directory
from picasso.corpus.labels import COLUMNS, canonical, canonical_labels, is_audio
from picasso.corpus.sources import split_offset
from picasso.corpus.table import Table, parse_lines, parse_number, read_table, write_table
from picasso.corpus.utterance import Corpus, Utterance
from picasso.errors import FormatError
from picasso.output import StrPath

MANIFEST = "utterances.tsv"
_SIDES = {"a": 1, "b": 2}
_CHANNELS = {"left": 1, "right": 2, "l": 1, "r": 2} | {str(number): number for number in range(65)}


def read_corpus(path: StrPath, *, allow_commands: bool = False) -> Corpus:
    """Read a manifest, a folder that holds `utterances.tsv`, or a Kaldi data directory. No audio is opened.

    Commands in a `wav.scp` are refused without `allow_commands`.
    """
    path = Path(path)
    if path.is_dir():
        path /= MANIFEST if (path / MANIFEST).exists() else "wav.scp"
        if not path.exists():
            raise FormatError(
                f"{path.parent}: no {MANIFEST} or wav.scp here; make one with `picasso corpus scan`"
            )
    if is_audio(path.name):
        raise FormatError(
            f"{path}: is a recording, and no corpus; make a manifest with `picasso corpus scan`"
        )
    if path.name == "wav.scp":
        return read_data_directory(path.parent, allow_commands=allow_commands)

    table = read_table(path, required=("utterance", "path"), aliases=COLUMNS)
    folder, rows = path.parent.resolve(), list(table.parsed(canonical_labels))
    _check_distinct(table, "utterance", ((line, row["utterance"]) for line, row in rows))
    if any(row.get("split") for _, row in rows):
        for line in (line for line, row in rows if not row["split"]):
            raise table.error(line, "no split, though other rows have one; write train, eval or unused")
    labelled = _settle_channels([row for _, row in rows])
    made = parse_lines(path, rows, lambda row: from_row(row, folder, labelled=labelled))
    return Corpus(folder.name if path.stem.lower() == "utterances" else path.stem, (each for _, each in made))


def _check_distinct(table: Table, what: str, names: Iterable[tuple[int, str]]) -> None:
    """A table must have rows, and each must name something else."""
    lines: dict[str, int] = {}
    for line, name in names:
        if (first := lines.setdefault(name, line)) != line:
            raise table.error(line, f"the {what} {name!r} is on line {first} too; keep one")
    if not lines:
        raise FormatError(f"{table.path}: no {what}s below the header")


def corpus_files(path: StrPath, corpus: Corpus) -> list[Path]:
    """Every file that the corpus at `path` may rest on, lists and audio alike. No output may replace one."""
    path = Path(path)
    folder = path.parent if path.name == "wav.scp" else path
    return [path, *(folder / name for name in (MANIFEST, *FILES)), *{take.path for take in corpus.values()}]


def _settle_channels(rows: list[dict[str, str]]) -> bool:
    """Whether the column `channel` holds labels, such as "mobile". Numbers from 0 are moved up by one."""
    for row in rows:
        with suppress(FormatError):  # pandas writes 1.0 in a column that has an empty cell.
            if row.get("channel"):
                row["channel"] = f"{parse_number(row['channel']):.15g}"
    values = {row.get("channel", "").lower() for row in rows} - {""}
    if "0" in values:
        for row in rows:
            if row["channel"].isdecimal() and row["channel"] in _CHANNELS:
                row["channel"] = str(int(row["channel"]) + 1)
    return not values & _CHANNELS.keys() and not values <= _SIDES.keys()


def from_row(row: dict[str, str], folder: Path, *, labelled: bool = False) -> Utterance:
    """The utterance that a manifest's row describes. Its path starts at `folder`.

    With `labelled`, the row's `channel` describes the line, and does not choose a channel of the file.
    """
    start, end = row.get("start"), row.get("end")
    segment = parse_segment(start or "0", end or "-1") if start or end else None
    channel = "" if labelled else row.get("channel", "").lower()
    if channel and not (_SIDES.get(channel) or _CHANNELS.get(channel)):
        raise FormatError(f"the channel {channel!r} is unknown; number channels from 1, or rename the column")
    name, offset = split_offset(row["path"], folder)
    return Utterance(
        row["utterance"],
        _locate(folder, name),
        speaker=canonical("speaker", row.get("speaker", "")),
        text=row.get("text", ""),
        session=row.get("session", ""),
        gender=row.get("gender", ""),
        handset=row.get("handset", ""),
        split=row.get("split", ""),
        columns=row,
        segment=segment,
        channel=_SIDES.get(channel) or _CHANNELS.get(channel),
        side=channel in _SIDES,
        offset=offset,
        raw_format=row.get("raw_format") or None,
    )


def _locate(folder: Path, cell: str) -> Path:
    """A backslash separates folders, unless a file really has it in its name."""
    if "\0" in cell:
        raise FormatError(f"{cell!r} cannot be a path; the file may be damaged")
    if "\\" in cell and not os.path.lexists(folder / cell):
        cell = cell.replace("\\", "/")
    return folder / cell


def write_corpus(path: StrPath, corpus: Corpus) -> None:
    """Write a manifest of every column, with paths relative to it."""
    folder = Path(path).parent.resolve()
    columns = list(dict.fromkeys(["utterance", "path", *corpus.columns]))

    def cells(utterance: Utterance) -> list[str]:
        if utterance.command:
            raise FormatError(
                f"{path}: a manifest cannot hold the command of {utterance.id!r}; save its audio"
            )
        relative = Path(os.path.relpath(utterance.path, folder)).as_posix()
        relative += "" if utterance.offset is None else f":{utterance.offset}"
        return [utterance.id, relative, *(utterance.columns.get(name, "") for name in columns[2:])]

    write_table(path, columns, map(cells, corpus.values()))


def read_takes(path: StrPath) -> list[tuple[Path, str]]:
    """Read the `path` and `text` of prompted takes. Paths are relative to the table."""
    table = read_table(path, required=("path", "text"), aliases={**COLUMNS, "prompt": "text"})
    takes = dict(table.parsed(lambda row: (_locate(table.path.parent, row["path"]), row["text"])))
    _check_distinct(table, "take", ((line, str(take)) for line, (take, _) in takes.items()))
    return list(takes.values())
