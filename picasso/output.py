"""Output files that appear whole or not at all, and replace nothing by accident."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from picasso.errors import PicassoError, SettingError

StrPath = str | os.PathLike[str]

_END_BYTES = 65_536  # How much of each end of a file is read to tell its kind.


class Kind(NamedTuple):
    """A kind of output, and how to know an earlier one."""

    name: str  # It fits the sentence "the file is not ...".
    pattern: bytes  # A regular expression that matches from the file's first byte. A dot matches any byte.
    suffixes: tuple[str, ...] = ()  # If there are any, the file's name must end with one of them.

    def check_name(self, path: Path) -> None:
        if self.suffixes and path.suffix.lower() not in self.suffixes:
            advice = f"end it with {' or '.join(self.suffixes)}"
            raise SettingError(f"{path}: is no name for {self.name}; {advice}", code="bad-output")

    def describes(self, path: Path) -> bool:
        with path.open("rb") as file:
            ends = file.read(_END_BYTES)
            file.seek(max(len(ends), path.stat().st_size - _END_BYTES))
            return bool(re.match(self.pattern, ends + file.read(), re.DOTALL))


def archive_kind(kind: str) -> Kind:
    """The files that hold `archive.dumps(..., kind=kind)`."""
    return Kind(f"a Picasso {kind}", re.escape(f'{{"picasso": "{kind}", '.encode()))


WORLD_MODEL = archive_kind("world model")
SCORES = Kind("a table of Picasso's scores", rb"[^\n]*\tllr\tdecision\treliability\treason[\t\r\n]")
# The score has a point or an exponent, which tells these from a trial list with labels of 0 and 1.
KALDI_SCORES = Kind("a list of Kaldi scores", rb"\S+ \S+ -?(inf|\d+\.\d+(e[-+]\d+)?|\de[-+]\d+)\n")
REPORT = Kind("a Picasso report", rb"\s*<!doctype html>.*<header><p>Picasso</p>", (".html", ".htm"))
PLOT = Kind("a plot", rb"(\x89PNG|%PDF|<\?xml).*Matplotlib v", (".png", ".pdf", ".svg"))
# People edit manifests and lists, so no such file counts as merely an earlier output.
EDITABLE = Kind("a file that people edit", rb"(?!)")


@contextmanager
def whole_file(path: StrPath, *, private: bool = False) -> Iterator[Path]:
    """Yield a draft to write, which replaces `path` only if the block ends without an error.

    The draft has the same suffix as `path`. With `private`, only its owner can read it.
    """
    target = Path(os.path.realpath(path))  # A link stays a link.
    draft = target.parent / f".draft-{secrets.token_hex(6)}{Path(path).suffix}"
    try:
        _refuse_special(Path(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode=0o600 if private else 0o666, exist_ok=False)
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise PicassoError(f"{path}: cannot be written: {error.strerror or error}") from error


def write_whole(path: StrPath, content: bytes | str, *, private: bool = False) -> None:
    """`whole_file` for content that is at hand. Text is written in UTF-8."""
    with whole_file(path, private=private) as draft:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


def check_writable(
    *outputs: tuple[StrPath | None, Kind],
    inputs: Iterable[StrPath | None] = (),
    replace: bool = False,
) -> None:
    """Call this before any work, with each `(path, kind)` that will be written. A path of None is skipped.

    An output may replace an empty file or one of its own kind, and with `replace` any other file. It may
    never replace one of the `inputs`, or another of the `outputs`.
    """
    wanted = [(Path(path), kind) for path, kind in outputs if path is not None]
    # Letter case is ignored, because the disks of macOS and Windows ignore it.
    places = [Path(os.path.realpath(path).casefold()) for path, _ in wanted]
    folders = {folder for place in places for folder in place.parents}
    # A corpus may have a million files, and none of them is at risk unless an output exists.
    at_risk = any(_identity(path) for path, _ in wanted)
    read = {_identity(path) for path in inputs if path is not None} - {None} if at_risk else set()
    seen = set()
    for (path, kind), place in zip(wanted, places, strict=True):
        if place in seen or place in folders:
            raise SettingError(f"{path}: is named for two outputs; give each its own name", code="bad-output")
        seen.add(place)
        if _identity(path) in read:
            raise SettingError(f"{path}: is an input too; write to another file", code="bad-output")
        kind.check_name(path)
        try:
            _check_place(path, kind, replace)
        except OSError as error:
            raise SettingError(f"{path}: cannot be written: {error.strerror}", code="bad-output") from error


def _check_place(path: Path, kind: Kind, replace: bool) -> None:
    _refuse_special(path)
    path, named = Path(os.path.realpath(path)), path
    folder = next(folder for folder in path.parents if folder.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise SettingError(
            f"{named}: cannot be written: {folder} is not a folder that you may write in", code="bad-output"
        )
    try:
        size = path.stat().st_size  # `exists` would hide a name that is too long.
    except FileNotFoundError:
        return
    if size and not replace and not kind.describes(path):
        doubt = "may have been edited" if kind is EDITABLE else f"is not {kind.name}"
        raise SettingError(
            f"{named}: exists, and {doubt}; choose another name, or ask to replace it",
            code="output-exists",
            settings=["replace"],
        )


def _refuse_special(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise SettingError(
            f"{path}: cannot be written: it is a folder, a pipe or a device; name a file", code="bad-output"
        )


def _identity(path: StrPath) -> tuple[int, int] | None:
    """What all names of one file share, or None if there is no such file."""
    try:
        found = Path(os.path.realpath(path)).stat()
    except (OSError, ValueError):
        return None
    return found.st_dev, found.st_ino
