"""A table of trials held as arrays, with each name stored once."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from picasso.corpus.labels import canonical, composed, parse_label, with_side
from picasso.corpus.table import S, T, Table, parse_lines, parse_number
from picasso.errors import FormatError

KEPT = (
    "model",
    "utterance",
    "prompt",
    "kind",
    "reason",
    "decision",
    "speaker",
    "gender",
    "handset",
    "refusal",
)
_BLOCK = 512  # rows turned into columns at a time; few enough to stay in the cache
_THOUSANDS = re.compile(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Categories:
    """A column of repeated names: row i holds `names[codes[i]]`. An unknown value is the empty name."""

    codes: NDArray[np.int32]
    names: tuple[str, ...]

    @classmethod
    def of(cls, values: Iterable[str]) -> "Categories":
        index: dict[str, int] = defaultdict(count().__next__)
        return cls(np.fromiter(map(index.__getitem__, values), np.int32), tuple(index))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return self.names[self.codes[row]]

    def renamed(self, rename: Callable[[str], str]) -> "Categories":
        """With each name changed; names that become equal are merged."""
        new = Categories.of(map(rename, self.names))
        return Categories(new.codes[self.codes], new.names)


class Columns:
    """A whole table as arrays, which remembers each row's line for messages."""

    def __init__(self, table: Table, *, scores: bool, also: Sequence[str] = ()) -> None:
        """It keeps the columns of `KEPT`, `label`, and those in `also`."""
        self.table = table
        self._marks: set[str] = set()  # the decimal marks seen
        self._doubtful: tuple[int, str] | None = None  # the first score that could hold a thousands mark
        self._lines, llr = array("q"), array("d")
        kept = [name for name in dict.fromkeys((*KEPT, "label", *also)) if name in table.columns]
        index = {name: defaultdict[str, int](count().__next__) for name in kept}
        codes = {name: array("i") for name in kept}
        while block := list(islice(table, _BLOCK)):
            lines, rows = zip(*block, strict=True)
            cells: dict[str, Sequence[str]] = dict(zip(table.columns, zip(*rows, strict=True), strict=True))
            if "side" in cells and "utterance" in cells:
                sided = zip(cells["utterance"], cells["side"], strict=True)
                cells["utterance"] = self._parsed(lines, sided, lambda each: with_side(*each))
            self._lines.extend(lines)
            if scores:
                llr.extend(self._numbers(cells["llr"], lines))
            for name in kept:
                codes[name].extend(map(index[name].__getitem__, cells[name]))
        if not self._lines:
            raise FormatError(f"{table.path}: no trials below the header")
        if self._doubtful and len(self._marks) > 1:
            line, text = self._doubtful
            raise table.error(line, f"{text!r} is ambiguous among decimal points and commas; use one of them")
        self.llr = np.frombuffer(llr)
        self.columns = {
            name: Categories(np.frombuffer(codes[name], np.int32), tuple(index.pop(name))) for name in kept
        }
        for name in sorted(self.columns.keys() - {"model", "utterance"}):
            self.columns[name] = self.columns[name].renamed(partial(self._canonical, name))
        if "model" in self.columns and not all(map(str.isascii, self.columns["model"].names)):
            self.columns["model"] = self.columns["model"].renamed(composed)
        self.identity = [name for name in ("model", "utterance", "prompt") if name in kept]
        self.named = self.identity[:2] == ["model", "utterance"]

    def __len__(self) -> int:
        return len(self._lines)

    def _parsed(self, lines: Sequence[int], cells: Iterable[S], parse: Callable[[S], T]) -> list[T]:
        return [each for _, each in parse_lines(self.table.path, zip(lines, cells, strict=True), parse)]

    def _canonical(self, name: str, value: str) -> str:
        try:
            return parse_label(value) if name == "label" and value else canonical(name, value)
        except FormatError as error:
            column = self.columns[name]
            raise self.error(int(np.argmax(column.codes == column.names.index(value))), error) from None

    def _numbers(self, texts: Sequence[str], lines: Sequence[int]) -> list[float]:
        joined = "\n".join(texts)
        if not self._doubtful and (found := _THOUSANDS.search(joined)) and found[0] in texts:
            self._doubtful = lines[texts.index(found[0])], found[0]
        try:
            if "_" not in joined and "nan" not in joined.lower():
                numbers = list(map(float, texts))
                self._marks.update("." if "." in joined else "")
                return numbers
        except ValueError:
            pass
        self._marks.update(mark for text in texts for mark in re.findall("[.,]", text)[-1:])
        return self._parsed(lines, texts, parse_number)

    def keys(self) -> NDArray[np.int64]:
        """One integer a row, equal where rows are the same trial."""
        return row_keys([self.columns[name].codes for name in self.identity])

    def refuse_conflicts(self, values: NDArray, what: str) -> None:
        """Lines may repeat a trial, but must then agree in `values`."""
        keys = self.keys()
        if count_repeats(keys):
            order = np.argsort(keys, kind="stable")
            earlier, later = order[:-1], order[1:]
            for at in np.flatnonzero((keys[earlier] == keys[later]) & (values[earlier] != values[later]))[:1]:
                problem = f"has another {what} on line {self._lines[earlier[at]]}; keep one"
                raise self.error(later[at], f"{self.trial(later[at])} {problem}")

    def trial(self, row: int) -> str:
        return f"{self.columns['model'][row]!r} against {self.columns['utterance'][row]!r}"

    def error(self, row: int, problem: object) -> FormatError:
        return self.table.error(self._lines[row], problem)


def count_repeats(keys: NDArray[np.int64]) -> int:
    """How many rows have the key of an earlier one."""
    ordered = np.sort(keys)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def row_keys(columns: Sequence[NDArray[np.int32]]) -> NDArray[np.int64]:
    """One integer a row, equal where every column is."""
    keys = columns[0].astype(np.int64)
    for done, codes in enumerate(columns[1:], 1):
        keys = (keys if done == 1 else np.unique(keys, return_inverse=True)[1]) << 32 | codes
    return keys
