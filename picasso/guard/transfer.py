"""Clients into and out of a store, as files."""

import dataclasses
import os
from pathlib import Path
from typing import BinaryIO

from picasso import output
from picasso.errors import FormatError, about, reading
from picasso.formats.export import CLIENT_EXPORT
from picasso.formats.files import read_judge, read_world
from picasso.guard import population
from picasso.guard.enrolments import Application
from picasso.guard.events import Origin
from picasso.guard.guard import Guard
from picasso.store import Bundle, MasterKey, Store, read_export, write_export

File = str | os.PathLike[str] | BinaryIO


def export(store: Store, name: str, file: File, *, replace: bool, with_model: bool) -> None:
    if isinstance(file, str | os.PathLike):
        inputs = store.path, store.key.file if store.key else None
        output.check_writable((file, CLIENT_EXPORT), inputs=inputs, replace=replace)
    with store.transaction() as tables:
        bundle = tables.bundle(name, with_world=with_model)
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


def add(
    guard: Guard, file: File, key: MasterKey | None, *, replace: bool, consent: str | None, by: str | None
) -> str:
    """Add an exported client, once it is sure that its parts fit together. Returns its name."""
    name = str(file)[:200] if isinstance(file, str | os.PathLike) else "the open file"
    bundle = _read(file, key, name)
    if not bundle.world:
        bundle = dataclasses.replace(bundle, world=_named_world(guard, bundle.record.world_id, name))
    model = read_world(bundle.world, bundle.calibration, name=name)
    for voiceprint in (bundle.record.voiceprint, bundle.record.enrolled):
        read_judge(model, voiceprint, name=name)
    application = Application(bundle.record.name, replace, Origin(by), consent or bundle.consent)
    with guard.ledger.write(create=True) as view:
        record = application.grant(view, bundle, "import")
    population.refit(guard, record)
    return application.name


def _named_world(guard: Guard, world_id: str, name: str) -> bytes:
    with guard.ledger.store.transaction() as tables:
        if world_id in tables.worlds.ids():
            return tables.worlds.get(world_id)
    for model in guard.roster.unstored():
        if model.id == world_id:
            return model.data
    unknown = f"{name}: only names its world model, {world_id[:12]}…, which this store does not have"
    raise FormatError(
        f"{unknown}; give that model, or export the client with it", code="unknown-world", settings=["world"]
    )


def _read(file: File, key: MasterKey | None, name: str) -> Bundle:
    try:
        with reading(name), about(name):
            if not isinstance(file, str | os.PathLike):
                return read_export(file, key)
            with Path(file).open("rb") as opened:
                return read_export(opened, key)
    except (TypeError, ValueError, AttributeError) as error:
        raise FormatError(f"{name}: cannot be read; give a path, or a file that is open as 'rb'") from error
