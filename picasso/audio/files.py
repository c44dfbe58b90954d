"""Paths, bytes and open files, as the one kind of object that the decoder reads."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from picasso.errors import AudioError

MAX_PIPE_BYTES = 200_000_000  # A pipe cannot seek, so it is read whole.


class Window:
    """Some or all of a seekable file, with no name from which a decoder could guess a format.

    A seek to a damaged header's impossible offset raises nothing, as an exception cannot cross the C code.
    """

    def __init__(self, file: IO[bytes], start: int = 0, size: int | None = None) -> None:
        file.seek(0, io.SEEK_END)
        held = max(file.tell() - start, 0)
        self._file, self._start, self._position = file, start, 0
        self.size = held if size is None else min(size, held)

    def at(self, offset: int, count: int) -> bytes:
        """Up to `count` bytes from `offset`."""
        if offset >= self.size:
            return b""
        self._file.seek(self._start + offset)
        return self._file.read(min(count, self.size - offset))

    def read(self, count: int = -1) -> bytes:
        content = self.at(self._position, self.size if count < 0 else count)
        self._position += len(content)
        return content

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        target = offset + (0, self._position, self.size)[whence]
        if 0 <= target < 2**62:
            self._position = target
        return self._position

    def tell(self) -> int:
        return self._position


@contextmanager
def opened(source: Any) -> Iterator[Window]:
    """The whole of a path, bytes or a binary file. A caller's file stays open, at the place where it was."""
    if isinstance(source, Window):
        yield source
        return
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            source = stack.enter_context(_open(Path(os.fsdecode(source))))
        elif isinstance(source, bytes | bytearray | memoryview):
            source = io.BytesIO(bytes(source))
        elif getattr(source, "closed", False) or isinstance(source, io.TextIOBase):
            raise AudioError("is a closed file or a text file; open it in the mode 'rb'")
        try:
            if hasattr(source, "seekable") and source.seekable():
                stack.callback(source.seek, source.tell())
            else:
                source = _drain(source)
            yield Window(source)
        except OSError as error:
            raise AudioError(f"cannot be read: {error.strerror or error}; check the file") from error


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except (OSError, ValueError) as error:
        # The cause is left out, since it quotes the whole path, and that may be audio given as text.
        problem = getattr(error, "strerror", "no file can have this name")
        raise AudioError(f"cannot be opened: {problem}; check the path") from None


def _drain(pipe: IO[bytes]) -> io.BytesIO:
    content = io.BytesIO()
    while block := pipe.read(1 << 20):
        if not isinstance(block, bytes | bytearray):
            raise AudioError("gives text, not bytes; open it in the mode 'rb'")
        content.write(block)
        if content.tell() > MAX_PIPE_BYTES:
            raise AudioError(f"is a pipe of more than {MAX_PIPE_BYTES:,} bytes; save the take to a file")
    return content
