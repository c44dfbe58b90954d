"""`picasso enroll`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import picasso
from picasso.cli import options as o
from picasso.cli.commands import Report
from picasso.cli.recordings import Reading
from picasso.errors import SettingError


def enroll(
    name: o.Name,
    reader: Reading,
    store: o.AnyStore,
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
) -> Report:
    """Enrol a client from takes of a password, in any language, or of digits that will be prompted."""
    if prompted and (takes or text is not None or graph):
        raise SettingError("--prompted lists its own takes; leave out TAKE, --text and --graph")
    given: dict[str, Any] = {"transcriber": transcriber, "replace": replace}
    given |= {"consent": consent, "reference": reference, "line": line}
    verifier = picasso.Verifier(store, world=world)
    done: Any
    if prompted:
        done = verifier.enroll_prompted(name, reader.table(prompted), **given)
        found = f"{sum(done.digits.values())} digits"
    else:
        done = verifier.enroll(name, reader.files(takes or []), text=text, graph=graph, **given)
        found = f"a {done.strength} password, {done.speech_seconds:.1f} s of speech"
    lines = [f"enrolled {o.printable(name)} from {done.takes} takes: {found}", done.advice]
    if done.likeness is not None:
        verdict = "like" if done.likeness > 0 else "NOT like"
        lines.append(f"the new voice is {verdict} the one that it replaces (llr {done.likeness:.1f})")
    return Report(asdict(done), "\n".join(filter(None, lines)))
