"""`picasso clients`."""

import json
from dataclasses import asdict
from dataclasses import replace as replaced
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import picasso
from picasso.cli import options as o
from picasso.cli.history import describe
from picasso.errors import SettingError

app = Typer(help="Look after the clients of a store.", rich_markup_mode=None)

File = Annotated[Path, Argument(metavar="FILE")]
_MOVED = {None: "", True: "\tmoved", False: "\twaiting"}


@app.command("list")
def list_clients(
    search: Annotated[
        str, Option(metavar="TEXT", help="Only names that hold this, the best match first.")
    ] = "",
    offset: Annotated[int, Option(metavar="N", help="Skip so many.")] = 0,
    limit: Annotated[int | None, Option(metavar="N", help="Print at most so many.")] = None,
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Print every client's name and, if the policy names a world model, whether it has moved to that."""
    with o.existing(store, key_file) as verifier:
        clients = verifier.clients(search, offset=offset, limit=limit)
    if clients or as_json:
        o.report(
            as_json,
            [asdict(each) for each in clients],
            "\n".join(o.printable(c.name) + _MOVED[c.moved] for c in clients),
        )


@app.command()
def enroll(
    corpus: Annotated[Path, Argument(metavar="CORPUS", help="An utterances.tsv or a Kaldi data directory.")],
    enrol: Annotated[Path, Option(metavar="FILE", help="Each model's takes, as for `score`.")],
    prompted: Annotated[bool, Option("--prompted", help="The takes say the digits in their text.")] = False,
    transcriber: o.Transcriber = None,
    replace: o.Replace = False,
    consent: o.Consent = None,
    world: o.OwnWorld = None,
    allow_commands: o.AllowCommands = False,
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Enrol each model of a list as a client. Exits 1 if some are refused, and names them."""
    from picasso.batch.enrolling import enroll_all
    from picasso.corpus import read_corpus, read_enrolments

    utterances = read_corpus(corpus, allow_commands=allow_commands)
    clients = {
        name: [utterances[id] for id in ids] for name, ids in read_enrolments(enrol, utterances).items()
    }
    with picasso.Verifier.open(store, world=world, key_file=key_file) as verifier:
        refusals = enroll_all(
            verifier, clients, prompted=prompted, transcriber=transcriber, replace=replace, consent=consent
        )
    done = len(clients) - len(refusals)
    lines = [f"{o.printable(each.name)}: {line}" for each in refusals for line in each.message.splitlines()]
    lines.append(f"enrolled {o.clients(done)}, and refused {len(refusals)}")
    o.report(as_json, {"enrolled": done, "refused": [each._asdict() for each in refusals]}, "\n".join(lines))
    raise Exit(1 if refusals else 0)


@app.command()
def show(
    name: o.Name, store: o.StoreFile = None, key_file: o.KeyFile = None, as_json: o.Json = False
) -> None:
    """Print what is known of a client."""
    with o.existing(store, key_file) as verifier:
        info = asdict(verifier.client(name))
    lines = (f"{key:14} {o.printable(str(value))}" for key, value in info.items() if value is not None)
    o.report(as_json, info, "\n".join(lines))


@app.command()
def data(
    name: o.Name, store: o.StoreFile = None, key_file: o.KeyFile = None, as_json: o.Json = False
) -> None:
    """Print all that is held about a client, as JSON that can be given to them."""
    with o.existing(store, key_file) as verifier:
        held = verifier.client_data(name)
    o.report(as_json, held, json.dumps(held, indent=2))


@app.command()
def history(
    name: o.Name,
    limit: Annotated[int | None, Option(metavar="N", help="Print only the newest events.")] = None,
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Print a client's enrolments, attempts, updates and locks, the oldest first."""
    with o.existing(store, key_file) as verifier:
        events = verifier.history(name, limit)
    o.report(
        as_json,
        [asdict(each) for each in events],
        "\n".join(describe(replaced(each, name=None)) for each in events) or "no events",
    )


@app.command()
def unlock(
    name: o.Name, store: o.StoreFile = None, key_file: o.KeyFile = None, as_json: o.Json = False
) -> None:
    """End a client's lock, and forget its run of failures."""
    with o.existing(store, key_file) as verifier:
        verifier.unlock(name)
    o.report(as_json, {"name": name}, f"unlocked {o.printable(name)}")


@app.command()
def reset(
    name: o.Name, store: o.StoreFile = None, key_file: o.KeyFile = None, as_json: o.Json = False
) -> None:
    """Undo every update of a client, back to the enrolled model."""
    with o.existing(store, key_file) as verifier:
        verifier.reset(name)
    o.report(as_json, {"name": name}, f"reset {o.printable(name)} to the enrolled model")


@app.command()
def delete(
    name: o.Name, store: o.StoreFile = None, key_file: o.KeyFile = None, as_json: o.Json = False
) -> None:
    """Erase a client's voiceprint, fingerprints and history."""
    with o.existing(store, key_file) as verifier:
        verifier.delete(name)
    o.report(as_json, {"name": name}, f"deleted {o.printable(name)}")


@app.command()
def recalibrate(
    file: Annotated[Path | None, Argument(metavar="FILE", help="From `picasso calibrate`.")] = None,
    undo: Annotated[bool, Option("--undo", help="Go back to each world model's own calibration.")] = False,
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Replace the calibration of every client whose world model it was fitted for. Nobody enrols again."""
    if undo == (file is not None):
        raise SettingError("give either a calibration's FILE or --undo")
    with o.existing(store, key_file) as verifier:
        count = verifier.recalibrate(file)
    o.report(as_json, {"clients": count}, f"recalibrated {o.clients(count)}")


@app.command()
def export(
    name: o.Name,
    file: File,
    without_model: Annotated[bool, Option("--without-model", help="Only name its world model.")] = False,
    replace: o.ReplaceFile = False,
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Write a client, with its world model, to a file. With a key, the file is encrypted."""
    with o.existing(store, key_file) as verifier:
        verifier.export_client(name, file, replace=replace, with_model=not without_model)
    o.report(as_json, {"name": name, "file": str(file)}, f"exported {o.printable(name)} to {file}")


@app.command("import")
def import_client(
    file: File,
    replace: o.Replace = False,
    export_key_file: Annotated[
        Path | None, Option(metavar="FILE", help="The key of the exported file, if it is not the store's.")
    ] = None,
    world: Annotated[
        Path | None, Option(metavar="PATH", help="The model, if the file only names it.")
    ] = None,
    consent: o.Consent = None,
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Add an exported client."""
    with picasso.Verifier.open(store, world=world, key_file=key_file) as verifier:
        name = verifier.import_client(file, replace=replace, export_key_file=export_key_file, consent=consent)
    o.report(as_json, {"name": name}, f"imported {o.printable(name)}")
