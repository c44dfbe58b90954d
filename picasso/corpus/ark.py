"""Kaldi's ark and scp feature files.

Only kaldiio's matrix codec is used: its loaders would unpickle an entry, or run a name that ends in `|`.
"""

import re
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.corpus.kaldi import locate, read_keyed
from picasso.errors import FormatError, PicassoError, reading
from picasso.output import StrPath, whole_file, write_whole

Matrix = NDArray[np.floating]

_KEY = re.compile(rb"\s*(\S+)[ \t]")
_END = re.compile(rb"\s*\Z")
_TEXT = re.compile(rb"\s*\[([^\]]*)\]")
_PLACE = re.compile(r"(.*?)(?::(\d{1,18}))?(?:\[(\d{1,9}:\d{1,9}|:)?(?:,(\d{1,9}:\d{1,9}|:))?\])?", re.DOTALL)


def read_ark(path: StrPath) -> Iterator[tuple[str, Matrix]]:
    """Each key and its (frames, coefficients) matrix or its vector, from a binary, compressed or text ark."""
    with _mapped(Path(path)) as data:
        while not _END.match(data, data.tell()):
            key = _KEY.match(data, data.tell())
            if not key:
                raise ValueError("no key")
            yield key[1].decode(), _matrix(data, key.end())


def read_scp(path: StrPath) -> Iterator[tuple[str, Matrix]]:
    """The same, from lines such as `KEY feats.ark:12`, with or without a range such as `[0:99]`."""

    def read(key: str, value: str) -> Matrix:
        place = _PLACE.fullmatch(value)
        if not place or not place[1] or value.endswith("|"):
            raise FormatError(f"{key!r} names no file; save the features with copy-feats")
        with _mapped(locate(place[1], Path(path))) as data:
            matrix = _matrix(data, int(place[2] or 0))
        for axis, span in enumerate(place.groups()[2:]):
            if span and span != ":":
                first, last = map(int, span.split(":"))
                if axis >= matrix.ndim or not first <= min(last, matrix.shape[axis] - 1):
                    raise FormatError(f"the range {span} is outside the matrix")
                # A range includes its end, which may overshoot when it comes from a segment's time.
                matrix = matrix.take(range(first, min(last + 1, matrix.shape[axis])), axis)
        return matrix

    return read_keyed(Path(path), read)


def write_ark(
    path: StrPath,
    items: Mapping[str, ArrayLike] | Iterable[tuple[str, ArrayLike]],
    *,
    scp: StrPath | None = None,
) -> None:
    """Write a binary ark, in float32 unless an array is float64, and with `scp` its index."""
    index = []
    with whole_file(path) as draft, draft.open("wb") as file:
        for key, values in items.items() if isinstance(items, Mapping) else items:
            matrix = np.asarray(values)
            if key.split() != [key] or matrix.ndim not in (1, 2):
                raise FormatError(f"{path}: {key!r} must be a name without blanks, for a matrix or a vector")
            file.write(f"{key} ".encode())
            index.append(f"{key} {Path(path).absolute()}:{file.tell()}\n")
            _codec().write_array(file, matrix if matrix.dtype == np.float64 else matrix.astype(np.float32))
    if scp is not None:
        write_whole(scp, "".join(index))


def _codec() -> Any:
    try:
        from kaldiio import matio
    except ImportError:
        raise PicassoError(
            "Kaldi features need kaldiio; in Picasso's clone, run `pip install '.[kaldi]'`"
        ) from None
    return matio


@contextmanager
def _mapped(path: Path) -> Iterator[mmap]:
    """A mapping's reads stop at its end, so a header that claims terabytes allocates nothing."""
    try:
        with reading(path), path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
            yield data
    except (ValueError, AssertionError, IndexError, struct.error) as error:
        raise FormatError(
            f"{path}: empty, damaged or not Kaldi features; write it with copy-feats"
        ) from error


def _matrix(data: mmap, start: int) -> Matrix:
    data.seek(start)
    if data[start : start + 2] == b"\0B":
        with np.errstate(all="ignore"):
            return np.array(_codec().read_matrix_or_vector(data))
    text = _TEXT.match(data, start)
    if not text:
        raise ValueError("neither a binary nor a text matrix")
    data.seek(text.end())
    rows = [row.split() for row in text[1].decode().splitlines() if row.strip()]
    with np.errstate(over="ignore"):
        return np.array(rows if b"\n" in text[1] else text[1].decode().split(), np.float32)
