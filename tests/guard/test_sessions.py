"""Attempts and enrolments that any process continues by their id, and the keys and tokens that reach them."""

from pathlib import Path

import numpy as np
import pytest

from picasso import Risk, Verifier
from picasso.audio import RATE
from picasso.engine.enrolling import _prompts
from picasso.verifier import Limits, for_caller
from picasso.world import Take

on_sqlite = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


@pytest.fixture
def other(location):
    """Sessions that share only the store with `verifier`, as those of another worker do."""
    with Verifier.open(location) as opened:
        yield opened.sessions


def test_another_worker_continues_an_attempt_and_reads_its_result(verifier, other, takes, silence, code_of):
    ticket = verifier.sessions.start_attempt("alice", by="shop")
    assert (other.attempt(ticket.id).result, other.locate(ticket.token.upper())) == (
        None,
        ("attempt", ticket.id),
    )
    first = other.present(ticket.id, silence, token=ticket.token)
    assert for_caller(first) == {"decision": "repeat", "reason": "no-speech"}
    assert (verifier.sessions.attempt(ticket.id).result, other.count_open()) == (first, 1)
    last = verifier.sessions.present(ticket.id, takes[3])
    assert (last.accepted, last.presentations, other.count_open()) == (True, 2, 0)
    assert (other.attempt(ticket.id).result, other.attempt(ticket.id).finished) == (last, True)
    assert code_of(other.present, ticket.id, takes[4], token=ticket.token) == "session-over"
    assert verifier.history("alice")[-1].key == "shop"


@on_sqlite
def test_a_token_reaches_only_its_own_session_and_only_in_time(verifier, takes, wait, code_of):
    sessions = verifier.sessions
    own, foreign, enrolment = *map(sessions.start_attempt, ["alice"] * 2), sessions.start_enrolment("bob")
    for id, token in (
        (own.id, foreign.token),
        (own.id, own.id),
        (own.id, ""),
        ("é\udce9", "\0"),
        (enrolment.id, enrolment.token),
    ):
        assert code_of(sessions.present, id, takes[3], token=token) == "bad-token"
    assert code_of(sessions.add_take, own.id, takes[3], token=own.token) == "bad-token"
    assert code_of(sessions.present, enrolment.id, takes[3]) == "unknown-session"
    wait(300)
    assert code_of(sessions.present, own.id, takes[3], token=own.token) == "bad-token"
    assert code_of(sessions.present, own.id, takes[3]) == "session-expired"
    assert sessions.attempt(own.id).finished
    wait(900)
    assert (
        code_of(sessions.attempt, own.id)
        == code_of(sessions.add_take, enrolment.id, takes[0])
        == "unknown-session"
    )
    wait(2400)
    sessions.sweep()
    with verifier.store.transaction() as tables:
        assert tables.db.execute("SELECT count(*) FROM sessions").fetchone() == (0,)


def test_a_caller_cannot_tell_a_name_that_does_not_exist(verifier, takes, impostor, silence):
    def seen(name, *presentations):
        ticket = verifier.sessions.start_attempt(name)
        results = [verifier.sessions.present(ticket.id, each, token=ticket.token) for each in presentations]
        return ticket.prompt, [for_caller(result) for result in results], results[-1].reason

    for _ in range(5):
        real, unknown = seen("alice", silence, impostor), seen("nobody", silence, impostor)
        assert (real[:2], real[2], unknown[2]) == (unknown[:2], "voice-mismatch", "unknown-client")
    assert seen("alice", silence, impostor) == seen("nobody", silence, impostor) == (*real[:2], "locked")


@on_sqlite
def test_a_name_that_does_not_exist_is_never_accepted_and_touches_no_client(verifier, takes, amal, code_of):
    ticket = verifier.sessions.start_attempt("aaron", risk=Risk(cost_fa=1e-30), limit=1)
    assert verifier.sessions.present(ticket.id, takes[3]).reason == "unknown-client"
    assert [event.kind for event in verifier.history("alice")] == ["enrolment"]
    late = verifier.sessions.start_attempt("bob")
    verifier.enroll("bob", takes[:3])
    assert code_of(verifier.sessions.present, late.id, takes[3]) == "unknown-session"
    for name in ("alice", "bob"):
        verifier.delete(name)
    assert verifier.sessions.present(verifier.sessions.start_attempt("x").id, takes[3]).decision == "reject"
    verifier.import_client(amal)
    ticket = verifier.sessions.start_attempt("x", limit=1)
    assert len(ticket.prompt.split()) == 5
    assert verifier.sessions.present(ticket.id, takes[3]).reason == "unknown-client"


def test_open_sessions_are_limited_for_a_name_and_for_the_store(location, code_of):
    with Verifier.open(location, limits=Limits(open_per_name=2, open_sessions=3)) as verifier:
        start = verifier.sessions.start_attempt
        start("alice"), verifier.sessions.start_enrolment("alice")
        assert code_of(start, "alice") == "too-many-sessions"
        start("bob")
        assert (
            code_of(start, "carol")
            == code_of(verifier.sessions.start_enrolment, "dan")
            == "too-many-sessions"
        )


def test_an_enrolment_take_by_take_names_each_fault_and_gives_the_same_client(
    verifier, other, takes, demo, silence, code_of
):
    assert code_of(verifier.sessions.start_enrolment, "alice") == "client-exists"
    ticket = verifier.sessions.start_enrolment("bob", by="shop")
    quieter, wrong = (0.3 * takes[0].samples, RATE), demo("client-wrong-phrase")
    given = [silence, takes[0], quieter, wrong, takes[1], wrong, takes[2]]
    workers = [verifier.sessions, other] * 4
    steps = [
        worker.add_take(ticket.id, take, token=ticket.token)
        for worker, take in zip(workers, given, strict=False)
    ]
    assert [ticket.takes_needed] + [step.takes_needed for step in steps] == [3, 3, 2, 2, 2, 1, 1, 0]
    assert [step.reason for step in steps] == [
        "no-speech",
        None,
        "copy",
        "other-phrase",
        None,
        "other-phrase",
        None,
    ]
    assert (steps[-1].state, steps[-1].strength, other.enrolment(ticket.id)) == ("done", "fair", steps[-1])
    assert code_of(other.add_take, ticket.id, takes[3]) == "session-over"
    assert verifier.verify("bob", takes[3]) == verifier.verify("alice", takes[3])
    assert (verifier.verify("bob", takes[1]).reason, verifier.history("bob")[0].key) == ("replayed", "shop")
    with verifier.store.transaction() as tables:
        assert len(tables.sessions.get(ticket.id, 0).content) < 1200


@on_sqlite
def test_an_enrolment_recovers_from_an_odd_first_take(other, takes, demo):
    ticket = other.start_enrolment("bob")
    steps = [other.add_take(ticket.id, take) for take in (demo("client-wrong-phrase"), *takes[:3])]
    assert [(step.takes_needed, bool(step.reason)) for step in steps] == [(2, 0), (2, 1), (1, 0), (0, 0)]


@on_sqlite
def test_an_open_enrolment_leaves_no_audio_features_or_secrets_on_disk(other, location, shipped, takes):
    name = "bob-of-the-second-floor"  # three letters would turn up among sealed bytes by chance
    ticket = other.start_enrolment(name)
    other.add_take(ticket.id, takes[0])
    disk, frames = Path(location).read_bytes(), Take.of(shipped.extractor, takes[0]).frames
    loudest = int(np.abs(takes[0].samples).argmax())
    kept = takes[0].samples[loudest : loudest + 4], frames.cepstra[30, :4], frames.spectrum[30, :4]
    parts = *map(np.ndarray.tobytes, kept), *map(str.encode, (name, ticket.id, ticket.token))
    assert [part for part in parts if part in disk] == []


@on_sqlite
def test_a_prompted_enrolment_asks_again_for_a_string_that_was_said_wrongly(
    other, location, say, monkeypatch
):
    strings = ["01234", "56789", "97531", "86420", "40826", "73915"]
    monkeypatch.setattr("picasso.engine.enrolling._prompts", lambda: list(map(tuple, strings)))
    step = ticket = other.start_enrolment("amal", mode="prompted")
    for number, said in enumerate([*strings[:2], "97231", *strings[3:]]):
        assert (step.prompt, step.takes_needed) == (" ".join(strings[number]), 6 - number)
        step = other.add_take(ticket.id, say(said, 1 + number // 2))
    assert (step.state, step.reason, step.prompt) == ("more", "other-text", "9 7 5 3 1")
    assert other.add_take(ticket.id, say(step.prompt, 4)).state == "done"
    with Verifier.open(location, guarded=False) as verifier:
        answers = [say("47029", 5), say("47059", 5), say("47029", 5, "ara05")]
        assert [verifier.verify("amal", each, prompt="47029").accepted for each in answers] == [1, 0, 0]


def test_the_prompts_of_an_enrolment_ask_for_each_digit_three_times():
    assert sorted(digit for prompt in _prompts() for digit in prompt) == sorted("0123456789" * 3)
    assert _prompts() != _prompts()


def test_a_key_is_found_by_its_secret_until_it_is_revoked(location, code_of):
    with Verifier.open(location) as verifier:
        keys = verifier.keys
        shop, desk = keys.create("shop", "app"), keys.create("help", "desk")
        assert (keys.find(shop).role, keys.find(desk).label, keys.find(shop[:-1])) == ("app", "help", None)
        assert code_of(keys.create, "shop", "desk") == "key-exists"
        assert code_of(keys.create, "x", "root") == code_of(keys.create, "a\nb", "app") == "bad-setting"
        keys.revoke("shop")
        assert (keys.find(shop), [key.label for key in keys.list()]) == (None, ["help"])
        assert code_of(keys.revoke, "shop") == "unknown-key"
