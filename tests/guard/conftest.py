import time
from dataclasses import replace

import numpy as np
import pytest
from postgres import location, postgres  # noqa: F401 (they are fixtures)

from picasso import PicassoError, Verifier
from picasso.audio import RATE, load


@pytest.fixture(scope="session")
def takes(demo):
    return [load(demo(f"client-{number}")) for number in (1, 2, 3, 4, 5)]


@pytest.fixture(scope="session")
def impostor(demo):
    return load(demo("impostor-1"))


@pytest.fixture(scope="session")
def silence():
    return np.zeros(RATE), RATE


@pytest.fixture(scope="session")
def say(corpora):
    """A speaker's takes of some digits, end to end."""

    def joined(digits, take, speaker="ara01"):
        folder = corpora / "digits-ar/audio" / speaker
        paths = [folder / f"{speaker}-{digit}-{take:02}.flac" for digit in digits.replace(" ", "")]
        return np.concatenate([load(path).samples for path in paths]), RATE

    return joined


@pytest.fixture(scope="session")
def amal(say, tmp_path_factory):
    """The export of a prompted client, who enrolled with takes 1 to 3."""
    folder = tmp_path_factory.mktemp("amal")
    strings = [(text, take) for take in (1, 2, 3) for text in ("01234", "56789")]
    with Verifier.open(folder / "clients.db") as verifier:
        verifier.enroll_prompted("amal", [(say(text, take), text) for text, take in strings])
        verifier.export_client("amal", folder / "amal.client")
    return folder / "amal.client"


@pytest.fixture(scope="session")
def renamed(shipped, tmp_path_factory):
    """The file of another world model, which judges as the shipped one does."""
    replace(shipped, speakers=()).save(path := tmp_path_factory.mktemp("world") / "other.world")
    return path


@pytest.fixture
def verifier(location, takes):  # noqa: F811
    """A guarded verifier on each kind of store in turn, in which alice has enrolled with takes 1 to 3."""
    with Verifier.open(location) as opened:
        opened.enroll("alice", takes[:3])
        yield opened


@pytest.fixture
def wait(monkeypatch):
    """Stops the clock, and gives a function that moves it on by some seconds."""
    now = [float(int(time.time()))]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return lambda seconds: now.append(now.pop() + seconds)


@pytest.fixture
def code_of():
    def code_of(call, *arguments, **options):
        with pytest.raises(PicassoError) as refused:
            call(*arguments, **options)
        return refused.value.code

    return code_of
