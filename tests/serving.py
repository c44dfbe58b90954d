"""A real `picasso serve` on loopback, and an application's calls to it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(name, *folders):
    """The path of an installed program. A test skips without it, except in CI."""
    import pytest

    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, folders)]))
    return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"} if secret else {}


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)


class Served:
    """Runs until its `with` block ends. `program` takes the place of `picasso serve`."""

    def __init__(self, *options, workers=1, program=("-m", "picasso", "serve"), environment=None):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "log"
        call = [sys.executable, *program, "--json", "--port=0", f"--workers={workers}", *map(str, options)]
        with self._log.open("w") as log:
            variables = os.environ | (environment or {})
            self.process = subprocess.Popen(call, stdout=subprocess.PIPE, stderr=log, env=variables)
        try:
            wait_for(lambda: len(self.workers) >= workers or self.process.poll() is not None)
            assert self.process.poll() is None, "the service stopped"
        except BaseException as error:
            error.add_note(self.log)
            self.__exit__()
            raise
        self.url = json.loads(self.process.stdout.readline())["url"]
        wait_for(lambda: listens(int(self.url.rpartition(":")[2])))  # a worker is ready just before that
        self.ws = self.url.replace("http", "ws", 1)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()
        self.process.stdout.close()
        self._folder.cleanup()

    def stop(self):
        self.process.terminate()
        return self.process.wait(240)

    @property
    def log(self):
        return self._log.read_text()

    @property
    def workers(self):
        """The process id of each worker that has been ready."""
        return [int(line.split()[2].strip("[]")) for line in self.log.splitlines() if line.endswith(" ready")]

    def application(self, key=None):
        """Each call is a new connection, so that any worker may get it."""
        limits = httpx.Limits(max_keepalive_connections=0)
        return Application(httpx.Client(base_url=self.url, timeout=60, limits=limits, trust_env=False), key)


class Application:
    def __init__(self, http, key):
        self.http, self.key = http, key

    def call(self, method, path, secret=None, **options):
        return self.http.request(method, path, headers=bearer(secret or self.key), **options)

    def get(self, path):
        return self.call("GET", path).raise_for_status().json()

    def start(self, kind, name, **options):
        """A new attempt or enrolment, with its `path`."""
        ticket = self.call("POST", f"/v1/{kind}", json={"name": name, **options}).raise_for_status().json()
        return ticket | {"path": f"/v1/{kind}/{ticket['id']}"}

    def send(self, ticket, audio):
        """Post a file with the session's token, as a caller would."""
        route = "takes" if "takes_needed" in ticket else "presentations"
        content = audio if isinstance(audio, bytes) else audio.read_bytes()
        return self.call("POST", f"{ticket['path']}/{route}", ticket["token"], content=content)

    def enrol(self, name, takes):
        ticket = self.start("enrolments", name, replace=True)
        assert [self.send(ticket, take).json()["state"] for take in takes][-1] == "done"

    def verify(self, name, audio, **options):
        """The whole result of a new attempt with one presentation."""
        ticket = self.start("attempts", name, **options)
        self.send(ticket, audio).raise_for_status()
        return self.get(ticket["path"])
