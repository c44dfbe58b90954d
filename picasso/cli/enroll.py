"""`picasso enroll`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from picasso.cli import options as o


def enroll(
    name: o.Name,
    takes: Annotated[list[Path], Argument(metavar="TAKE...", help="Two or more recordings of the password.")],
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
    as_json: o.Json = False,
) -> None:
    """Enrol a client from takes of a password, in any language."""
    from picasso.cli.recordings import load_all
    from picasso.verifier import Verifier

    recordings = load_all(takes, channel, raw_format)
    with Verifier.open(store, world=world) as verifier:
        done = verifier.enroll(
            name, recordings, text=text, transcriber=transcriber, graph=graph, replace=replace
        )
    summary = (
        f"enrolled {o.printable(name)} from {done.takes} takes: "
        f"a {done.strength} password, {done.speech_seconds:.1f} s of speech"
    )
    o.report(as_json, asdict(done), f"{summary}\n{done.advice}" if done.advice else summary)
