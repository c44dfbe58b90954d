import csv
import json
import shutil

import months
import pytest

from picasso import Verifier
from picasso.cli.commands import report

FORMULA = '=HYPERLINK("x");-2+3'


@pytest.fixture
def disputed(command, demo, tmp_path):
    """A store in which Zoë was accepted on a trunk, and an impostor was rejected in the app."""
    with Verifier.open(tmp_path / "command.db") as verifier:
        verifier.enroll("-Zoë", [demo(f"client-{number}") for number in (1, 2, 3)])
        for take, line, reference in (("client-4", "trunk", FORMULA), ("impostor-1", "app", "\x1b[2J")):
            ticket = verifier.sessions.start_attempt("-Zoë", line=line, reference=reference)
            verifier.sessions.present(ticket.id, demo(take).read_bytes())
    return lambda *options: json.loads(command("history", "--json", *options)[1])


def test_events_are_found_by_each_filter_and_by_a_copy_of_the_recording(disputed, command, demo, tmp_path):
    def decisions(*options):
        return [event["decision"] for event in disputed("--kind", "attempt", *options)]

    assert decisions() == decisions("--name=-Zoë", "--since", "2020-01-01") == ["reject", "accept"]
    assert (
        decisions("--line", "app")
        == decisions("--decision", "reject")
        == decisions("--limit", 1)
        == ["reject"]
    )
    assert decisions("--until", "2020-01-01") == []
    (event,) = disputed("--recording", shutil.copy(demo("client-4"), tmp_path / "ours.flac"))
    assert [event] == disputed("--reference", FORMULA)
    assert (event["name"], event["line"]) == ("-Zoë", "trunk") and event["llr"] > event["threshold"]

    text = command("history")[1]
    assert "-Zoë accept (match) llr" in text and "line=trunk" in text and "\x1b" not in text
    assert "older events" in command("history", "--limit", 1)[1]
    assert "cannot be read" in command("history", "--recording", tmp_path / "none.wav")[2]
    assert "is not a time" in command("history", "--since", "31/01/2026")[2]


def test_a_spreadsheet_runs_nothing_in_the_csv(disputed, command, tmp_path):
    path = tmp_path / "events.csv"
    for _ in range(2):  # An earlier output is overwritten.
        assert disputed("--kind", "attempt", "--csv", path) == {"file": str(path), "events": 2}
    lines = path.read_text("utf-8-sig").splitlines()
    rejected, accepted = csv.DictReader(lines)
    assert (accepted["name"], accepted["reference"]) == ("'-Zoë", "'=HYPERLINK(\"x\");'-2+3")
    assert float(rejected["llr"]) < 0 and len(rejected["recordings"]) == 64
    (tmp_path / "notes.csv").write_text("mine")
    assert "is not a table of events" in command("history", "--csv", tmp_path / "notes.csv")[2]
    # This store is named only by $PICASSO_STORE.
    assert "is an input too" in command("history", "--csv", tmp_path / "command.db", "--replace")[2]


def test_the_report_marks_the_line_that_degraded(command, tmp_path):
    events = months.last_weeks(0, clients=300, degraded="trunk-north", loss=3)
    months.save(
        [*events, months.Event(events[0].time, "attempt", name="x", line="<b>$x")], tmp_path / "command.db"
    )
    status, text, _ = command("history", "--report", path := tmp_path / "report.html")
    assert status == 0 and "trunk-north: The mean ratio fell" in text and "mobile-app" not in text
    page = path.read_text()
    assert "The mean ratio fell" in page and "&lt;b&gt;$x" in page
    assert page.count("data:image/svg+xml") == len(months.LINES) + 2
    assert "leave out --kind" in command("history", "--report", path, "--decision", "reject")[2]


@pytest.mark.parametrize("count", [0, 1, 1000, 2500])
def test_a_list_that_is_printed_as_it_is_read_is_the_same_json(count, capsys):
    report(True, ({"number": number} for number in range(count)), "")
    assert capsys.readouterr().out == json.dumps([{"number": number} for number in range(count)]) + "\n"
