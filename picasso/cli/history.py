"""`picasso history`."""

import csv
import hashlib
import json
import shlex
from collections.abc import Iterable
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from picasso.cli import options as o
from picasso.errors import AudioError, SettingError

if TYPE_CHECKING:
    from picasso.guard.events import Event

Time = Annotated[
    str | None,
    Option(metavar="TIME", help="Such as 2026-01-31 or 2026-01-31T09:30+01:00. Default zone: UTC."),
]
_SHOWN = 100


def history(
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
    store: o.StoreFile = None,
    key_file: o.KeyFile = None,
    as_json: o.Json = False,
) -> None:
    """Search the events of all clients, the newest first."""
    from itertools import islice

    from picasso import output

    if table and report:
        raise SettingError("give either --csv or --report")
    if report and (kind or decision):
        raise SettingError("a report weighs all attempts and locks; leave out --kind and --decision")
    kind_of_table = output.Kind("a table of events", rb"(\xef\xbb\xbf)?time,kind,key,")
    output.check_writable(
        (table, kind_of_table), (report, output.REPORT), inputs=[recording, store, key_file], replace=replace
    )
    wanted: dict[str, Any] = {
        "name": name,
        "since": since,
        "until": until,
        "kind": kind,
        "decision": decision,
    }
    wanted |= {"line": line, "reference": reference, "recording": recording and _sha256(recording)}
    with o.existing(store, key_file) as verifier:
        events = islice(verifier.all_events(**wanted), limit)
        if table:
            count = _write_csv(table, events)
            o.report(as_json, {"file": str(table), "events": count}, f"{table}: {count:,} events")
        elif report:
            _write_report(report, events, as_json)
        elif as_json:
            o.say(json.dumps([asdict(event) for event in events], allow_nan=False))
        else:
            page = verifier.events(**wanted, limit=limit or _SHOWN)
            more = ["There are older events; give --limit, --until or --csv."] if page.next else []
            o.say("\n".join([*map(describe, page.events), *more]) or "No events were found.")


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
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise AudioError(f"{path}: cannot be read: {error.strerror}; check the path") from None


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


def _write_report(path: Path, events: Iterable["Event"], as_json: bool) -> None:
    from picasso.evaluation.history_report import write_history_report
    from picasso.guard.drift import overview

    write_history_report(path, found := overview(events))
    moves = [f"  {o.printable(line.title)}: {move.text}" for line in found.lines for move in line.moves]
    attempts = found.lines[0].attempts if found.lines else 0
    text = f"{path}: {attempts:,} attempts. " + ("Moved beyond chance:" if moves else "No line has moved.")
    o.report(as_json, {"file": str(path), **asdict(found)}, "\n".join([text, *moves]))
