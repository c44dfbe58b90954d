"""No caller can use up what all callers share."""

import asyncio
import json
import socket
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np
import pytest
import uvicorn
from serving import free_port, wait_for
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from picasso.service import connections
from picasso.service.problems import Refusal
from picasso.service.rates import Places
from picasso.verifier import Attempt, Limits


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def send(stack):
    """Opens a connection to a port, sends some bytes, and leaves it open."""

    def send(port, data):
        line = stack.enter_context(socket.create_connection(("127.0.0.1", port), 30))
        line.sendall(data)
        return line

    return send


def until_closed(line):
    received = b""
    with suppress(ConnectionResetError):
        while piece := line.recv(65536):
            received += piece
    return received


def stalled_upload(ticket):
    head = f"POST {ticket['path']}/presentations HTTP/1.1\r\nHost: x\r\nContent-Length: 100000\r\n"
    return f"{head}Authorization: Bearer {ticket['token']}\r\n\r\nRIFF".encode()


def test_a_token_has_one_stream_whatever_its_protocol(served, stack, send):
    ticket = served.app.start("attempts", "nobody")

    def open_stream():
        line = stack.enter_context(connect(f"{served.ws}{ticket['path']}/stream", proxy=None))
        line.send(json.dumps({"token": ticket["token"], "rate": 8000}))
        time.sleep(1)
        return line

    first, twilio = open_stream(), stack.enter_context(connect(f"{served.ws}/v1/twilio", proxy=None))
    twilio.send(json.dumps({"event": "start", "start": {"customParameters": {"token": ticket["token"]}}}))
    assert json.loads(first.recv(10))["code"] == "stream-replaced"
    asterisk = send(served.audiosocket_port, b"\x01\0\x10" + uuid.UUID(ticket["token"]).bytes)
    with pytest.raises(ConnectionClosed, match="stream-replaced"):
        twilio.recv(10)
    before = served.log.count("audiosocket stream-replaced")
    open_stream()
    assert until_closed(asterisk).endswith(b"\0\0\0")
    wait_for(lambda: served.log.count("audiosocket stream-replaced") == before + 1, 30)


@pytest.mark.parametrize("kind", ["attempts", "enrolments"])
def test_a_stream_ends_with_its_token(start, kind):
    app = start(limits=Limits(attempt_seconds=1.5, enrolment_seconds=1.5))
    ticket = app.start(kind, "bob")
    with app.http.websocket_connect(f"{ticket['path']}/stream") as line:
        line.send_json({"token": ticket["token"], "rate": 8000})
        line.send_bytes(bytes(2))
        assert line.receive_json()["code"] == "session-expired"


def test_a_stream_that_trickles_gives_way_to_a_caller(start, spoken):
    app = start(streams=1)
    slow, honest = app.start("attempts", "nobody"), app.start("attempts", "alice")
    with app.http.websocket_connect(f"{slow['path']}/stream") as trickle:
        trickle.send_json({"token": slow["token"], "rate": 8000})
        for _ in range(4):
            time.sleep(0.5)
            trickle.send_bytes(bytes(2))
        with app.http.websocket_connect(f"{honest['path']}/stream") as line:
            line.send_json({"token": honest["token"], "rate": 8000})
            line.send_bytes(spoken("client-4").tobytes())
            assert line.receive_json()["decision"] == "accept"
        assert trickle.receive_json()["code"] == "too-slow"


def test_places_go_to_those_who_keep_up_and_are_small():
    async def scene():
        places, ended = Places(2, grace=0.2, size=100), {}

        async def hold(owner, size=0, pace=0.0):
            try:
                async with places.held(owner) as place:
                    places.grow(place, size)
                    for _ in range(1000):
                        await asyncio.sleep(0)
                        place.pay(pace)
                        await asyncio.sleep(0.01)
            except Refusal as refusal:
                ended[owner] = refusal.code

        tasks = []
        for holder, pause in [
            (("steady", 70, 60.0), 0),
            (("stalled",), 0),
            (("early",), 0.3),
            (("late", 40), 0.05),
        ]:
            tasks.append(asyncio.create_task(hold(*holder)))
            await asyncio.sleep(pause)
        return dict(ended)

    assert asyncio.run(scene()) == {"early": "busy", "stalled": "too-slow", "steady": "busy"}


@pytest.mark.parametrize("tokens", [7, 210])
def test_stalled_uploads_keep_no_one_out(served, name, demo, send, tokens):
    tickets = [served.app.start("attempts", f"nobody {number}") for number in range(tokens)]
    for number in range(210):
        send(served.app.http.base_url.port, stalled_upload(tickets[number % tokens]))
        if number % 30 == 0:
            assert served.app.get("/healthz")
    time.sleep(1.5)
    assert served.app.get("/healthz")
    assert served.app.verify(name, demo("client-4"))["decision"] == "accept"


def test_long_recordings_wait_apart_from_brief_ones(app, demo, wav, monkeypatch):
    hear, go_on, arrived = Attempt.hear, threading.Event(), []

    def slow_if_long(attempt, audio, **options):
        if audio.seconds > 30:
            arrived.append(attempt)
            assert go_on.wait(60)
        return hear(attempt, audio, **options)

    monkeypatch.setattr(Attempt, "hear", slow_if_long)
    with ThreadPoolExecutor(4) as pool:
        tickets = [app.start("attempts", "nobody") for _ in range(4)]
        waiting = [pool.submit(app.send, ticket, wav(np.zeros(31 * 8000))) for ticket in tickets]
        wait_for(lambda: arrived)
        assert app.verify("alice", demo("client-4"))["decision"] == "accept"
        assert not any(each.done() for each in waiting)
        go_on.set()
        assert [each.result().json()["decision"] for each in waiting] == ["repeat"] * 4


@pytest.mark.parametrize("size", [40_000, 8_000_000])
def test_huge_headers_are_not_answered(served, send, size):
    line = send(
        served.app.http.base_url.port, b"GET /healthz HTTP/1.1\r\nHost: x\r\nConnection: close\r\nX: "
    )
    with suppress(ConnectionError):
        line.sendall(b"x" * size + b"\r\n\r\n")
    assert until_closed(line)[:12] in (b"HTTP/1.1 431", b"HTTP/1.1 400", b"")


@pytest.fixture
def impatient(monkeypatch):
    """The port of a server with the service's connections, which answers without reading a body."""

    async def answer(scope, receive, send):
        await asyncio.sleep(float(scope["query_string"] or 0))
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": bytes(100_000)})

    monkeypatch.setattr(connections, "HEADER_SECONDS", 0.3)
    options = {
        "http": connections.Connection,
        "lifespan": "off",
        "log_config": None,
        "timeout_keep_alive": 99,
    }
    server = uvicorn.Server(uvicorn.Config(answer, port=(port := free_port()), **options))
    (thread := threading.Thread(target=server.run)).start()
    wait_for(lambda: server.started)
    yield port, server.server_state.connections
    server.should_exit = server.force_exit = True
    thread.join()


WHOLE = b"GET / HTTP/1.1\r\nHost: x\r\n\r\n"
UNFINISHED = {
    "nothing": b"",
    "headers": b"GET / HTTP/1.1\r\nHost: ",
    "second headers": WHOLE + b"GET / HTTP/1.1\r\nHost: ",
    "an unwanted body": b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 9999\r\n\r\n",
    "answers that are not read": WHOLE * 300,
}


@pytest.mark.parametrize("kind", UNFINISHED)
def test_a_connection_that_trickles_is_closed(impatient, send, kind):
    port, open_now = impatient
    line = send(port, UNFINISHED[kind])
    with pytest.raises(ConnectionError):
        for _ in range(200):
            line.sendall(b"x")
            time.sleep(0.05)
    wait_for(lambda: not open_now, 30)


def test_a_request_in_hand_outlasts_the_wait_and_a_crowd(impatient, send, monkeypatch):
    monkeypatch.setattr(connections.Connection, "most", 3)
    port, open_now = impatient
    working = send(port, WHOLE.replace(b"/ ", b"/?1.5 "))
    wait_for(lambda: any(each.cycle for each in open_now))
    monkeypatch.setattr(connections, "HEADER_SECONDS", 60)
    idle = [send(port, b"") for _ in range(4)]
    assert [until_closed(each) for each in idle[:2]] == [b"", b""]
    assert working.recv(12) == b"HTTP/1.1 200"
