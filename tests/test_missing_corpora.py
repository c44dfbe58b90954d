"""In a clone with no speech, every recipe and benchmark names the command that gets it."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SCRIPTS = [
    "recipes/default-model/measure.py",
    "recipes/incremental/run.py",
    "recipes/prompted/run.py digits-ar",
    "recipes/reliability/network.py --held-out none",
    "recipes/reliability/repair.py --held-out none",
    "benchmarks/codecs_eer.py",
    "benchmarks/forms.py",
]


@pytest.fixture(autouse=True)
def no_speech(monkeypatch, tmp_path):
    monkeypatch.setattr("picasso.corpus.public.finding.corpus_places", lambda _: [tmp_path])
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["telephone", "tiny", "passwords", "normalisation"])
def test_a_recipe_names_one_command_for_all_that_it_lacks(command, name):
    status, _, errors = command("run", ROOT / "recipes" / name)
    lacks = {"telephone": "telephone", "tiny": "words", "normalisation": "telephone words digits-ar"}
    assert status == 2
    assert f"`picasso corpus get {lacks.get(name, 'telephone words commands digits-ar digits-en')}`" in errors


@pytest.mark.parametrize("call", SCRIPTS)
def test_a_python_script_exits_with_the_command(call, monkeypatch, capsys):
    script, *arguments = call.split()
    monkeypatch.setattr("sys.argv", [script, *arguments])
    monkeypatch.setattr("sys.path", [str((ROOT / script).parent), str(ROOT), *sys.path])
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(str(ROOT / script), run_name="__main__")
    assert stopped.value.code == 2 and "`picasso corpus get " in capsys.readouterr().err


@pytest.mark.parametrize("script", ["default-model/run.sh teacher.onnx", "prompted/train-arabic.sh"])
def test_a_shell_script_stops_when_the_corpus_is_not_found(script, tmp_path):
    """The stand-in for `picasso` fails as `corpus path` does, and records each call."""
    shutil.copytree(ROOT / "recipes", tmp_path / "recipes")
    (tmp_path / "picasso").write_text('#!/bin/sh\necho "$1 $2"  >> calls\nexit 2\n')
    (tmp_path / "picasso").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.run(["bash", *f"recipes/{script}".split()], env=environment).returncode == 2
    assert (tmp_path / "calls").read_text() == "corpus path\n"
