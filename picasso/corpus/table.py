"""The one reader and the one writer of tables. Both stream, and every cell is text."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from picasso.corpus.cells import SEPARATORS, SPACES, Lines, column_name, protect, splitter
from picasso.errors import FormatError, reading
from picasso.output import StrPath, whole_file

S = TypeVar("S")
T = TypeVar("T")
Row = tuple[int, list[str]]  # the line number, and one cell for each column

HEADER_LINES = 100  # how far down a header is looked for, below titles and notes
TITLE_LINES = 5


class NoHeaderError(FormatError):
    """No line names the required columns."""


class _Header(NamedTuple):
    row: int
    separator: str
    names: list[str]


@dataclass(frozen=True)
class Table:
    """Lower-case column names, and rows that can be read once."""

    path: Path
    columns: tuple[str, ...]
    rows: Iterator[Row]

    def __iter__(self) -> Iterator[Row]:
        return self.rows

    def error(self, line: int, problem: object) -> FormatError:
        return FormatError(f"{self.path}, line {line}: {problem}")

    def parsed(self, parse: Callable[[dict[str, str]], T]) -> Iterator[tuple[int, T]]:
        """What `parse` makes of each row's cells, which it is given by their columns' names."""
        rows = ((line, dict(zip(self.columns, cells, strict=True))) for line, cells in self.rows)
        return parse_lines(self.path, rows, parse)


def parse_lines(
    path: StrPath, lines: Iterable[tuple[int, S]], parse: Callable[[S], T]
) -> Iterator[tuple[int, T]]:
    """What `parse` makes of each numbered line of a file. Its errors get the file and the line in front."""
    for line, content in lines:
        try:
            yield line, parse(content)
        except FormatError as error:
            raise error.about(f"{path}, line {line}") from None


def read_lines(path: StrPath) -> Lines:
    """The numbered lines of a UTF-8 file, with their line ends."""
    try:
        with reading(path), Path(path).open(encoding="utf-8-sig", newline="") as file:
            yield from enumerate(file, 1)
    except UnicodeDecodeError:
        raise FormatError(f"{path}: not UTF-8 text; save it as UTF-8 (CSV UTF-8 in a spreadsheet)") from None


def read_table(
    path: StrPath,
    *,
    required: Sequence[str],
    aliases: Mapping[str, str] | None = None,
    headerless: Callable[[list[str]], Sequence[str] | None] | None = None,
) -> Table:
    """Read a table whose cells are split by tabs, semicolons, commas, bars or spaces.

    The header is the first line that names every `required` column, and no row may leave those empty.
    `aliases` maps other tools' column names to ours. Where there is no header, `headerless` is given the
    first row, and answers with the names of its columns, or None if it does not know such a row.
    """
    path, aliases = Path(path), aliases or {}
    lines = read_lines(path)
    head = list(islice((item for item in lines if item[1].strip()), 1))
    head += islice(lines, HEADER_LINES)
    closest: set[str] = set()
    found = None
    for index, (number, line) in enumerate(head):
        for separator, cells in _readings(path, number, line.lstrip("#")):
            names = [column_name(cell) for cell in cells]
            names = [name if aliases.get(name) in names else aliases.get(name, name) for name in names]
            closest = max(closest, set(required) & set(names), key=len)
            if set(required) <= set(names):
                if found is None or _is_title(found, _Header(index, separator, names), len(head)):
                    found = _Header(index, separator, names)
                break
    if found:
        rest = chain(head[found.row + 1 :], lines)
        return _table(path, rest, found.names, found.separator, required, header=head[found.row])

    first = next((i for i, (_, line) in enumerate(head) if line.strip()[:1] not in ("", "#")), None)
    if first is None:
        raise FormatError(f"{path}: the file is empty")
    if headerless and not closest:
        for separator, cells in _readings(path, *head[first]):
            if given := headerless(cells):
                return _table(path, chain(head[first:], lines), list(given), separator, given, header=(0, ""))
    missing = ", ".join(repr(name) for name in required if name not in closest)
    other = f", and line {head[first][0]} is no row of a known list" if headerless and not closest else ""
    raise NoHeaderError(f"{path}: no column {missing}{other}; the header must name {', '.join(required)}")


def _readings(path: Path, number: int, line: str) -> Iterator[tuple[str, list[str]]]:
    """The line's cells by each separator, less empty ones at the end."""
    for separator in SEPARATORS:
        try:
            cells = splitter(path, separator)(number, line, iter(()))
        except FormatError:
            continue
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield separator, cells


def _is_title(earlier: _Header, later: _Header, lines: int) -> bool:
    """A title such as "Label and llr of each trial" names columns too. The real header follows it closely."""
    sentence = later.separator == SPACES != earlier.separator
    close = later.row - earlier.row <= TITLE_LINES
    return close and not sentence and later.names != earlier.names and later.row + 1 < lines


def _table(
    path: Path,
    lines: Lines,
    names: list[str],
    separator: str,
    required: Sequence[str],
    header: tuple[int, str],
) -> Table:
    columns = tuple(name for name in names if name)
    if len(set(columns)) < len(columns):
        twice = next(name for name in columns if columns.count(name) > 1)
        raise FormatError(f"{path}, line {header[0]}: two columns are named {twice!r}; rename or remove one")
    rows = _rows(path, lines, names, separator, required, header[1])
    return Table(path, columns, rows if all(names) else _named_cells(path, rows, names))


def _named_cells(path: Path, rows: Iterator[Row], names: list[str]) -> Iterator[Row]:
    """Drop a margin or row numbers on the left, and empty columns elsewhere."""
    margin = next(index for index, name in enumerate(names) if name)
    gaps = [index for index in range(margin, len(names)) if not names[index]]
    for number, cells in rows:
        if stray := next((cells[index] for index in gaps if cells[index]), ""):
            raise FormatError(
                f"{path}, line {number}: {stray!r} is under no name; name or line up its column"
            )
        yield number, list(compress(cells, names))


def _rows(
    path: Path, lines: Lines, names: list[str], separator: str, required: Sequence[str], header: str
) -> Iterator[Row]:
    split = splitter(path, separator, header)
    width, needed = len(names), [names.index(name) for name in required]
    by, pad = (None, "  ") if separator == SPACES else (separator, " ")
    tab = "\f" if separator == "\t" else "\t"
    lengths = set()  # a comma in a cell can push an empty cell off the end, which only other rows reveal
    for number, line in lines:
        if line[0] == "#" and (by is None or line[1:2] == " " or by not in line):
            continue
        if '"' in line or "'" in line or pad in line or tab in line or not line.isascii():
            cells = split(number, line, lines)
        else:
            cells = line.rstrip("\r\n").split(by)
        if line == header:  # files joined end to end
            continue
        if len(cells) != width or not all(cells) or by == ",":
            if not any(cells):
                continue
            if by == "," and len(cells) >= width:
                lengths.add(len(cells))
            if any(cells[width:]) or len(lengths) > 1 or (by is None and len(cells) < width):
                raise FormatError(
                    f"{path}, line {number}: {len(cells)} cells, but the columns are {', '.join(names)}"
                    + (f" and other rows have {sum(lengths) - len(cells)}" if len(lengths) > 1 else "")
                    + "; separate cells by one tab, or quote those that are empty or hold the separator"
                )
            if len(cells) != width:
                cells = (cells + [""] * width)[:width]
            for index in needed:
                if not cells[index]:
                    raise FormatError(
                        f"{path}, line {number}: no {names[index]}; fill it in or remove the row"
                    )
        yield number, cells


_GROUPED = re.compile(r"[+-]?\d{1,3}(?:([ ,.'’])\d{3})(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


def parse_number(text: str) -> float:
    """Read `-1.5`, `-1,5`, `1 234,5`, `1e-3` or `-inf`. A lone comma is a decimal comma.

    Anything else, NaN included, is a FormatError, to which the caller adds the place.
    """
    plain = unicodedata.normalize("NFKC", text).replace("−", "-").replace("∞", "inf")
    if (grouped := _GROUPED.fullmatch(plain)) and (
        grouped[1] not in ",." or len(re.split("[,.]", plain)) > 2
    ):
        plain = plain.replace(grouped[1], "")
    try:
        number = float(plain.replace(",", "."))
    except ValueError:
        number = math.nan
    if math.isnan(number) or "_" in text:
        raise FormatError(f"{text!r} is not a number; write one such as -1.5 or -inf")
    return number


def write_table(path: StrPath, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> int:
    """Write a tab-separated table, whole or not at all, and return the number of rows. None is left empty."""
    count = -1
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        for row in chain([columns], rows):
            file.write("\t".join(["" if cell is None else protect(str(cell)) for cell in row]) + "\n")
            count += 1
    return count
