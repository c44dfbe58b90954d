import os
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpora():
    """The folder of real speech. Tests that need it skip without it, except in CI."""
    folder = Path(os.environ.get("PICASSO_CORPORA", ROOT.parent / "shared" / "corpora"))
    if not folder.is_dir():
        missing = f"no real speech at {folder}; set PICASSO_CORPORA"
        pytest.fail(missing) if os.environ.get("CI") else pytest.skip(missing)
    return folder


@pytest.fixture(scope="session")
def demo():
    """The path of a synthetic demo take, by name."""
    return lambda name: ROOT / "demo" / "takes" / f"{name}.flac"


@pytest.fixture(scope="session")
def shipped():
    from picasso.verifier import WorldModel

    return WorldModel.load()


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

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["picasso", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            contextvars.copy_context().run(main)
        return stopped.value.code, *capsys.readouterr()

    return run
