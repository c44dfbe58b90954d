"""`picasso history`."""

import csv
import hashlib
import json
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from picasso import output
from picasso.cli import options as o
from picasso.cli.commands import Report
from picasso.errors import AudioError, SettingError, reading

if TYPE_CHECKING:
    from picasso.guard.events import Event

Time = Annotated[
    str | None,
    Option(metavar="TIME", help="Such as 2026-01-31 or 2026-01-31T09:30+01:00. Default zone: UTC."),
]
_SHOWN = 100
_TABLE = output.Kind("a table of events", rb"(\xef\xbb\xbf)?time,kind,key,")


def history(
    store: o.AnyStore,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Only this client's.")] = None,
    since: Time = None,
    until: Time = None,
    kind: Annotated[
        str | None, Option("--kind", metavar="KIND", help="attempt, enrolment, lock and so on.")
    ] = None,
    decision: Annotated[str | None, Option(metavar="accept|reject|repeat", help="Of an attempt.")] = None,
    line: Annotated[str | None, Option("--line", metavar="LINE", help="The application's label.")] = None,
    reference: Annotated[str | None, Option(metavar="TEXT", help="The application's reference.")] = None,
    recording: Annotated[
        Path | None, Option(metavar="FILE", help="Only events in which this very file was heard.")
    ] = None,
    limit: Annotated[
        int | None,
        Option(metavar="N", min=1, help=f"Only the newest N. Default: {_SHOWN} as text, else all."),
    ] = None,
    table: Annotated[Path | None, Option("--csv", metavar="FILE", help="Write the events here.")] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write plots of the attempts, by week and by line.")
    ] = None,
    replace: o.ReplaceFile = False,
) -> Report:
    """Search the events of all clients, the newest first."""
    if table and report:
        raise SettingError("give either --csv or --report")
    if report and (kind or decision):
        raise SettingError("a report weighs all attempts and locks; leave out --kind and --decision")
    inputs = [recording, *o.files_of(store)]
    output.check_writable((table, _TABLE), (report, output.REPORT), inputs=inputs, replace=replace)
    wanted: dict[str, Any] = {"name": name, "since": since, "until": until, "kind": kind, "line": line}
    wanted |= {"decision": decision, "reference": reference, "recording": recording and _sha256(recording)}
    verifier = o.existing(store)
    events = islice(verifier.all_events(**wanted), limit)
    if table:
        count = _write_csv(table, events)
        return Report({"file": str(table), "events": count}, f"{table}: {count:,} events")
    if report:
        return _write_report(report, events)

    def lines() -> Iterator[str]:
        page = verifier.events(**wanted, limit=limit or _SHOWN)
        yield "\n".join(map(describe, page.events)) or "No events were found."
        if page.next:
            yield "There are older events; give --limit, --until or --csv."

    return Report(map(vars, events), lines())


def describe(event: "Event") -> str:
    """One line for a terminal."""

    def typed(text: object) -> str:
        return shlex.quote(text) if isinstance(text, str) and text.isprintable() else repr(text)

    labels = {name: getattr(event, name) for name in ("line", "reference", "consent")} | (event.changes or {})
    ratios = {"llr": event.llr, "threshold": event.threshold, "likeness": event.likeness}
    parts = [
        event.name and o.printable(event.name),
        event.decision,
        event.reason and f"({event.reason})",
        *(f"{name} {value:.1f}" for name, value in ratios.items() if value is not None),
        event.retry_after and f"for {event.retry_after:g} s",
        event.key and f"by {o.printable(event.key)}",
        *(f"{name}={typed(value)}" for name, value in labels.items() if value is not None),
    ]
    return (
        f"{event.time}  {event.kind:10}  {' '.join(part for part in parts if isinstance(part, str))}".rstrip()
    )


def _sha256(path: Path) -> str:
    with reading(path, AudioError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write_csv(path: Path, events: Iterable["Event"]) -> int:
    """The byte-order mark tells a spreadsheet that this is UTF-8. Only its owner can read the file."""
    from picasso.corpus.cells import defused
    from picasso.guard.events import Event
    from picasso.output import whole_file

    def cell(value: object) -> object:
        if isinstance(value, tuple | dict):
            value = " ".join(value) if isinstance(value, tuple) else json.dumps(value, ensure_ascii=False)
        return defused(value) if isinstance(value, str) else value

    count, names = 0, [field.name for field in fields(Event)]
    with whole_file(path, private=True) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerow(names)
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for event in events:
            writer.writerow(cell(getattr(event, name)) for name in names)
            count += 1
    return count


def _write_report(path: Path, events: Iterable["Event"]) -> Report:
    from picasso.evaluation.history_report import write_history_report
    from picasso.guard.drift import overview

    write_history_report(path, found := overview(events))
    moves = [f"  {o.printable(line.title)}: {move.text}" for line in found.lines for move in line.moves]
    attempts = found.lines[0].attempts if found.lines else 0
    text = f"{path}: {attempts:,} attempts. " + ("Moved beyond chance:" if moves else "No line has moved.")
    return Report({"file": str(path), **asdict(found)}, "\n".join([text, *moves]))
