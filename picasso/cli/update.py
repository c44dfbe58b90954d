"""`picasso update`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

from picasso.cli import options as o
from picasso.errors import SettingError


def update(
    name: o.Name,
    takes: Annotated[
        list[Path] | None, Argument(metavar="TAKE...", help="Recordings that are known to be the client's.")
    ] = None,
    prompt: o.Prompt = None,
    prompted: o.Prompted = None,
    memory: o.Memory = None,
    channel: o.Channel = None,
    raw_format: o.RawFormat = None,
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Improve a client's model with more takes. `picasso clients reset` undoes it."""
    from picasso.cli.recordings import load_all, load_table

    if prompted and (takes or prompt is not None):
        raise SettingError("--prompted lists its own takes and texts; leave out TAKE and --prompt")
    with o.existing(store, key_file, memory=memory) as verifier:
        if prompted:
            done = verifier.update_prompted(name, load_table(prompted, channel, raw_format))
        else:
            done = verifier.update(name, load_all(takes or [], channel, raw_format), prompt=prompt)
    lines = [f"{o.printable(take)}: was used before, and is not counted again" for take in done.skipped]
    lines.append(f"{o.printable(name)}: {done.added} added, and the model rests on {done.takes:g} takes")
    o.report(as_json, asdict(done), "\n".join(lines))
