"""Clients into and out of a store, as files."""

import os
from pathlib import Path
from typing import BinaryIO

from picasso import output
from picasso.errors import FormatError
from picasso.formats.files import read_judge, read_world
from picasso.store import Bundle, MasterKey, Store, read_export, write_export

File = str | os.PathLike[str] | BinaryIO


def export(store: Store, name: str, file: File, *, replace: bool) -> None:
    if isinstance(file, str | os.PathLike):
        inputs = store.path, store.key.file if store.key else None
        output.check_writable((file, output.CLIENT_EXPORT), inputs=inputs, replace=replace)
    with store.transaction() as tables:
        bundle = tables.bundle(name)
    if isinstance(file, str | os.PathLike):
        with output.whole_file(file, private=True) as draft, draft.open("wb") as opened:
            write_export(opened, bundle, store.key)
        return
    try:
        write_export(file, bundle, store.key)
    except (OSError, TypeError, ValueError, AttributeError) as error:
        raise FormatError(
            f"the client file cannot be written: {error}; open it with the mode 'wb'"
        ) from error


def read(file: File, key: MasterKey | None) -> Bundle:
    """An exported client, once it is sure that its parts fit together."""
    name = str(file)[:200] if isinstance(file, str | os.PathLike) else "the open file"
    try:
        if isinstance(file, str | os.PathLike):
            with Path(file).open("rb") as opened:
                bundle = read_export(opened, key)
        else:
            bundle = read_export(file, key)
    except FormatError as error:
        raise error.about(name) from None
    except OSError as error:
        raise FormatError(f"{name}: cannot be read: {error.strerror or error}; check the path") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise FormatError(f"{name}: cannot be read; give a path, or a file that is open as 'rb'") from error
    model = read_world(bundle.world, bundle.calibration, name=name)
    for voiceprint in (bundle.record.voiceprint, bundle.record.enrolled):
        read_judge(model, voiceprint, name=name)
    return bundle
