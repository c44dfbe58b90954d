"""Parallel attempts, killed workers and a crash of the database gain nobody a try."""

import multiprocessing
import os
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from picasso.engine.judge import Judge
from picasso.errors import StoreError
from picasso.guard import attempt as attempts

FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def in_two_workers(call, each):
    """The reasons that `each` threads in each of two processes get, all starting at once."""
    reasons, start = FORK.SimpleQueue(), FORK.Barrier(2 * each)

    def once(_):
        start.wait(60)
        reasons.put(call().reason)

    def work():
        with ThreadPoolExecutor(each) as pool:
            list(pool.map(once, range(each)))

    workers = [FORK.Process(target=work, daemon=True) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(120)
    assert [worker.exitcode for worker in workers] == [0, 0]
    return Counter(reasons.get() for _ in range(2 * each))


def test_fifty_parallel_attempts_get_five_tries(verifier, impostor, wait):
    verifier.trace("alice", impostor)  # lays the client out once, for both workers
    assert in_two_workers(lambda: verifier.verify("alice", impostor), 25) == {
        "voice-mismatch": 5,
        "locked": 45,
    }
    assert Counter(event.kind for event in verifier.history("alice")) == {
        "enrolment": 1,
        "evidence": 1,
        "attempt": 50,
        "lock": 1,
    }


def test_one_recording_in_parallel_attempts_is_accepted_once(verifier, takes):
    assert in_two_workers(lambda: verifier.verify("alice", takes[3]), 2) == {"match": 1, "replayed": 3}


def test_parallel_presentations_get_no_more_turns_than_their_attempt_has(verifier, silence):
    def present(_):
        try:
            return verifier.sessions.present(ticket.id, silence).decision
        except ValueError as error:
            return error.code

    ticket = verifier.sessions.start_attempt("alice")
    with ThreadPoolExecutor(8) as pool:
        assert Counter(pool.map(present, range(8))) == {"repeat": 2, "reject": 1, "session-over": 5}
    assert verifier.client("alice").failures == 1


def test_parallel_takes_of_one_enrolment_all_count(verifier, takes):
    ticket = verifier.sessions.start_enrolment("bob")
    with ThreadPoolExecutor(3) as pool:
        steps = list(pool.map(lambda take: verifier.sessions.add_take(ticket.id, take), takes[:3]))
    assert (sorted(step.takes_needed for step in steps), verifier.client("bob").takes) == ([0, 1, 2], 3)


def test_a_client_who_is_enrolled_anew_while_being_scored_is_not_accepted(
    verifier, takes, code_of, monkeypatch
):
    hear = Judge.hear

    def hear_and_enrol(*given):
        monkeypatch.setattr(Judge, "hear", hear)
        verifier.enroll("alice", takes[:3], replace=True)
        return hear(*given)

    monkeypatch.setattr(Judge, "hear", hear_and_enrol)
    assert code_of(verifier.verify, "alice", takes[3]) == "unknown-session"


def test_a_worker_that_is_killed_before_its_commit_accepts_no_one_and_loses_nothing(verifier, takes, silence):
    ticket, save = verifier.sessions.start_attempt("alice"), attempts.save
    before = verifier.sessions.present(ticket.id, silence)

    def die_inside_the_write():
        attempts.save = lambda *given: (save(*given), os.kill(os.getpid(), signal.SIGKILL))
        verifier.sessions.present(ticket.id, takes[3])

    worker = FORK.Process(target=die_inside_the_write)
    worker.start()
    worker.join(60)
    assert worker.exitcode == -signal.SIGKILL
    assert (verifier.sessions.attempt(ticket.id).result, verifier.client("alice").failures) == (before, 1)
    assert verifier.sessions.present(ticket.id, takes[3]).accepted


@pytest.mark.parametrize("location", ["postgresql"], indirect=True)
def test_a_crash_of_postgresql_accepts_no_one_and_loses_nothing(
    verifier, postgres, takes, silence, monkeypatch
):
    attempt, enrolment = verifier.sessions.start_attempt("alice"), verifier.sessions.start_enrolment("bob")
    verifier.sessions.present(attempt.id, silence)
    verifier.sessions.add_take(enrolment.id, takes[0])
    history, save = verifier.history("alice"), attempts.save
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(attempts, "save", lambda *given: (save(*given), postgres.crash()))
        verifier.sessions.present(attempt.id, takes[3])
    with pytest.raises(StoreError):
        verifier.verify("alice", takes[3])
    postgres.start()
    assert (verifier.history("alice"), verifier.client("alice").failures) == (history, 1)
    assert verifier.sessions.add_take(enrolment.id, takes[1]).takes_needed == 1
    assert verifier.sessions.present(attempt.id, takes[3]).presentations == 2
