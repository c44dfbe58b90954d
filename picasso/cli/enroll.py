"""`picasso enroll`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from picasso.cli import options as o
from picasso.errors import SettingError


def enroll(
    name: o.Name,
    takes: Annotated[
        list[Path] | None, Argument(metavar="TAKE...", help="Two or more recordings of the password.")
    ] = None,
    prompted: o.Prompted = None,
    text: Annotated[
        str | None, Option("--text", metavar="TEXT", help="The password's words, if English. Not stored.")
    ] = None,
    transcriber: o.Transcriber = None,
    graph: o.Graph = False,
    replace: o.Replace = False,
    world: o.WorldFile = None,
    channel: o.Channel = None,
    raw_format: o.RawFormat = None,
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Enrol a client from takes of a password, in any language, or of digits that will be prompted."""
    from picasso.cli.recordings import load_all, load_table
    from picasso.verifier import Verifier

    if prompted:
        if takes or text is not None or graph:
            raise SettingError("--prompted lists its own takes; leave out TAKE, --text and --graph")
        strings = load_table(prompted, channel, raw_format)
        with Verifier.open(store, world=world, key_file=key_file) as verifier:
            digits = verifier.enroll_prompted(name, strings, transcriber=transcriber, replace=replace)
        summary = (
            f"enrolled {o.printable(name)} from {digits.takes} takes: {sum(digits.digits.values())} digits"
        )
        o.report(as_json, asdict(digits), f"{summary}\n{digits.advice}" if digits.advice else summary)
        return
    recordings = load_all(takes or [], channel, raw_format)
    with Verifier.open(store, world=world, key_file=key_file) as verifier:
        done = verifier.enroll(
            name, recordings, text=text, transcriber=transcriber, graph=graph, replace=replace
        )
    summary = (
        f"enrolled {o.printable(name)} from {done.takes} takes: "
        f"a {done.strength} password, {done.speech_seconds:.1f} s of speech"
    )
    o.report(as_json, asdict(done), f"{summary}\n{done.advice}" if done.advice else summary)
