"""The routes that only the page calls."""

import months

from picasso.service import overview


def test_the_overview_covers_the_weeks_asked_for_and_says_if_it_read_only_a_part(app, tmp_path, monkeypatch):
    events = months.last_weeks(0, clients=40)
    months.save(events, tmp_path / "clients.db")
    whole = app.get("/v1/overview")
    assert whole["lines"][0]["attempts"] == sum(event.kind == "attempt" for event in events)
    assert app.get("/v1/overview?weeks=3")["lines"][0]["weeks"] == whole["lines"][0]["weeks"][2:]

    monkeypatch.setattr(overview, "MAX_EVENTS", 70)
    part = app.get("/v1/overview")
    assert (whole["sampled"], part["sampled"]) == (False, True)
    assert [0 < week["attempts"] <= 14 for week in part["lines"][0]["weeks"]] == [True] * 4


def test_the_demos_voice_is_never_a_replay_and_says_when_it_has_run_out(start):
    app = start(demo=True)
    reasons = []
    while (take := app.call("GET", "/demo/answer?name=alice&who=client")).status_code == 200:
        reasons.append(app.verify("alice", take.content)["reason"])
    assert (reasons, take.json()["code"]) == (["match"] * 30, "gone")
