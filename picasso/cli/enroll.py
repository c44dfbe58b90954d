"""`picasso enroll`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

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
    consent: o.Consent = None,
    reference: o.Reference = None,
    line: o.Line = None,
    world: o.OwnWorld = None,
    channel: o.Channel = None,
    raw_format: o.RawFormat = None,
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Enrol a client from takes of a password, in any language, or of digits that will be prompted."""
    from picasso.cli.recordings import load_all, load_table
    from picasso.verifier import Verifier

    if prompted and (takes or text is not None or graph):
        raise SettingError("--prompted lists its own takes; leave out TAKE, --text and --graph")
    given: dict[str, Any] = {
        "transcriber": transcriber,
        "replace": replace,
        "consent": consent,
        "reference": reference,
        "line": line,
    }
    with Verifier.open(store, world=world, key_file=key_file) as verifier:
        done: Any
        if prompted:
            done = verifier.enroll_prompted(name, load_table(prompted, channel, raw_format), **given)
            found = f"{sum(done.digits.values())} digits"
        else:
            done = verifier.enroll(
                name, load_all(takes or [], channel, raw_format), text=text, graph=graph, **given
            )
            found = f"a {done.strength} password, {done.speech_seconds:.1f} s of speech"
    lines = [f"enrolled {o.printable(name)} from {done.takes} takes: {found}", done.advice]
    if done.likeness is not None:
        verdict = "like" if done.likeness > 0 else "NOT like"
        lines.append(f"the new voice is {verdict} the one that it replaces (llr {done.likeness:.1f})")
    o.report(as_json, asdict(done), "\n".join(filter(None, lines)))
