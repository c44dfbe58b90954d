"""The cache of compiled kernels, as new processes see it."""

import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import picasso
from picasso.numerics import ahead

CALLER = """
from part import factor
from picasso.numerics.kernel import kernel

@kernel
def scaled(x):
    return factor() * x

print(scaled(2), len(scaled.stats.cache_hits))
"""
PART = "from picasso.numerics.kernel import inlined\n@inlined\ndef factor():\n    return {}\n"
# File modes do not bind root, so the refusal comes from an audit hook.
READ_ONLY = """
import os, sys
def refuse(event, args):
    if event == "os.mkdir" or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
        raise PermissionError(13, "read-only")
sys.addaudithook(refuse)
"""
WORK = """
import sys, numpy as np
from picasso.features.pitch import PitchTracker
from picasso.hmm import train
for method in ("viterbi", "baum-welch"):
    train([np.arange(20.0)[:, None]], states=2, method=method)
PitchTracker()(np.ones(800, np.float32), np.arange(0, 800, 80))
print("scipy.linalg" in sys.modules)
"""
WITHOUT_JIT = """
import numba, numpy as np
from picasso.numerics.kernel import kernel
from picasso.numerics.simd import load, total

@kernel
def summed(x):
    return total(load(np.full(16, x, np.float32), (0,)))

print(summed(3.0), numba.njit(summed.py_func) is summed.py_func)
"""


def run(code, folder):
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    environment["PYTHONPATH"] = str(Path(picasso.__file__).parent.parent)
    command = [sys.executable, "-B", "-c", code]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_the_cache_is_optional_is_read_when_read_only_and_follows_called_code(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "part.py").write_text(PART.format(3))
    assert run(READ_ONLY + "import caller", tmp_path) == ["6", "0"]
    assert not (tmp_path / "__pycache__").exists()
    assert run("import caller", tmp_path) == ["6", "0"]
    assert run(READ_ONLY + "import caller", tmp_path) == ["6", "1"]
    (tmp_path / "part.py").write_text(PART.format(5))
    assert run("import caller", tmp_path) == ["10", "0"]


def test_kernels_compile_even_where_a_program_turns_numba_off(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    (tmp_path / "vectors.py").write_text(WITHOUT_JIT)
    assert run("import vectors", tmp_path) == run("import vectors", tmp_path) == ["48.0", "True"]


def test_cached_kernels_load_without_scipys_linear_algebra(tmp_path):
    run(WORK, tmp_path)
    assert run(WORK, tmp_path) == ["False"]


def test_a_command_says_once_that_it_is_compiling(tmp_path):
    (tmp_path / "part.py").write_text(PART.format(3))
    (tmp_path / "caller.py").write_text(f"from picasso.progress import shown\nshown.set(True)\n{CALLER}")
    call = [sys.executable, "caller.py"]
    runs = [subprocess.run(call, cwd=tmp_path, capture_output=True, text=True, check=True) for _ in range(2)]
    assert [run.stderr.count("compiling") for run in runs] == [1, 0]


def test_the_kernels_that_are_compiled_ahead_are_those_of_an_enrolment(tmp_path, demo):
    """If this fails, run list_kernels.py."""
    with picasso.Verifier.open(tmp_path / "clients.db") as verifier:
        verifier.enroll("alice", [demo(f"client-{number}") for number in (1, 2, 3)])
    kernels = [getattr(import_module(module), name) for module, name, _ in json.loads(ahead.LIST.read_text())]
    before = [list(each.signatures) for each in kernels]
    ahead.compile_backwards()
    assert len(kernels) > 15 and [each.signatures for each in kernels] == before
