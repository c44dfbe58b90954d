"""Real processes: two workers on each kind of store, crashes, a stop, and the command's refusals."""

import http.client
import json
import os
import shutil
import signal
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import psutil
import pytest
from fastapi.testclient import TestClient
from postgres import Relay
from serving import Served, bearer, listens, wait_for

from picasso import Verifier
from picasso.service.app import create_app
from picasso.service.settings import Settings


def is_running(process):
    try:
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_two_workers_keep_the_limit_and_survive_crashes(request, location, enrolling, demo, silence):
    with Verifier.open(location) as verifier:
        key = verifier.keys.create("shop", "app")
        verifier.set_policy(lock_seconds=3600)  # longer than any restart
    with Served("--store", location, workers=2) as served, ThreadPoolExecutor(50) as pool:
        app = served.application(key)
        app.enrol("alice", enrolling)

        def guess(ticket):
            """The caller's answer, or None if the call failed."""
            try:
                return app.send(ticket, demo("impostor-1")).json().get("decision")
            except httpx.TransportError:
                return None

        def tries(tickets):
            return Counter(app.get(ticket["path"])["reason"] for ticket in tickets)

        tickets = [app.start("attempts", "alice", limit=1) for _ in range(50)]
        assert list(pool.map(guess, tickets)) == ["reject"] * 50
        assert tries(tickets) == {"voice-mismatch": 5, "locked": 45}
        assert all(f"[{worker}] INFO POST" in served.log for worker in served.workers)
        assert 'decisions_total{decision="reject",reason="locked"} 45.0' in app.call("GET", "/metrics").text

        app.call("POST", "/v1/clients/alice/unlock")
        app.enrol("carol", enrolling)
        enrolment, attempt = app.start("enrolments", "bob"), app.start("attempts", "carol")
        app.send(enrolment, enrolling[0]), app.send(attempt, silence)
        tickets = [app.start("attempts", "alice", limit=1) for _ in range(30)]
        guesses = [pool.submit(guess, ticket) for ticket in tickets]
        wait_for(lambda: any(each.done() for each in guesses))
        for worker in served.workers:
            os.kill(worker, signal.SIGKILL)
        if location.startswith("postgresql"):
            postgres = request.getfixturevalue("postgres")
            postgres.crash()
            postgres.start()
        answered = [ticket for ticket, each in zip(tickets, guesses, strict=True) if each.result()]
        wait_for(lambda: len(served.workers) == 4)

        assert {each.result() for each in guesses} <= {"reject", None}
        assert answered
        assert None not in tries(answered)
        assert app.get("/v1/clients/alice")["failures"] == tries(tickets)["voice-mismatch"] <= 5
        assert [app.send(enrolment, take).json()["state"] for take in enrolling[1:]] == ["more", "done"]
        assert app.send(attempt, demo("client-4")).json()["decision"] == "accept"
        assert app.get(attempt["path"])["presentations"] == 2

        if location.startswith("postgresql"):
            attempt = app.start("attempts", "bob")
            postgres.crash()
            try:
                assert app.send(attempt, demo("client-4")).status_code == 503
                assert app.http.get("/healthz").status_code == 503
            finally:
                postgres.start()
            wait_for(lambda: app.send(attempt, demo("client-4")).status_code != 503, 60)
            assert app.get(attempt["path"])["decision"] == "accept"
            assert served.stop() == 0
        else:
            served.process.kill()
            wait_for(lambda: not listens(app.http.base_url.port), 30)
            wait_for(lambda: not any(map(is_running, served.workers)), 30)


@pytest.mark.parametrize("location", ["postgresql"], indirect=True)
def test_a_queue_of_requests_fails_in_time_once_postgresql_is_silent(location, postgres):
    with Relay(postgres.port) as relay:
        store = location.replace(f":{postgres.port}/", f":{relay.port}/")
        with Verifier.open(store) as verifier:
            key = verifier.keys.create("shop", "app")
        with TestClient(create_app(Settings(store))) as client, ThreadPoolExecutor(30) as pool:
            assert client.get("/healthz").is_success
            relay.silence()
            started = time.monotonic()
            answers = pool.map(
                partial(client.get, headers=bearer(key)), ["/v1/clients", "/v1/key", "/healthz"] * 10
            )
            assert {each.json()["code"] for each in answers} == {"store-unavailable"}
            assert time.monotonic() - started < 10


@pytest.mark.parametrize("location", ["postgresql"], indirect=True)
def test_a_standby_is_not_healthy(location, postgres):
    with Verifier.open(location) as verifier:
        verifier.keys.create("shop", "app")
    with postgres.standby() as port:
        settings = Settings(location.replace(f":{postgres.port}/", f":{port}/"))
        with TestClient(create_app(settings)) as client:
            assert client.get("/healthz").json()["code"] == "read-only-store"


def test_a_stop_finishes_the_request_in_hand_and_erases_the_demo(tmp_path, enrolling, demo):
    with Served("--demo", environment={"TMPDIR": str(tmp_path)}) as served:
        app, audio = served.application(), demo("client-4").read_bytes()
        app.enrol("alice", enrolling)
        assert list(tmp_path.glob("*/demo.db"))
        ticket = app.start("attempts", "alice")
        address = app.http.base_url.host, app.http.base_url.port
        line = http.client.HTTPConnection(*address, timeout=30)
        headers = bearer(ticket["token"]) | {"Content-Length": str(len(audio))}
        line.request("POST", f"{ticket['path']}/presentations", audio[:1000], headers)
        app.get("/healthz")
        served.process.terminate()
        wait_for(lambda: not listens(address[1]))
        line.send(audio[1000:])
        assert json.load(line.getresponse())["decision"] == "accept"
        line.close()
        assert served.process.wait(30) == 0
        assert address[0] == "127.0.0.1"
        assert not list(tmp_path.glob("picasso-*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "picasso keys create"),
        (["--demo", "--host", "0.0.0.0"], "only its own page"),
        (["--demo", "--origin", "https://shop.example"], "only its own page"),
        (["--demo", "--store", "clients.db"], "throwaway"),
        (["--origin", "*"], "is no origin"),
        (["--workers", "0"], "(see --workers)"),
    ],
)
def test_the_command_refuses_to_run_unsafely(command, options, message):
    status, _, errors = command("serve", "--port", "0", *options)
    assert status == 2
    assert message in errors


def test_the_retention_is_written_only_when_it_is_given(command, monkeypatch, tmp_path):
    monkeypatch.setattr("picasso.service.running._run", lambda settings: None)
    monkeypatch.setattr("logging.config.dictConfig", lambda _: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr("picasso.service.logs.log.warning", (warnings := []).append)
    store = shutil.copy(Path(__file__).parents[1] / "store" / "format-1.db", tmp_path)
    command("keys", "create", "shop", "--role", "app", "--store", store)
    for options, kept in [([], None), (["--history-days", 2555], 2555), ([], 2555)]:
        assert command("serve", "--port", 0, "--store", store, *options)[0] == 0
        assert json.loads(command("policy", "show", "--json", "--store", store)[1])["history_days"] == kept
        assert ["retention is not set" in each for each in warnings] == [True]


def test_a_port_in_use_is_named(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, errors = command("serve", "--demo", "--port", taken.getsockname()[1])
    assert status == 2
    assert "already in use (see --host and --port)" in errors
