import io
import time
from contextlib import ExitStack

import numpy as np
import pytest
import soundfile
import soxr
from fastapi.testclient import TestClient
from postgres import location, postgres  # noqa: F401 (they are fixtures)
from serving import Application, Served, free_port

from picasso import Verifier
from picasso.audio import RATE, load
from picasso.service.app import create_app
from picasso.service.settings import Settings


@pytest.fixture(scope="session")
def enrolling(demo):
    return [demo(f"client-{number}") for number in (1, 2, 3)]


@pytest.fixture(scope="session")
def wav():
    def wav(samples, rate=RATE):
        soundfile.write(file := io.BytesIO(), samples, rate, format="WAV", subtype="PCM_16")
        return file.getvalue()

    return wav


@pytest.fixture(scope="session")
def silence(wav):
    return wav(np.zeros(RATE))


@pytest.fixture(scope="session")
def spoken(demo):
    """Demo takes as 16-bit samples on a faintly noisy line, with a pause after each."""

    def spoken(*names, rate=RATE, pause=1.0):
        parts = [np.pad(load(demo(name)).samples, (RATE // 4, int(pause * RATE))) for name in names]
        samples = soxr.resample(np.concatenate(parts), RATE, rate)
        return (samples * 30000 + np.random.default_rng(0).normal(0, 8, len(samples))).astype("<i2")

    return spoken


@pytest.fixture
def start(tmp_path, enrolling):
    """Starts the service in this process, with alice in its store. The application has a `desk` key too."""
    store = str(tmp_path / "clients.db")
    with Verifier.open(store) as verifier:
        verifier.enroll("alice", enrolling)
        keys = verifier.keys.create("shop", "app"), verifier.keys.create("help", "desk")

    def start(**settings):
        client = TestClient(create_app(Settings(store, **settings)), base_url="http://127.0.0.1")
        application = Application(stack.enter_context(client), keys[0])
        application.desk, application.worker = keys[1], client.app.state.worker
        return application

    with ExitStack() as stack:
        yield start


@pytest.fixture
def app(start):
    return start()


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on, for a service in this process."""
    now = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: now() + seconds)


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """A real service with an AudioSocket port, which the tests share."""
    store, port, other = tmp_path_factory.mktemp("served") / "clients.db", free_port(), free_port()
    with Verifier.open(store) as verifier:
        key, desk = verifier.keys.create("shop", "app"), verifier.keys.create("help", "desk")
    with Served("--store", store, "--audiosocket-port", port, "--origin", f"http://localhost:{other}") as it:
        it.app, it.desk, it.audiosocket_port, it.allowed_port = it.application(key), desk, port, other
        it.store = store
        yield it


@pytest.fixture
def name(request, served, enrolling):
    """A new client of the shared service."""
    served.app.enrol(request.node.name, enrolling)
    return request.node.name
