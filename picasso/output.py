"""Output files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from picasso.errors import PicassoError


@contextmanager
def whole_file(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[Path]:
    """Yield a draft to write, which replaces `path` only if the block ends without an error.

    The draft has the same suffix as `path`. With `private`, only its owner can read it.
    """
    path = Path(path)
    draft = path.parent / f".draft-{secrets.token_hex(6)}{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode=0o600 if private else 0o666, exist_ok=False)
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise PicassoError(f"{path}: cannot be written: {error.strerror or error}") from error


def check_outputs(outputs: Iterable[Path | None], *, inputs: Iterable[Path | None] = ()) -> None:
    """Before long work: refuse an output that is a folder, or that would replace an input."""
    read = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in read or path.is_dir():
            raise PicassoError(f"{path}: is a folder or an input; write to another file")
