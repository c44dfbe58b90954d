"""`picasso clients`."""

import json
from dataclasses import asdict
from dataclasses import replace as replaced
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import picasso
from picasso.cli import options as o
from picasso.cli.commands import Commands, Report
from picasso.cli.history import describe
from picasso.errors import SettingError

app = Commands("Look after the clients of a store.")

File = Annotated[Path, Argument(metavar="FILE")]
_MOVED = {None: "", True: "\tmoved", False: "\twaiting"}


@app.command("list")
def list_clients(
    verifier: o.Existing,
    search: Annotated[
        str, Option(metavar="TEXT", help="Only names that hold this, the best match first.")
    ] = "",
    offset: Annotated[int, Option(metavar="N", help="Skip so many.")] = 0,
    limit: Annotated[int | None, Option(metavar="N", help="Print at most so many.")] = None,
) -> Report:
    """Print every client's name and, if the policy names a world model, whether it has moved to that."""
    clients = verifier.clients(search, offset=offset, limit=limit)
    lines = (o.printable(each.name) + _MOVED[each.moved] for each in clients)
    return Report([asdict(each) for each in clients], "\n".join(lines))


@app.command()
def enroll(
    corpus: o.CorpusPath,
    store: o.AnyStore,
    enrol: Annotated[Path, Option(metavar="FILE", help="Each model's takes, as for `score`.")],
    prompted: Annotated[bool, Option("--prompted", help="The takes say the digits in their text.")] = False,
    transcriber: o.Transcriber = None,
    replace: o.Replace = False,
    consent: o.Consent = None,
    world: o.OwnWorld = None,
    allow_commands: o.AllowCommands = False,
) -> Report:
    """Enrol each model of a list as a client. Exits 1 if some are refused, and names them."""
    from picasso.batch.enrolling import enroll_all
    from picasso.corpus import read_corpus, read_enrolments

    utterances = read_corpus(corpus, allow_commands=allow_commands)
    clients = {
        name: [utterances[id] for id in ids] for name, ids in read_enrolments(enrol, utterances).items()
    }
    verifier = picasso.Verifier(store, world=world)
    refusals = enroll_all(
        verifier, clients, prompted=prompted, transcriber=transcriber, replace=replace, consent=consent
    )
    done = len(clients) - len(refusals)
    lines = [f"{o.printable(each.name)}: {line}" for each in refusals for line in each.message.splitlines()]
    lines.append(f"enrolled {o.clients(done)}, and refused {len(refusals)}")
    result = {"enrolled": done, "refused": [each._asdict() for each in refusals]}
    return Report(result, "\n".join(lines), status=1 if refusals else 0)


@app.command()
def show(name: o.Name, verifier: o.Existing) -> Report:
    """Print what is known of a client."""
    info = asdict(verifier.client(name))
    lines = (f"{key:14} {o.printable(str(value))}" for key, value in info.items() if value is not None)
    return Report(info, "\n".join(lines))


@app.command()
def data(name: o.Name, verifier: o.Existing) -> Report:
    """Print all that is held about a client, as JSON that can be given to them."""
    held = verifier.client_data(name)
    return Report(held, json.dumps(held, indent=2))


@app.command()
def history(
    name: o.Name,
    verifier: o.Existing,
    limit: Annotated[int | None, Option(metavar="N", help="Print only the newest events.")] = None,
) -> Report:
    """Print a client's enrolments, attempts, updates and locks, the oldest first."""
    events = verifier.history(name, limit)
    lines = (describe(replaced(each, name=None)) for each in events)
    return Report([asdict(each) for each in events], "\n".join(lines) or "no events")


@app.command()
def unlock(name: o.Name, verifier: o.Existing) -> Report:
    """End a client's lock, and forget its run of failures."""
    verifier.unlock(name)
    return Report({"name": name}, f"unlocked {o.printable(name)}")


@app.command()
def reset(name: o.Name, verifier: o.Existing) -> Report:
    """Undo every update of a client, back to the enrolled model."""
    verifier.reset(name)
    return Report({"name": name}, f"reset {o.printable(name)} to the enrolled model")


@app.command()
def delete(name: o.Name, verifier: o.Existing) -> Report:
    """Erase a client's voiceprint, fingerprints and history."""
    verifier.delete(name)
    return Report({"name": name}, f"deleted {o.printable(name)}")


@app.command()
def recalibrate(
    verifier: o.Existing,
    file: Annotated[Path | None, Argument(metavar="FILE", help="From `picasso calibrate`.")] = None,
    undo: Annotated[bool, Option("--undo", help="Go back to each world model's own calibration.")] = False,
) -> Report:
    """Replace the calibration of every client whose world model it was fitted for. Nobody enrols again."""
    if undo == (file is not None):
        raise SettingError("give either a calibration's FILE or --undo")
    count = verifier.recalibrate(file)
    return Report({"clients": count}, f"recalibrated {o.clients(count)}")


@app.command()
def export(
    name: o.Name,
    file: File,
    verifier: o.Existing,
    without_model: Annotated[bool, Option("--without-model", help="Only name its world model.")] = False,
    replace: o.ReplaceFile = False,
) -> Report:
    """Write a client, with its world model, to a file. With a key, the file is encrypted."""
    verifier.export_client(name, file, replace=replace, with_model=not without_model)
    return Report({"name": name, "file": str(file)}, f"exported {o.printable(name)} to {file}")


@app.command("import")
def import_client(
    file: File,
    store: o.AnyStore,
    replace: o.Replace = False,
    export_key_file: Annotated[
        Path | None, Option(metavar="FILE", help="The key of the exported file, if it is not the store's.")
    ] = None,
    world: Annotated[
        Path | None, Option(metavar="PATH", help="The model, if the file only names it.")
    ] = None,
    consent: o.Consent = None,
) -> Report:
    """Add an exported client."""
    verifier = picasso.Verifier(store, world=world)
    name = verifier.import_client(file, replace=replace, export_key_file=export_key_file, consent=consent)
    return Report({"name": name}, f"imported {o.printable(name)}")
