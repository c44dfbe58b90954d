"""One policy in the store, which every process follows, and the slips that must not destroy data."""

import json
import math
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from picasso import Risk, Verifier
from picasso.guard.clock import DAY, Clock
from picasso.verifier import Limits

FORMAT_2 = Path(__file__).parents[1] / "verifier/format-3/clients.db"  # a store that 0.2.0 wrote
on_sqlite = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def held(verifier, name="alice"):
    """The kinds of the events that are on disk, whether or not they are still shown."""
    with verifier.store.transaction() as tables:
        return [entry.details["kind"] for entry in tables.events.get(name)]


def live(days, verifier, wait):
    for _ in range(days):
        wait(DAY)
        verifier.sessions.sweep()


def test_a_running_process_follows_the_policy_and_each_change_is_an_event(
    verifier, location, takes, impostor
):
    with Verifier.open(location) as other:
        assert other.set_policy(threshold=60, failures=2, by="officer").threshold == 60
        other.set_policy(failures=2)
    assert verifier.verify("alice", takes[3], limit=1).threshold == pytest.approx(60)
    ticket = verifier.sessions.start_attempt("alice", limit=1)
    assert verifier.sessions.present(ticket.id, takes[3]).threshold == pytest.approx(60)
    assert verifier.verify("alice", takes[3], risk=Risk()).reason == "locked"
    verifier.unlock("alice")
    assert verifier.verify("alice", takes[3], risk=Risk()).accepted
    (event,) = verifier.events(kind="policy").events
    assert (event.key, event.changes) == ("officer", {"threshold": [math.log(10), 60], "failures": [5, 2]})


@on_sqlite
def test_limits_bind_their_own_process_in_the_fields_that_they_name(verifier, location, impostor):
    verifier.set_policy(lock_seconds=77)
    with Verifier.open(location, limits=Limits(failures=1)) as strict:
        strict.verify("alice", impostor)
    assert (verifier.client("alice").retry_after, verifier.policy().failures) == (77, 5)


@on_sqlite
@pytest.mark.parametrize("limits", [None, Limits(history_days=1)])
def test_no_process_erases_history_that_the_policy_keeps(verifier, location, wait, limits):
    verifier.set_policy(history_days=100)
    with Verifier.open(location, limits=limits) as other:
        live(99, other, wait)
        other.unlock("alice")
        assert held(other) == ["enrolment", "unlock"]
        live(2, other, wait)
    assert held(verifier) == ["unlock"]


def test_an_upgraded_store_erases_no_history_until_it_is_told_how_long_to_keep_it(tmp_path, wait):
    with Verifier.open(shutil.copy(FORMAT_2, tmp_path)) as verifier:
        verifier.unlock("password")
        live(100, verifier, wait)
        assert (verifier.policy().history_days, held(verifier, "password")[-1]) == (None, "unlock")
        verifier.set_policy(history_days=50)
        verifier.sessions.sweep()
        assert held(verifier, "password") == []


@pytest.mark.parametrize("days", [365, 36_500, -365])
def test_a_wrong_clock_erases_no_history_and_expires_no_client(wait, verifier, impostor, days):
    verifier.set_policy(expire_days=30)
    wait(days * DAY)
    verifier.verify("alice", impostor)
    live(3, verifier, wait)
    wait(-days * DAY)
    live(9, verifier, wait)
    assert (held(verifier)[0], verifier.client("alice").takes) == ("enrolment", 3)


def test_a_clock_is_believed_a_week_after_a_gap_and_a_store_that_is_seldom_used_lags_by_one_call():
    def believed(*days):
        clock = Clock(0)
        for day in days:
            clock = clock.after(day * DAY)
        return clock.believed / DAY

    assert [believed(*range(100, end + 1)) for end in (106, 107)] == [0, 107]
    assert believed(30, 60, 90) == 60 and believed(*range(0, 40, 3)) > 25
    assert believed(3, 400, 4) == 4 and believed(3, 400) == 3 and believed(-400, 0.5) == 0.5


@on_sqlite
@pytest.mark.parametrize("first", [0, 365])
def test_a_lock_lasts_its_own_length_whatever_the_clock_does(wait, verifier, takes, impostor, first):
    wait(first * DAY)
    for _ in range(5):
        verifier.verify("alice", impostor)
    wait(-(first or 7) * DAY)
    assert verifier.client("alice").retry_after == verifier.verify("alice", takes[3]).retry_after == 30
    wait(30)
    assert verifier.verify("alice", takes[3]).accepted


@on_sqlite
def test_an_attempt_does_not_live_on_when_the_clock_goes_back(wait, verifier, takes, code_of):
    ticket = verifier.sessions.start_attempt("alice")
    wait(-7 * DAY)
    assert code_of(verifier.sessions.present, ticket.id, takes[3]) == "session-expired"


def test_a_client_expires_only_if_the_policy_says_so_and_it_is_unused(wait, verifier, takes, impostor):
    verifier.enroll("bob", takes[:3])
    live(4, verifier, wait)
    assert verifier.verify("alice", takes[3]) and not verifier.verify("bob", impostor)
    verifier.set_policy(expire_days=6)
    live(3, verifier, wait)
    assert [client.name for client in verifier.clients()] == ["alice"]
    assert [(event.kind, event.reason) for event in verifier.history("bob")] == [("deletion", "expired")]


@on_sqlite
def test_the_policys_model_enrols_in_every_process_and_outlasts_its_clients(
    verifier, location, takes, renamed
):
    with Verifier.open(location) as other:
        chosen = other.set_policy(world=renamed).world
    for _ in range(2):
        verifier.enroll("bob", takes[:3])
        assert verifier.client("bob").world_id == chosen != verifier.client("alice").world_id
        verifier.delete("bob")
    assert verifier.set_policy(world=None).world == verifier.client("alice").world_id


def test_consent_can_be_required_of_every_way_in(verifier, takes, tmp_path, code_of):
    verifier.export_client("alice", without := tmp_path / "alice.client")
    verifier.set_policy(consent="required")
    assert {
        code_of(verifier.enroll, "bob", takes[:3]),
        code_of(verifier.enroll, "bob", takes[:3], consent=" "),
        code_of(verifier.sessions.start_enrolment, "bob"),
        code_of(verifier.import_client, without, replace=True),
    } == {"consent-needed"}
    verifier.enroll("bob", takes[:3], consent="form 12")
    verifier.export_client("bob", given := tmp_path / "bob.client", with_model=False)
    verifier.delete("bob")
    verifier.import_client(given)
    assert verifier.client("bob").consent == verifier.history("bob")[-1].consent == "form 12"
    verifier.set_policy(consent="optional")
    verifier.enroll("bob", takes[:3], replace=True)
    assert verifier.client("bob").consent == "form 12"
    assert given.stat().st_size < 100_000


def test_an_export_that_only_names_its_model_needs_that_model(renamed, takes, tmp_path, code_of):
    with Verifier.open(tmp_path / "one.db", world=renamed) as one:
        one.enroll("bob", takes[:3])
        one.export_client("bob", file := tmp_path / "bob.client", with_model=False)
    with Verifier.open(tmp_path / "two.db") as two:
        assert code_of(two.import_client, file) == "unknown-world"
    with Verifier.open(tmp_path / "two.db", world=renamed) as two:
        assert two.verify(two.import_client(file), takes[3])


def test_a_request_may_not_go_below_the_lowest_threshold(tmp_path, code_of):
    policy = Verifier.open(tmp_path / "new.db").policy()
    policy.check_risk(Risk(cost_fa=1))
    assert code_of(policy.check_risk, Risk(cost_fa=1e-9)) == "threshold-too-low"
    assert code_of(replace, policy, threshold=-1) == "bad-setting"


def test_the_commands_create_a_store_and_refuse_what_is_impossible(command, tmp_path):
    for wrong in (
        ["--failures", 0],
        ["--threshold", "nan"],
        ["--consent", "maybe"],
        ["--world", tmp_path / "x"],
    ):
        assert command("policy", "set", *wrong)[0] == command("policy", "show")[0] == 2
    assert command("policy", "set", "--history-days", 2555, "--expire-days", 9, "--population", "off")[0] == 0
    assert command("policy", "set", "--expire-days", 0)[0] == 0
    shown = json.loads(command("policy", "show", "--json")[1])
    wanted = {
        "history_days": 2555,
        "population": "off",
        "expire_days": None,
        "calibration": None,
        "failures": 5,
    }
    assert shown.items() >= (wanted | {"lowest_threshold": 0, "consent": "optional"}).items()
    assert len(shown["world"]) == 64 and "history_days       2555\n" in command("policy", "show")[1]


def test_a_stray_key_changes_nothing_and_its_error_names_the_command(command, demo, tmp_path, monkeypatch):
    command("enroll", "alice", demo("client-1"), demo("client-2"))
    before = (tmp_path / "command.db").read_bytes()
    monkeypatch.setenv("PICASSO_KEY", "a key of another store")
    status, _, errors = command("verify", "alice", demo("impostor-1"))
    assert (status, "picasso store encrypt" in errors, (tmp_path / "command.db").read_bytes()) == (
        2,
        True,
        before,
    )
    assert [
        command(*each)[0] for each in (["store", "encrypt"], ["clients", "list"], ["store", "decrypt"])
    ] == [0] * 3
    assert command("store", "copy", tmp_path / "command.db", tmp_path / "copy.db")[0] == 2
    monkeypatch.delenv("PICASSO_KEY")
    assert command("verify", "alice", demo("client-4"))[0] == 0


def test_nothing_tells_users_to_install_a_package_that_we_do_not_publish():
    root = Path(__file__).parents[2]
    files = [
        root / "README.md",
        *root.glob("docs/*.md"),
        *root.glob("picasso/**/*.py"),
        *root.glob("deploy/*"),
    ]
    assert [path for path in files if "picasso-sv[" in path.read_text("utf-8")] == []


@on_sqlite
def test_a_call_with_a_slow_clock_ends_no_lock_and_loses_no_event(wait, verifier, takes, impostor):
    for _ in range(5):
        verifier.verify("alice", impostor)
    wait(-365 * DAY)
    verifier.verify("alice", takes[3], reference="slow")
    wait(365 * DAY)
    assert verifier.verify("alice", takes[3]).reason == "locked"
    live(9, verifier, wait)
    assert len(verifier.events(reference="slow").events) == 1


def test_a_fast_clock_erases_nothing_of_a_store_that_was_just_upgraded(wait, tmp_path):
    with Verifier.open(shutil.copy(FORMAT_2, tmp_path)) as verifier:
        verifier.set_policy(history_days=90, expire_days=90)
        wait(365 * DAY)
        verifier.unlock("password")
        wait(-365 * DAY)
        assert (len(verifier.clients()), len(verifier.events(kind="policy").events)) == (3, 1)
