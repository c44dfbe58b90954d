import pytest
from months import simulate

from picasso.guard.drift import MAX_LINES, overview
from picasso.guard.events import Event


def attempt(day, name="ann", decision="accept", **details):
    return Event(f"2026-01-{day:02}T12:00:00Z", "attempt", decision=decision, name=name, **details)


def marks(events):
    return {(line.title, move.measure, move.since) for line in overview(events).lines for move in line.moves}


def test_attempts_are_counted_by_week_from_monday():
    events = [attempt(4, llr=1.0), attempt(19, llr=2.0, repeats=("noisy", "unclear")), attempt(25, llr=4.0)]
    events += [attempt(20, "bob", "reject", repeats=("noisy",)), attempt(21, "bob", "repeat")]
    events += [Event("2026-01-20T12:00:00Z", kind, name="bob") for kind in ("lock", "unlock")]
    found = overview(reversed(events))
    (line,) = found.lines
    assert (line.attempts, line.clients, line.moves, found.reasons) == (5, 2, (), ("noisy", "unclear"))
    assert [(week.start[5:], week.attempts) for week in line.weeks] == [
        *(("12-29", 1), ("01-05", 0), ("01-12", 0), ("01-19", 4))
    ]
    last = line.weeks[-1]
    assert (last.accepted, last.locks, last.repeats) == (0.5, 0.25, {"noisy": 0.5, "unclear": 0.25})
    assert last.llr == (2.2, 2.5, 3, 3.5, 3.8)
    assert overview([]).lines == overview(events[-2:]).lines == ()


def test_a_line_that_degrades_is_marked_from_that_week_and_no_other_line_is():
    events = simulate(0, degraded="trunk-south")
    own = {mark for mark in marks(events) if mark[0] != "All lines"}
    assert {("trunk-south", measure, "2026-01-19") for measure in ("repeats", "llr")} <= own
    assert {title for title, *_ in own} == {"trunk-south"}
    assert [line.title for line in overview(events).lines[:2]] == ["All lines", "trunk-south"]


def test_steady_months_get_no_mark():
    assert sum(bool(marks(simulate(seed, clients=200))) for seed in range(30)) == 0


@pytest.mark.parametrize(("callers", "marked"), [(2, False), (100, True)])
def test_the_same_failures_count_for_less_when_few_clients_make_them(callers, marked):
    events = [attempt(day, f"c{number}") for day in (5, 12) for number in range(300)]
    events += [attempt(13, f"c{number % callers}", "reject") for number in range(100)]
    assert bool(marks(events)) == marked


def test_a_short_week_without_a_rare_event_is_no_move():
    events = [attempt(5, f"c{number}", "accept" if number % 50 else "reject") for number in range(5000)]
    assert not marks(events + [attempt(12, f"c{number}") for number in range(60)])


def test_any_number_of_lines_gives_a_bounded_overview():
    lines = overview(attempt(5, line=f"line {number}") for number in range(500)).lines
    assert (len(lines), lines[-1].title, lines[-1].attempts) == (
        MAX_LINES + 2,
        "Other lines",
        500 - MAX_LINES,
    )
