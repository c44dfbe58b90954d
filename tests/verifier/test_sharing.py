"""One `Verifier` in many threads, across a fork, and where nothing but the store can be written."""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import picasso
from picasso import Verifier
from picasso.networks.graph import Graph
from picasso.numerics.kernel import kernel
from picasso.shipped import MODELS
from picasso.world.transcribers import GaussianTranscriber

FORK = multiprocessing.get_context("fork")
TAKES = ["client-4", "client-5", "impostor-1", "client-wrong-phrase"]
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(scope="module")
def store(tmp_path_factory, demo):
    path = tmp_path_factory.mktemp("store") / "clients.db"
    with Verifier.open(path, guarded=False) as verifier:
        verifier.enroll("alice", [demo(f"client-{number}") for number in (1, 2, 3)])
        verifier.enroll("bob", [demo(f"impostor-{number}") for number in (2, 3)])
    return path


@pytest.fixture(scope="module")
def expected(store, demo):
    with Verifier.open(store, guarded=False) as verifier:
        return {
            (name, take): verifier.verify(name, demo(take)) for name in ("alice", "bob") for take in TAKES
        }


def in_a_child(work):
    """What `work()` returns in a forked process."""
    receiver, sender = FORK.Pipe(duplex=False)
    child = FORK.Process(target=lambda: sender.send(work()))
    child.start()
    sender.close()
    try:
        assert receiver.poll(60), "the child hangs"
        return receiver.recv()
    finally:
        child.kill()
        child.join()


def test_threads_that_share_a_new_verifier_get_what_one_thread_gets(store, demo, expected):
    trials = [*expected] * 5
    with Verifier.open(store, guarded=False) as verifier, ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda trial: verifier.verify(trial[0], demo(trial[1])), trials)
        assert list(results) == [expected[trial] for trial in trials]


def test_blas_threads_change_nothing_and_are_left_alone(store, demo, expected):
    for threads in (1, 3):
        with threadpool_limits(threads), Verifier.open(store, guarded=False) as verifier:
            before = threadpool_info()
            assert verifier.verify("alice", demo("client-4")) == expected["alice", "client-4"]
            assert threadpool_info() == before


def test_a_child_verifies_though_forked_in_the_middle_of_another_threads_verify(
    store, demo, expected, monkeypatch
):
    parent, inside, forked = os.getpid(), threading.Event(), threading.Event()

    def held(method):
        def slowly(*arguments):
            if os.getpid() == parent:
                inside.set()
                forked.wait(90)
            return method(*arguments)

        return slowly

    # Either runs inside a take's cached properties, whichever the model has.
    monkeypatch.setattr(Graph, "__call__", held(Graph.__call__))
    monkeypatch.setattr(GaussianTranscriber, "scores", held(GaussianTranscriber.scores))
    with Verifier.open(store, guarded=False) as verifier, ThreadPoolExecutor(1) as pool:
        busy = pool.submit(verifier.verify, "bob", demo("client-5"))
        try:
            assert inside.wait(60)
            result = in_a_child(lambda: verifier.verify("alice", demo("client-4")))
        finally:
            forked.set()
    assert (result, busy.result()) == (expected["alice", "client-4"], expected["bob", "client-5"])


def test_a_fork_waits_for_a_kernel_that_another_thread_is_loading(monkeypatch):
    first, second = kernel(lambda x: x + 1), kernel(lambda x: x * 2)
    inside = threading.Event()
    monkeypatch.setattr(
        first._cache, "load_overload", lambda *_: inside.set() or threading.Event().wait(0.3) or None
    )
    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(first, 1)
        assert inside.wait(60)
        assert (in_a_child(lambda: second(3)), busy.result()) == (6, 2)


# File modes do not bind root, so the refusal comes from an audit hook. SQLite does not pass through it.
READ_ONLY = """
import os, sys
def refuse(event, args):
    if event == "os.mkdir" or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
        raise PermissionError(13, "read-only")
sys.addaudithook(refuse)
import json, picasso
with picasso.Verifier.open(sys.argv[1], guarded=False) as verifier:
    result = verifier.verify("alice", sys.argv[2])
heavy = {"scipy.linalg", "sklearn", "matplotlib", "pydantic"} & sys.modules.keys()
print(json.dumps([picasso.__file__, result.llr, sorted(heavy)]))
"""


def test_a_clone_that_hides_the_installed_package_finds_its_own_model(tmp_path):
    shutil.copytree(
        Path(picasso.__file__).parent, tmp_path / "picasso", ignore=shutil.ignore_patterns("models")
    )
    shutil.copytree(MODELS, tmp_path / "models")
    (tmp_path / "models" / "default.world").write_bytes(b"the clone's")
    command = [sys.executable, "-c", "from picasso.formats.files import load_world; load_world()"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert f"FormatError: {tmp_path / 'models' / 'default.world'}" in done.stderr


def test_a_read_only_install_with_no_home_verifies(store, demo, expected, tmp_path):
    if "NUMBA_CACHE_DIR" in os.environ:
        pytest.skip("the kernels are not cached beside their source")
    install = shutil.copytree(Path(picasso.__file__).parent, tmp_path / "picasso")
    shutil.copytree(MODELS, install / "models", dirs_exist_ok=True)
    command = [sys.executable, "-B", "-c", READ_ONLY, store, demo("client-4")]
    done = subprocess.run(command, cwd=tmp_path, env={"HOME": str(tmp_path / "none")}, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    source, llr, heavy = json.loads(done.stdout)
    assert (Path(source).parent, llr) == (install, pytest.approx(expected["alice", "client-4"].llr))
    assert heavy == []
