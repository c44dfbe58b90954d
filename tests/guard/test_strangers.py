"""What anyone who can have attempts started may do and learn: shut nobody out, and nothing of the name."""

from collections import Counter

import numpy as np
import pytest

from picasso import Verifier
from picasso.audio import RATE, load
from picasso.verifier import Limits, for_caller

on_sqlite = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


@on_sqlite
def test_unanswered_attempts_shut_nobody_out_and_show_in_the_history(verifier, takes):
    early = verifier.sessions.start_attempt("alice")
    for _ in range(101):
        verifier.sessions.start_attempt("alice", line="trunk 1")
    late = verifier.sessions.start_attempt("alice")
    assert verifier.sessions.present(early.id, takes[3]) and verifier.sessions.present(late.id, takes[4])
    assert [(each.kind, each.line) for each in verifier.history("alice")[1:-2]] == [("unanswered", "trunk 1")]


@on_sqlite
def test_ten_thousand_open_attempts_shut_nobody_out(verifier, takes):
    with verifier.store.transaction("write") as tables:
        rows = [(str(number),) * 2 for number in range(10_000)]
        tables.db.executemany("INSERT INTO sessions VALUES (?, ?, 'attempt', 9e9, 9e9, x'00')", rows)
    assert verifier.sessions.present(verifier.sessions.start_attempt("alice").id, takes[3])


@pytest.mark.parametrize("name", ["amal", "nobody"])
def test_a_caller_who_does_not_answer_sees_three_prompts(tmp_path, amal, silence, wait, name):
    with Verifier.open(tmp_path / "clients.db") as verifier:

        def prompts():
            return {verifier.sessions.start_attempt(name).prompt for _ in range(8)}

        verifier.import_client(amal)
        first = prompts()
        assert len(first) <= 3 and prompts() <= first
        verifier.sessions.present(verifier.sessions.start_attempt(name).id, silence)  # a failure
        assert (second := prompts()) - first
        wait(3600)
        assert prompts() - second


def test_an_attempt_with_a_prompt_that_was_just_answered_is_never_accepted(tmp_path, amal, say, monkeypatch):
    monkeypatch.setattr("picasso.guard.admission.draw_prompt", lambda _: "4 7 3 2 9")
    with Verifier.open(tmp_path / "clients.db") as verifier:
        verifier.import_client(amal)
        waiting, honest = (verifier.sessions.start_attempt("amal") for _ in range(2))
        assert verifier.sessions.present(honest.id, say("47329", 5))
        assert verifier.sessions.present(waiting.id, say("47329", 7)).reason == "replayed"
        assert verifier.sessions.present(verifier.sessions.start_attempt("amal").id, say("47329", 7))


def test_the_mode_that_an_unknown_name_shows_does_not_follow_the_order_of_names(tmp_path, amal, takes):
    with Verifier.open(tmp_path / "clients.db") as verifier:
        verifier.import_client(amal)
        verifier.enroll("zoe", takes[:3])

        def prompted(start):
            return [bool(verifier.sessions.start_attempt(f"{start}{n}").prompt) for n in range(25)]

        before, after = prompted("a"), prompted("b")
        assert abs(sum(before) - sum(after)) < 20 and prompted("a") == before


def test_real_locked_and_unknown_names_answer_a_stranger_alike(corpora, tmp_path):
    def word(speaker, text, number=5):
        return load(corpora / f"words/audio/{speaker}/{speaker}-{text}-{number:02}.flac").samples

    def answers(name, samples):
        ticket, seen = sessions.start_attempt(name), []
        while not seen or seen[-1][0] == "repeat":
            longer = np.pad(samples, (0, 80 * len(seen)))
            seen.append(tuple(for_caller(sessions.present(ticket.id, (longer, RATE))).values()))
        return tuple(seen)

    noise = np.random.default_rng(0).normal(size=10 * RATE)
    kinds = {
        "the password": lambda right, other: right,
        "another word": lambda right, other: other,
        "another word, then the password": lambda right, other: np.concatenate([other, right]),
        "a list of guesses": lambda right, other: np.concatenate([other] * 6 + [right]),
        "noisy": lambda right, other: right + 0.5 * right.std() * noise[: len(right)],
        "cut short": lambda right, other: right[: np.abs(right).argmax() + 400],
        "backwards": lambda right, other: right[::-1],
        "silence": lambda right, other: 0 * right,
    }
    with Verifier.open(tmp_path / "clients.db", limits=Limits(failures=1, lock_seconds=9000)) as strict:
        for name in ("real", "locked"):
            strict.enroll(name, [(word("wrd16", "signal", number), RATE) for number in (1, 2, 3)])
        strict.verify("locked", (noise[:RATE], RATE))
    with Verifier.open(tmp_path / "clients.db", limits=Limits(failures=10**6)) as verifier:
        sessions, seen = verifier.sessions, {name: Counter() for name in ("real", "locked", "unknown")}
        for stranger in ("wrd01", "wrd02", "wrd03", "wrd04", "wrd05"):
            for kind, make in kinds.items():
                samples = make(word(stranger, "signal"), word(stranger, "project"))
                for name, counts in seen.items():
                    counts[kind, answers(name, samples)] += 1
        assert verifier.history("locked")[-1].reason == "locked"
    assert seen["real"] == seen["locked"] == seen["unknown"]
    assert len({answer for _, answer in seen["real"]}) >= 3


def test_a_locked_name_gets_prompts_as_any_other_does_and_none_of_them_serves(tmp_path, amal, silence, wait):
    with Verifier.open(tmp_path / "clients.db", limits=Limits(failures=1)) as verifier:
        sessions, shown = verifier.sessions, []
        verifier.import_client(amal)
        for _ in range(3):
            shown += [sessions.start_attempt("amal") for _ in range(3)]
            sessions.present(shown[-1].id, silence)
        assert len({ticket.prompt for ticket in shown}) > 7
        last = [sessions.start_attempt("amal") for _ in range(3)][-1]
        wait(30)
        answers = [sessions.present(last.id, silence).reason for _ in range(3)]
        assert answers == ["no-speech", "no-speech", "locked"]
        assert {sessions.start_attempt("amal").prompt for _ in range(3)} != {last.prompt}
