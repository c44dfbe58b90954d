"""The telephone clients here are written from Twilio's and Asterisk's documents. No switch is tested."""

import base64
import hmac
import io
import json
import runpy
import socket
import struct
import uuid
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from fastapi.testclient import TestClient
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from picasso.service import streams
from picasso.service.samples import MU_LAW

ACCEPT, REJECT = {"decision": "accept", "reason": None}, {"decision": "reject", "reason": None}
# The demo's fourth take up to its last sound, with none of the pause that would end it.
CUT_SHORT = slice(0, 13_600)


def pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def converse(url, messages, **options):
    """Send everything. Gives the answers, and the code that the service closed with."""
    answers = []
    with connect(url, proxy=None, **options) as line:
        try:
            for message in messages:
                line.send(json.dumps(message) if isinstance(message, dict) else message)
        except ConnectionClosed:
            pass
        try:
            while True:
                answers.append(json.loads(line.recv(30)))
        except ConnectionClosed as closed:
            return answers, closed.rcvd.code


def stream(served, ticket, samples, rate=8000, size=320, after=(), **options):
    messages = [{"token": ticket["token"], "rate": rate}, *pieces(samples.tobytes(), size), *after]
    return converse(f"{served.ws}{ticket['path']}/stream", messages, **options)


def test_one_stream_enrols_and_others_verify(served, spoken):
    ticket = served.app.start("enrolments", "streamed")
    steps, closed = stream(
        served, ticket, spoken("client-1", "client-2", "client-3", rate=16000), 16000, 10**6
    )
    assert ([step["takes_needed"] for step in steps], steps[-1]["state"], closed) == ([2, 1, 0], "done", 1000)
    for take, rate, size, expected in [
        ("client-4", 8000, 320, ACCEPT),
        ("client-5", 44100, 4097, ACCEPT),
        ("impostor-1", 8000, 320, REJECT),
        ("client-2", 48000, 1920, REJECT),
    ]:
        ticket = served.app.start("attempts", "streamed", limit=1)
        assert stream(served, ticket, spoken(take, rate=rate), rate, size) == ([expected], 1000)
    assert served.app.get(ticket["path"])["reason"] == "replayed"


def test_silence_is_asked_again_on_the_same_stream(served, name, spoken):
    samples = np.append(np.zeros(8 * 8000, "<i2"), spoken("client-4"))
    answers, _ = stream(served, served.app.start("attempts", name), samples, size=8000)
    assert answers == [{"decision": "repeat", "reason": "no-speech"}, ACCEPT]


def test_a_take_ends_when_the_line_goes_quiet(served, name, spoken):
    assert stream(served, served.app.start("attempts", name), spoken("client-4")[CUT_SHORT]) == (
        [ACCEPT],
        1000,
    )


def test_the_hash_key_ends_a_take_at_once(served, name, spoken):
    after = [{"key": "#"}, "this would be refused, if it were reached"]
    ticket = served.app.start("attempts", name)
    assert stream(served, ticket, spoken("client-4")[CUT_SHORT], after=after) == ([ACCEPT], 1000)


@pytest.mark.parametrize("first", [b"\0\0", "hello", {"token": "x"}, {"token": "x", "rate": 10}])
def test_a_wrong_first_message_is_explained(served, first):
    [problem], closed = converse(f"{served.ws}/v1/attempts/x/stream", [first])
    assert (problem["code"], closed) == ("bad-request", 1008)


@pytest.mark.parametrize("kind", ["attempts", "enrolments"])
def test_a_stream_needs_its_own_open_token(app, later, kind):
    expired = app.start(kind, "bob")
    later(901)
    own, foreign = app.start(kind, "bob"), app.start(kind, "bob")
    for ticket, secret in [(own, ""), (own, foreign["token"]), (own, app.desk), (expired, expired["token"])]:
        with app.http.websocket_connect(f"{ticket['path']}/stream") as line:
            line.send_json({"token": secret, "rate": 8000})
            assert line.receive_json()["status"] in (401, 403)
    with app.http.websocket_connect("/v1/twilio") as line:
        line.send_json(twilio_call(expired["token"], np.zeros(0, "<i2"))[1])
        assert line.receive()["reason"] == "bad-token"


def test_a_stream_from_another_site_is_refused(served):
    with pytest.raises(InvalidStatus, match="403"):
        converse(f"{served.ws}/v1/attempts/x/stream", [], origin="https://other.example")


def test_an_idle_stream_is_closed(app, monkeypatch):
    monkeypatch.setattr(streams, "_GAP_SECONDS", 0.05)
    monkeypatch.setattr(streams, "_IDLE_SECONDS", 0.1)
    ticket = app.start("attempts", "alice")
    with app.http.websocket_connect(f"{ticket['path']}/stream") as line:
        line.send_json({"token": ticket["token"], "rate": 8000})
        assert line.receive_json()["code"] == "too-slow"


def test_a_stream_of_wav_files_is_heard_as_its_samples_are(served, enrolling, spoken, wav):
    def ratio(messages):
        served.app.enrol(name := str(uuid.uuid4()), enrolling)
        ticket = served.app.start("attempts", name)
        converse(f"{served.ws}{ticket['path']}/stream", [{"token": ticket["token"], "rate": 8000}, *messages])
        return served.app.get(ticket["path"])["llr"]

    parts = pieces(spoken("client-4"), 800)
    assert ratio(map(wav, parts)) == ratio(each.tobytes() for each in parts) > 0


def twilio_call(token, samples, track="inbound", keys=""):
    soundfile.write(coded := io.BytesIO(), samples, 8000, format="RAW", subtype="ULAW")
    form = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}
    start = {"callSid": "CA1", "tracks": [track], "mediaFormat": form, "customParameters": {"token": token}}
    events = [("start", start)]
    for number, frame in enumerate(pieces(coded.getvalue(), 160)):
        times = {"chunk": str(number + 1), "timestamp": str(20 * number)}
        events.append(("media", {"track": track, **times, "payload": base64.b64encode(frame).decode()}))
    events += [("dtmf", {"track": "inbound_track", "digit": key}) for key in keys]
    return [
        {"event": "connected", "protocol": "Call", "version": "1.0.0"},
        *(
            {"event": kind, "sequenceNumber": str(n), "streamSid": "MZ1", kind: body}
            for n, (kind, body) in enumerate(events, 1)
        ),
    ]


def call_twilio(served, token, samples, keys="", hang_up=False, track="inbound"):
    stop = [{"event": "stop", "streamSid": "MZ1", "stop": {"callSid": "CA1"}}] * hang_up
    answers, _ = converse(f"{served.ws}/v1/twilio", twilio_call(token, samples, track, keys) + stop)
    assert answers == []  # Twilio would take any answer for a protocol error


def call_asterisk(served, token, samples, keys="", hang_up=False, kind=0x10):
    messages = [(0x01, uuid.UUID(token).bytes), *((kind, frame) for frame in pieces(samples.tobytes(), 320))]
    messages += [(0x03, key.encode()) for key in keys] + [(0x00, b"")] * hang_up
    with socket.create_connection(("127.0.0.1", served.audiosocket_port), 30) as line:
        for piece in pieces(
            b"".join(struct.pack(">BH", each, len(body)) + body for each, body in messages), 1000
        ):
            line.sendall(piece)
        frames = line.makefile("rb")
        while (header := frames.read(3)) != b"\0\0\0":
            assert (header, frames.read(320)) == (b"\x10\x01\x40", bytes(320))


calls = pytest.mark.parametrize("call", [call_twilio, call_asterisk])


@calls
def test_a_call_enrols_and_verifies_with_a_connection_for_each_take(served, spoken, call):
    ticket = served.app.start("enrolments", call.__name__)
    for number in (1, 2, 3):
        call(served, ticket["token"], spoken(f"client-{number}"))
        assert served.app.get(ticket["path"])["takes_needed"] == 3 - number
    for take, expected in [("client-4", "accept"), ("impostor-1", "reject")]:
        ticket = served.app.start("attempts", call.__name__, limit=1)
        call(served, ticket["token"], spoken(take))
        assert served.app.get(ticket["path"])["decision"] == expected


@calls
@pytest.mark.parametrize(("keys", "expected"), [("#", "accept"), ("5*", None)])
def test_only_the_hash_key_ends_a_take_and_hanging_up_drops_it(served, name, spoken, call, keys, expected):
    ticket = served.app.start("attempts", name)
    call(served, ticket["token"], spoken("client-4")[CUT_SHORT], keys, hang_up=True)
    assert served.app.get(ticket["path"])["decision"] == expected


@calls
def test_hanging_up_after_the_first_pause_uses_the_presentation(served, name, spoken, call):
    ticket = served.app.start("attempts", name, limit=1)
    call(served, ticket["token"], spoken("impostor-1"), hang_up=True)
    assert served.app.get(ticket["path"])["decision"] == "reject"


@calls
def test_a_call_that_knows_only_the_id_is_not_heard(served, name, spoken, call):
    ticket = served.app.start("attempts", name)
    call(served, str(uuid.UUID(ticket["id"])), spoken("client-4"))
    assert served.app.get(ticket["path"])["decision"] is None


def test_what_twilio_plays_to_the_caller_is_not_heard(served, name, spoken):
    ticket = served.app.start("attempts", name)
    call_twilio(served, ticket["token"], spoken("client-4"), hang_up=True, track="outbound")
    assert served.app.get(ticket["path"])["decision"] is None


def test_asterisk_may_send_wide_band_audio(served, name, spoken):
    ticket = served.app.start("attempts", name)
    call_asterisk(served, ticket["token"], spoken("client-4", rate=16000), kind=0x12)
    assert served.app.get(ticket["path"])["decision"] == "accept"


def test_asterisk_is_never_left_two_seconds_without_a_frame(served):
    with socket.create_connection(("127.0.0.1", served.audiosocket_port), 2) as line:
        line.sendall(b"\x01\0\x10" + uuid.UUID(served.app.start("attempts", "x")["token"]).bytes)
        frames = line.makefile("rb")
        assert [frames.read(323) for _ in range(5)] == [b"\x10\x01\x40" + bytes(320)] * 5


@pytest.mark.parametrize("codec", ["ULAW", "ALAW", "GSM610"])
def test_a_call_in_its_own_codec_is_named_and_costs_no_presentation(served, name, spoken, codec):
    soundfile.write(coded := io.BytesIO(), spoken("client-4", pause=8), 8000, format="RAW", subtype=codec)
    ticket, before = served.app.start("attempts", name), served.log.count("c(slin)")
    call_asterisk(served, ticket["token"], np.frombuffer(coded.getvalue(), np.uint8))
    assert (served.log.count("c(slin)") - before, served.app.get(ticket["path"])["presentations"]) == (1, 0)


def test_mu_law_is_decoded_as_libsndfile_does():
    options = {"format": "RAW", "subtype": "ULAW", "samplerate": 8000, "channels": 1, "dtype": "int16"}
    assert np.array_equal(MU_LAW, soundfile.read(io.BytesIO(bytes(range(256))), **options)[0])


@pytest.fixture
def example(served, monkeypatch, enrolling):
    """The applications of demo/telephone.py, with a client whose account is 1234."""
    served.app.enrol("1234", enrolling)
    variables = {"PICASSO_URL": served.url, "PICASSO_APP_KEY": served.app.key, "TWILIO_AUTH_TOKEN": "secret"}
    variables |= {"PUBLIC_URL": "https://calls.example", "STREAM_URL": f"{served.ws}/v1/twilio"}
    for variable, value in (variables | {"NO_PROXY": "127.0.0.1"}).items():
        monkeypatch.setenv(variable, value)
    return runpy.run_path(str(Path(__file__).parents[2] / "demo" / "telephone.py"))


def test_the_twilio_example_asks_again_and_then_verifies(served, example, spoken):
    site = TestClient(example["twilio"])

    def webhook(path):
        signed = f"https://calls.example{path}CallSidCA1Digits1234".encode()
        headers = {"X-Twilio-Signature": base64.b64encode(hmac.digest(b"secret", signed, "sha1")).decode()}
        return ElementTree.fromstring(
            site.post(path, data={"Digits": "1234", "CallSid": "CA1"}, headers=headers).text
        )

    assert site.post("/heard", data={"CallSid": "CA1"}).status_code == 403
    verbs, said = webhook(webhook("/call").find("Gather").get("action")), []
    for samples in (np.zeros(9 * 8000, "<i2"), spoken("client-4")):
        call_twilio(served, verbs.find("Connect/Stream/Parameter").get("value"), samples)
        verbs = webhook(verbs.findtext("Redirect"))
        said.append(verbs.findtext("Say"))
    assert said == ["Sorry, once more. Please say your password.", "Thank you. You are verified."]
    assert webhook("/heard?again=a%20b&n=1").findtext("Say") == "Thank you. You are verified."
    example["calls"].clear()
    assert webhook("/heard").find("Hangup") is not None


def test_the_asterisk_example_verifies(served, example, spoken):
    site = TestClient(example["asterisk"])
    id, token, digits = site.get("/start?account=1234").text.split("/")
    assert (digits, site.get(f"/decision?id={id}").text) == ("", "reject")
    call_asterisk(served, token, spoken("client-5"))
    assert site.get(f"/decision?id={id}").text == "accept"
