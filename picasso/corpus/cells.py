"""How one line of a table splits into cells, and how a cell is written so that it comes back unchanged."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from pathlib import Path

from picasso.errors import FormatError

Lines = Iterator[tuple[int, str]]
Splitter = Callable[[int, str, Lines], list[str]]  # a line's number, its text and the lines after it

SPACES = " "
SEPARATORS = ("\t", ";", ",", "|", SPACES)

# An apostrophe guards the start of what a spreadsheet would run, and blanks that the reader would trim.
_OPEN = re.compile(r"'*[=+\-@#\s]")
_CLOSE = re.compile(r"\s'*\Z")
_NUMBER = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|inf)")
_PLAIN = re.compile(r"\w[\w./-]*|" + _NUMBER.pattern)
_QUOTED = re.compile(r'["\t\r\n]|[,;]\s*[=+\-@]')
_INNER = re.compile(r'(?<=[;\t\r\n])(?=[ "]*[=+\-@])')
_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')
_GAP = re.compile(r"\s{2,}|\t")


def protect(cell: str) -> str:
    """The cell as it stands in a file."""
    if _PLAIN.fullmatch(cell):
        return cell
    cell = "'" * bool(_OPEN.match(cell)) + cell + "'" * bool(_CLOSE.search(cell))
    return '"' + cell.replace('"', '""') + '"' if _QUOTED.search(cell) else cell


def defused(text: str) -> str:
    """Text for a quoted cell, which a spreadsheet does not run even if it splits the line at semicolons."""
    return "'" * bool(_OPEN.match(text)) + _INNER.sub("'", text)


def _restore(cell: str) -> str:
    cell = cell.strip()
    if "'" not in cell:
        return cell
    start = cell[0] == "'" and bool(_OPEN.match(cell))
    end = cell[-1] == "'" and bool(_CLOSE.search(cell))
    return cell[start : len(cell) - end]


def column_name(cell: str) -> str:
    """`Raw format`, `raw-format` and `RAW_FORMAT` are one name."""
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def splitter(path: Path, separator: str, header: str = "") -> Splitter:
    """The function that splits this table's lines, trims the cells and removes quotes."""
    if separator == SPACES:
        return _space_splitter(header)

    def split(number: int, line: str, rest: Lines) -> list[str]:
        if '"' not in line:
            return list(map(_restore if "'" in line else str.strip, line.split(separator)))
        try:
            cells = next(csv.reader([line.rstrip("\r\n") + "\n"], delimiter=separator, skipinitialspace=True))
            if cells[-1].endswith("\n"):  # the quote is still open: the cell goes on in the next lines
                lines = chain([line], (text for _, text in rest))
                cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            raise FormatError(
                f'{path}, line {number}: a quote (") is not closed; close or remove it'
            ) from None
        return list(map(_restore, cells))

    return split


def _space_splitter(header: str) -> Splitter:
    """Where the header has wide gaps, cells may hold single spaces, and lined-up columns may be empty."""
    starts = [word.start() for word in re.finditer(r"\S+", header)]
    wide = bool(_GAP.search(header.strip()))

    def split(number: int, line: str, rest: Lines) -> list[str]:
        if wide and '"' not in line:
            cells = _GAP.split(line.strip())
            if len(cells) == len(starts):
                return list(map(_restore, cells))
            cells = [line[start:end].rstrip() for start, end in pairwise([0, *starts[1:], None])]
            cut_at_blanks = all(not line[start - 1 : start].strip() for start in starts[1:])
            if cut_at_blanks and not any(cell[:1].isspace() or _GAP.search(cell) for cell in cells):
                return list(map(_restore, cells))
        return [_restore(bare or quoted.replace('""', '"')) for quoted, bare in _WORD.findall(line)]

    return split
