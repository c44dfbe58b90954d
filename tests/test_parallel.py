"""Work in this process, in local processes, and on Dask processes that the tests start on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from itertools import count, islice
from operator import call, mul, truediv
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import picasso
from picasso import parallel
from picasso.batch.scoring import score_trials
from picasso.batch.system import System
from picasso.corpus import Corpus, Trial, Utterance
from picasso.errors import PicassoError
from picasso.parallel import Workers

HERE = {**os.environ, "PYTHONPATH": str(Path(picasso.__file__).parent.parent)}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def blas_threads(*_):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
    with subprocess.Popen(command, env=HERE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster(tmp_path):
    """Starts a scheduler and some workers: (address, the scheduler's process, the workers')."""
    distributed = pytest.importorskip("distributed", reason="needs the `cluster` extra")

    def start(workers):
        card = tmp_path / "scheduler.json"
        scheduler = running.enter_context(dask("scheduler", "--port", 0, "--scheduler-file", card))
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        options = "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path
        processes = [running.enter_context(dask("worker", address, *options)) for _ in range(workers)]
        with distributed.Client(address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == workers)
        return address, scheduler, processes

    with ExitStack() as running:
        yield start


@pytest.mark.parametrize("jobs", [1, 3])
def test_results_come_in_order_and_items_are_drawn_only_as_needed(jobs):
    items = count()
    assert list(islice(Workers(jobs).map(mul, 3, items), 50)) == list(range(0, 150, 3))
    assert next(items) < 70


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_tasks_error_reaches_the_caller(jobs):
    with pytest.raises(ZeroDivisionError):
        list(Workers(jobs).map(truediv, 1, [1, 0, 2]))


@pytest.mark.parametrize("jobs", [1, 2])
def test_tasks_get_one_blas_thread_and_the_caller_keeps_its_own(jobs):
    np.ones(1) @ np.ones(1)
    with threadpool_limits(2):
        before = blas_threads()
        for inside in Workers(jobs).map(blas_threads, None, range(3)):
            assert inside <= {1}
            assert blas_threads() == before


def test_a_dead_worker_process_is_one_clear_error():
    with pytest.raises(PicassoError, match="worker process died"):
        list(Workers(2).map(die, None, range(4)))


def test_worker_processes_end_when_their_parent_is_killed():
    code = """
import operator, os, signal
from picasso.parallel import Workers
for _ in Workers(2).map(operator.mul, 1, range(99)):
    os.kill(os.getpid(), signal.SIGKILL)
"""
    # The workers inherit the pipes, so this returns only once all have gone.
    done = subprocess.run([sys.executable, "-c", code], env=HERE, capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGKILL


def test_spawned_workers_give_the_same_scores_as_on_macos_and_windows(shipped, demo, monkeypatch):
    monkeypatch.setattr(parallel, "START_METHOD", "spawn")
    names = ["client-1", "client-2", "impostor-1"]
    corpus = Corpus("demo", [Utterance(name, demo(name)) for name in names])
    job = System(shipped), corpus, None, [Trial(one, other) for one in names for other in names]
    assert score_trials(*job, workers=Workers(2)) == score_trials(*job, workers=Workers())


def test_a_cluster_gives_the_same_scores_and_outlives_a_worker(cluster, shipped, demo):
    address, scheduler, processes = cluster(2)
    workers = Workers(scheduler=address)
    names = [f"client-{number}" for number in range(1, 6)] + ["impostor-1", "impostor-2"]
    corpus = Corpus("demo", [Utterance(name, demo(name)) for name in names])
    job = System(shipped), corpus, None, [Trial(one, other) for one in names for other in names]
    assert score_trials(*job, workers=workers) == score_trials(*job, workers=Workers())

    # Each task is a shell that waits a little and prints the worker that runs it.
    results = workers.map(call, subprocess.getoutput, [f"sleep 0.1; echo {n} $PPID" for n in range(30)])
    early = [line.split() for line in islice(results, 5)]
    (victim,) = (process for process in processes if process.pid == int(early[-1][1]))
    victim.kill()
    lines = early + [line.split() for line in results]
    assert [int(number) for number, _ in lines] == list(range(30))
    assert int(lines[-1][1]) in {process.pid for process in processes} - {victim.pid}

    results = workers.map(call, time.sleep, [0.1] * 200)
    next(results)
    scheduler.kill()
    with pytest.raises(PicassoError, match="connection was lost"):
        list(results)


def test_a_scheduler_with_no_worker_is_an_error_and_no_hang(cluster, monkeypatch):
    monkeypatch.setattr(parallel, "WORKER_SECONDS", 0.3)
    with pytest.raises(PicassoError, match="has no workers"):
        list(Workers(scheduler=cluster(0)[0]).map(mul, 1, [1]))


@pytest.mark.parametrize("form", ["127.0.0.1:{}", "http://127.0.0.1:{}", "tcp://127.0.0.1:{}x"])
@pytest.mark.parametrize("listens", [False, True])
def test_a_wrong_address_is_one_clear_line(command, demo, tmp_path, monkeypatch, caplog, form, listens):
    pytest.importorskip("distributed", reason="needs the `cluster` extra")
    monkeypatch.setattr(parallel, "SCHEDULER_SECONDS", 0.3)
    (tmp_path / "utterances.tsv").write_text(f"utterance\tpath\na\t{demo('client-1')}\n")
    (tmp_path / "trials.tsv").write_text("model\tutterance\na\ta\n")
    files = tmp_path / "utterances.tsv", "--trials", tmp_path / "trials.tsv", "--out", tmp_path / "out.tsv"
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listens:
            own.listen()
        address = form.format(own.getsockname()[1])
        status, _, errors = command("score", *files, "--scheduler", address)
    said = [line for line in errors.splitlines() if not line.startswith("enrolling")]
    assert (status, len(said), caplog.text) == (2, 1, "")
    assert f"{address}: no Dask scheduler answers" in errors and "--scheduler" in errors
