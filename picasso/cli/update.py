"""`picasso update`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

from picasso.cli import options as o
from picasso.cli.commands import Report
from picasso.cli.recordings import Reading
from picasso.errors import SettingError


def update(
    name: o.Name,
    reader: Reading,
    store: o.AnyStore,
    takes: Annotated[
        list[Path] | None, Argument(metavar="TAKE...", help="Recordings that are known to be the client's.")
    ] = None,
    prompt: o.Prompt = None,
    prompted: o.Prompted = None,
    memory: o.Memory = None,
) -> Report:
    """Improve a client's model with more takes. `picasso clients reset` undoes it."""
    if prompted and (takes or prompt is not None):
        raise SettingError("--prompted lists its own takes and texts; leave out TAKE and --prompt")
    verifier = o.existing(store, memory=memory)
    if prompted:
        done = verifier.update_prompted(name, reader.table(prompted))
    else:
        done = verifier.update(name, reader.files(takes or []), prompt=prompt)
    lines = [f"{o.printable(take)}: was used before, and is not counted again" for take in done.skipped]
    lines.append(f"{o.printable(name)}: {done.added} added, and the model rests on {done.takes:g} takes")
    return Report(asdict(done), "\n".join(lines))
