"""Locks, replays, prompts and history, through `Verifier`'s own calls."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest

from picasso import Risk, Verifier
from picasso.audio import RATE
from picasso.engine.updates import GATE
from picasso.verifier import Limits

OLD = Path(__file__).parents[1] / "verifier"
on_sqlite = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def unsure(location, take):
    """A risk whose threshold lies just above the take's llr, so that the take gets a `repeat`."""
    with Verifier.open(location, guarded=False) as unguarded:
        return Risk(0.5, np.exp(unguarded.verify("alice", take).llr + 0.01), 1)


def test_a_recording_that_enrolled_updated_or_was_accepted_is_a_replay(verifier, takes):
    verifier.update("alice", takes[3:4])
    assert verifier.verify("alice", takes[4]).accepted
    verifier.reset("alice")
    for take in (takes[0], takes[3], takes[4], (0.4 * np.pad(takes[4].samples, (1234, 4000)), RATE)):
        result = verifier.verify("alice", take)
        assert (result.decision, result.reason, result.llr) == ("reject", "replayed", None)
    assert verifier.client("alice").failures == 4


@on_sqlite
def test_a_recording_is_a_replay_only_once_it_has_been_accepted(verifier, location, takes):
    assert verifier.verify("alice", takes[3], risk=Risk(cost_fa=1e30), limit=1).reason != "replayed"
    attempt = verifier.attempt("alice", risk=unsure(location, takes[3]), limit=2)
    assert attempt.present(takes[3]).decision == "repeat"
    assert verifier.verify("alice", takes[3], takes[4]).presentations == 1
    assert attempt.present(takes[3]).reason == "replayed"


@on_sqlite
def test_a_repeated_presentation_is_remembered_once_its_attempt_is_accepted(
    verifier, location, takes, silence
):
    risk = unsure(location, takes[3])
    assert verifier.verify("alice", takes[3], risk=risk).decision == "repeat"
    assert verifier.verify("alice", takes[3], silence).accepted  # on the first, at the default risk
    assert verifier.verify("alice", takes[3]).reason == "replayed"


@on_sqlite
def test_fingerprints_travel_with_an_export_and_outlast_a_new_enrolment(verifier, takes, tmp_path):
    assert verifier.verify("alice", takes[3])
    verifier.export_client("alice", file := io.BytesIO())
    with Verifier.open(tmp_path / "other.db") as other:
        assert other.import_client(io.BytesIO(file.getvalue())) == "alice"
        other.enroll("alice", takes[1:3], replace=True)
        assert [other.verify("alice", takes[n]).reason for n in (0, 3, 4)] == [
            "replayed",
            "replayed",
            "match",
        ]


def test_the_fingerprints_inside_a_voiceprint_from_before_the_guard_count(tmp_path, takes):
    with Verifier.open(shutil.copy(OLD / "format-2/clients.db", tmp_path)) as verifier:
        assert verifier.verify("password", takes[0]).reason == "replayed"
        assert verifier.verify("password", OLD / "format-1/impostor.flac", limit=1).reason != "replayed"
        verifier.enroll("password", takes[3:], replace=True)
        assert verifier.verify("password", takes[1]).reason == "replayed"


def test_five_failures_lock_for_a_time_that_doubles_up_to_a_day(verifier, takes, impostor, wait):
    assert {verifier.verify("alice", impostor).reason for _ in range(5)} == {"voice-mismatch"}
    waits = []
    for _ in range(14):
        locked = verifier.verify("alice", takes[3])
        assert (locked.decision, locked.reason, locked.llr) == ("reject", "locked", None)
        waits.append(locked.retry_after)
        wait(locked.retry_after - 1)
        assert verifier.client("alice").retry_after == 1
        wait(1)
        assert verifier.verify("alice", impostor).reason == "voice-mismatch"
    assert waits == [30 * 2**n for n in range(12)] + [86_400] * 2
    verifier.unlock("alice")
    assert verifier.verify("alice", takes[3]).accepted


@on_sqlite
def test_an_acceptance_ends_the_run_of_failures(verifier, takes, impostor):
    for take in takes[3:]:
        for _ in range(4):
            verifier.verify("alice", impostor)
        assert verifier.verify("alice", take).accepted
    assert verifier.client("alice").failures == 0


def test_an_abandoned_attempt_counts_and_one_that_was_let_in_may_be_finished(verifier, takes, silence):
    attempts = [verifier.attempt("alice") for _ in range(6)]
    assert [each.present(silence).reason for each in attempts] == ["no-speech"] * 5 + ["locked"]
    assert attempts[4].present(takes[3]).accepted
    assert verifier.client("alice").retry_after is None


def test_verify_with_one_more_presentation_continues_the_attempt(verifier, location, takes, silence):
    assert verifier.verify("alice", silence).decision == "repeat"
    with Verifier.open(location) as other:
        assert other.verify("alice", silence, silence).presentations == 2
        assert other.client("alice").failures == 1
        assert other.verify("alice", silence, silence, takes[3]).accepted
    assert [(event.kind, event.presentations) for event in verifier.history("alice")[1:]] == [("attempt", 3)]


@on_sqlite
def test_callers_who_begin_with_the_same_silence_do_not_share_an_attempt(
    verifier, location, takes, impostor, silence
):
    assert verifier.verify("alice", silence, takes[3], risk=unsure(location, takes[3])).decision == "repeat"
    result = verifier.verify("alice", silence, impostor)
    assert (result.decision, result.presentations, verifier.client("alice").failures) == ("reject", 2, 2)


@on_sqlite
@pytest.mark.parametrize("guarded", [True, False])
def test_the_same_file_again_and_again_ends_the_attempt(verifier, location, takes, guarded):
    risk = unsure(location, takes[3])
    with Verifier.open(location, guarded=guarded) as opened:
        assert opened.verify("alice", *[takes[3]] * 3, risk=risk).decision == "reject"
    decisions = [verifier.verify("alice", takes[3], risk=risk).decision for _ in range(3)]
    assert decisions == ["repeat", "repeat", "reject"]


@pytest.mark.parametrize("guarded", [True, False])
@pytest.mark.parametrize("started", [True, False])
def test_an_attempt_ends_when_its_client_is_enrolled_anew_or_deleted(
    verifier, location, takes, silence, code_of, guarded, started
):
    with Verifier.open(location, guarded=guarded) as other:
        for change in (
            lambda: verifier.enroll("alice", takes[:3], replace=True),
            lambda: verifier.delete("alice"),
        ):
            attempt = other.attempt("alice")
            if started:
                attempt.present(silence)
            change()
            assert code_of(attempt.present, takes[3]) == "unknown-session"


@on_sqlite
def test_an_attempt_expires(verifier, takes, wait, code_of):
    attempt = verifier.attempt("alice")
    wait(300)
    assert code_of(attempt.present, takes[3]) == "session-expired"


def test_a_prompt_must_have_been_drawn_and_serves_one_attempt_in_time(
    verifier, location, amal, say, silence, wait, code_of, monkeypatch
):
    drawn = iter(["4 7 0 2 9", "8 3 6 1 5"])
    monkeypatch.setattr("picasso.guard.admission.draw_prompt", lambda _: next(drawn))
    verifier.import_client(amal)
    assert code_of(verifier.verify, "amal", say("47029", 5), prompt="47029") == "unknown-prompt"
    first, second = verifier.prompt("amal"), verifier.prompt("amal")
    wait(299)
    with Verifier.open(location) as other:
        assert other.verify("amal", silence, prompt=first).decision == "repeat"
    result = verifier.verify("amal", say(first, 5), prompt="four seven oh 2 9")
    assert (result.decision, result.presentations, len(result.digits)) == ("accept", 2, 5)
    assert code_of(verifier.verify, "amal", say(first, 6), prompt=first) == "unknown-prompt"
    wait(1)
    assert code_of(verifier.verify, "amal", say(second, 6), prompt=second) == "unknown-prompt"


@on_sqlite
def test_prompts_cannot_be_drawn_without_end(location, amal, wait, code_of):
    with Verifier.open(location, limits=Limits(open_per_name=3)) as verifier:
        verifier.import_client(amal)
        for _ in range(3):
            verifier.prompt("amal", digits=20)
        assert code_of(verifier.prompt, "amal") == "too-many-sessions"
        wait(300)
        verifier.prompt("amal")


def test_the_history_tells_who_did_what_until_it_is_old_or_deleted(location, takes, impostor, wait, code_of):
    with Verifier.open(location, limits=Limits(failures=1)) as verifier:
        verifier.enroll("alice", takes[:3], by="shop")
        wait(86_400)
        rejected = verifier.verify("alice", impostor, by="shop")
        verifier.verify("alice", takes[3])
        verifier.unlock("alice", by="desk")
        verifier.update("alice", takes[3:4])
        events = verifier.history("alice")
        assert [(event.kind, event.key, event.reason, event.retry_after) for event in events] == [
            ("enrolment", "shop", None, None),
            ("attempt", "shop", "voice-mismatch", None),
            ("lock", "shop", None, 30),
            ("attempt", None, "locked", 30),
            ("unlock", "desk", None, None),
            ("update", None, "supervised", None),
        ]
        assert (events[1].llr, events[1].speaker_llr) == (rejected.llr, rejected.speaker_llr)
        assert verifier.history("alice", limit=2) == events[-2:]
        wait(89 * 86_400)
        assert verifier.history("alice") == events[1:]
        verifier.delete("alice", by="shop")
        assert [(event.kind, event.key) for event in verifier.history("alice")] == [("deletion", "shop")]
        assert code_of(verifier.history, "bob") == code_of(verifier.unlock, "bob") == "unknown-client"


@on_sqlite
def test_an_unguarded_verifier_neither_reads_nor_writes_any_history(verifier, location, takes, impostor):
    for _ in range(5):
        verifier.verify("alice", impostor)
    before = Path(location).read_bytes()
    with Verifier.open(location, guarded=False) as unguarded:
        assert unguarded.verify("alice", takes[0]) and not unguarded.verify("alice", impostor)
    assert Path(location).read_bytes() == before


@pytest.mark.parametrize(("failures", "learned"), [(0, [0, 0, 1, 1]), (1, [0, 0, 0, 1])])
def test_a_model_learns_only_after_more_sure_acceptances_than_other_attempts(
    corpora, tmp_path, impostor, failures, learned
):
    paths = [corpora / f"words/audio/wrd05/wrd05-speaker-{number:02}.flac" for number in range(1, 8)]
    with Verifier.open(tmp_path / "clients.db") as verifier:
        verifier.enroll("bo", paths[:3])
        for _ in range(failures):
            verifier.verify("bo", impostor, adapt=True)
        verifier.unlock("bo")
        assert [verifier.verify("bo", path, adapt=True).adapted for path in paths[3:]] == learned
        assert verifier.client("bo").takes == 3 + sum(learned)


def test_trust_has_a_ceiling_and_a_floor():
    assert [GATE.trust_after(*each) for each in ((3, True), (3, False), (-5, True), (-5, False))] == [
        3,
        2,
        -4,
        -5,
    ]


@on_sqlite
def test_an_attempt_can_be_fed_a_stream(verifier, takes):
    stream = np.pad(takes[3].samples, 2 * RATE)
    attempt = verifier.attempt("alice")
    for start in range(0, len(stream), 160):
        if (result := attempt.feed(stream[start : start + 160])) is not None:
            break
    assert result.accepted and start < len(stream) - RATE


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf"), "5"])
def test_a_limit_is_a_number_above_0(value, code_of):
    assert code_of(Limits, failures=value) == "bad-setting"


@on_sqlite
def test_a_file_that_is_open_in_the_wrong_mode_is_a_clear_error(verifier, tmp_path, code_of):
    verifier.export_client("alice", tmp_path / "alice.client")
    with (tmp_path / "alice.client").open() as text:
        assert (
            code_of(verifier.import_client, text)
            == code_of(verifier.export_client, "alice", text)
            == "bad-file"
        )
    assert code_of(verifier.import_client, tmp_path / "missing") == "bad-file"
