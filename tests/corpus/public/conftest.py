"""Small stand-ins for the sources, of noise, laid out as their makers lay them out."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from picasso.corpus.public import SOURCES


@pytest.fixture
def sound():
    """Writes noise of its own to a path, and returns the samples."""
    rng = np.random.default_rng(0)

    def write(path, seconds=0.5, rate=8000, **form):
        path.parent.mkdir(parents=True, exist_ok=True)
        samples = rng.integers(-3000, 3000, round(seconds * rate), np.int16)
        soundfile.write(path, samples, rate, **form)
        return samples

    return write


@pytest.fixture
def digits(tmp_path, sound):
    """Two speakers of the Free Spoken Digit Dataset: 20 takes that are used, and one that is not."""
    folder = tmp_path / "source"
    for name in (f"{d}_{s}_{take}" for d in (0, 1) for s in ("george", "lucas") for take in range(5)):
        sound(folder / "recordings" / f"{name}.wav")
    sound(folder / "recordings" / "0_george_45.wav")
    return folder


@pytest.fixture
def commit():
    """Commits all of a folder, and returns the commit."""

    def run(folder):
        git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for arguments in ("init", "-q"), ("add", "-A"), ("commit", "-q", "--no-gpg-sign", "-m", "Add takes"):
            subprocess.run([*git, *arguments], check=True)
        return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    return run


@pytest.fixture(autouse=True)
def publish(monkeypatch):
    """Gives `digits-en` another address. No source keeps its own, so no test can reach the makers."""

    def at(name, download):
        source = SOURCES[name]
        monkeypatch.setitem(
            SOURCES, name, replace(source, makers=replace(source.makers, downloads=(download,)))
        )

    for name, source in list(SOURCES.items()):
        at(name, replace(source.makers.downloads[0], url=f"file:///nowhere/{name}"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return lambda download: at("digits-en", download)
