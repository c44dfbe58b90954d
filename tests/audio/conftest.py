from pathlib import Path

import pytest
import soundfile

TAKES = Path(__file__).parents[2] / "demo" / "takes"


def read_take(name):
    samples = soundfile.read(TAKES / f"{name}.flac", dtype="float32")[0]
    return samples - samples.mean()


@pytest.fixture(scope="session")
def speech():
    """Two seconds of synthetic speech at 8 kHz."""
    return read_take("client-1")


@pytest.fixture(scope="session")
def other_speech(speech):
    """The same words in another voice, cut to the same length."""
    return read_take("impostor-1")[: len(speech)]
