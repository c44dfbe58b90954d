import os
import random
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _seeded_prompts(monkeypatch):
    """Real speech passes with most prompts, and a test must not depend on which were drawn."""
    seeded = random.Random(0)
    monkeypatch.setattr("secrets.choice", seeded.choice)
    monkeypatch.setattr("secrets.SystemRandom", lambda: seeded)


def lacking(reason):
    """A test skips without the files that it needs, except in CI."""
    pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


@pytest.fixture(scope="session")
def corpora():
    """The first of the usual places that holds all the real speech that tests use."""
    from picasso.corpus.public.finding import corpus_places

    names = ["telephone", "words", "commands", "digits-ar", "digits-en", "an4", "librispeech", "noise"]
    for folder in corpus_places():
        if all((folder / name).is_dir() for name in names):
            return folder
    return lacking(f"no real speech; run `picasso corpus get {' '.join(names)}`")


@pytest.fixture(scope="session")
def shared():
    """The path of a file in ../shared that is no corpus, such as `peers/xvector.onnx`."""

    def find(name):
        path = ROOT.parent / "shared" / name
        return path if path.exists() else lacking(f"{path.parent} is not there, or lacks a file")

    return find


@pytest.fixture(scope="session")
def demo():
    """The path of a synthetic demo take, by name."""
    return lambda name: ROOT / "demo" / "takes" / f"{name}.flac"


@pytest.fixture(scope="session")
def shipped():
    from picasso.formats.files import load_world

    return load_world()


@pytest.fixture(scope="session")
def hear(shipped, demo):
    """A demo take as the shipped world hears it."""
    from picasso.audio import load
    from picasso.world import Take

    return lambda name: Take.of(shipped.extractor, load(demo(name)))


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs `picasso ARGUMENTS...` in this process, on a new store: (exit status, output, errors)."""
    import contextvars

    from picasso.cli import main

    monkeypatch.setenv("PICASSO_STORE", str(tmp_path / "command.db"))
    monkeypatch.setattr("picasso.progress.say_once", lambda _: None)  # whichever test is first compiles

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["picasso", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            contextvars.copy_context().run(main)
        return stopped.value.code, *capsys.readouterr()

    return run


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, and not one for each test."""
    reasons = Counter(
        each.longrepr[2].removeprefix("Skipped: ") for each in terminalreporter.stats.get("skipped", [])
    )
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"skipped {count}: {reason}")
