import json
from urllib.parse import quote

import numpy as np
import pytest

from picasso.audio import load


def test_an_enrolment_says_at_once_what_is_wrong_with_a_take(app, demo, silence):
    ticket = app.start("enrolments", "bob")
    assert (ticket["takes_needed"], ticket["prompt"]) == (3, None)
    takes = [silence, *map(demo, ["client-1", "client-1", "client-2", "client-wrong-phrase", "client-3"])]
    steps = [app.send(ticket, take).json() for take in takes]
    assert [step["takes_needed"] for step in steps] == [3, 2, 2, 1, 1, 0]
    assert [bool(step["reason"] and step["advice"]) for step in steps] == [1, 0, 1, 0, 1, 0]
    assert (steps[0]["reason"], steps[-1]["state"]) == ("no-speech", "done")
    assert app.get(ticket["path"]) == steps[-1] | {"likeness": None}
    assert app.verify("bob", demo("client-4"))["decision"] == "accept"


def test_an_enrolment_overwrites_a_client_only_if_asked(app, enrolling):
    assert app.call("POST", "/v1/enrolments", json={"name": "alice"}).json()["code"] == "client-exists"
    attempt = app.start("attempts", "alice")
    app.enrol("alice", enrolling)
    assert app.send(attempt, enrolling[0]).status_code == 401


def test_digits_are_enrolled_and_verified_by_prompts(app, corpora, wav):
    def say(prompt, take):
        paths = [corpora / f"digits-ar/audio/ara01/ara01-{digit}-{take:02}.flac" for digit in prompt.split()]
        return wav(np.concatenate([load(path).samples for path in paths]))

    step = ticket = app.start("enrolments", "amal", mode="prompted")
    for number in range(14):
        if step["prompt"]:
            step = app.send(ticket, say(step["prompt"], 1 + number // 2)).json()
    assert step["state"] == "done"
    attempt = app.start("attempts", "amal", limit=1)
    app.send(attempt, audio := say(attempt["prompt"], 9))
    result = app.get(attempt["path"])
    assert [each["digit"] for each in result["digits"]] == attempt["prompt"].split()
    assert result["speaker_llr"] > 0
    evidence = app.call(
        "POST", "/v1/clients/amal/evidence", params={"prompt": attempt["prompt"]}, content=audio
    )
    assert evidence.json()["end"] > 3


def test_the_result_has_what_the_command_gives(app, demo, command, tmp_path):
    _, printed, _ = command(
        "verify", "alice", demo("client-4"), "--json", "--unguarded", "--store", tmp_path / "clients.db"
    )
    expected, result = json.loads(printed), app.verify("alice", demo("client-4"))
    assert {key: result[key] for key in expected} == expected


def test_an_attempt_is_repeated_decided_and_then_over(app, demo, silence):
    ticket = app.start("attempts", "alice")
    assert (app.get(ticket["path"])["decision"], app.get(ticket["path"])["finished"]) == (None, False)
    assert app.send(ticket, b"no audio").status_code == 422
    assert app.send(ticket, silence).json() == {"decision": "repeat", "reason": "no-speech"}
    assert app.send(ticket, demo("client-4")).json() == {"decision": "accept", "reason": None}
    assert app.send(ticket, demo("client-5")).json()["code"] == "session-over"
    result = app.get(ticket["path"])
    assert (result["decision"], result["finished"], result["presentations"]) == ("accept", True, 2)


def test_the_risk_sets_the_threshold(app, demo):
    result = app.verify("alice", demo("client-4"), risk={"cost_fa": 1e20}, limit=1)
    assert (result["decision"], result["threshold"]) == ("reject", pytest.approx(np.log(1e20)))


def test_a_caller_cannot_tell_one_rejection_from_another(app, demo):
    tries = [
        ("alice", "impostor-1"),
        ("alice", "client-wrong-phrase"),
        ("alice", "client-1"),
        ("nobody", "client-4"),
    ]
    seen, reasons = set(), set()
    for name, take in tries + tries[:1] * 3:
        ticket = app.start("attempts", name, limit=1)
        answer = app.send(ticket, demo(take))
        seen.add((answer.status_code, answer.text, tuple(answer.headers.items())))
        reasons.add(app.get(ticket["path"])["reason"])
    assert reasons == {"voice-mismatch", "phrase-mismatch", "replayed", "unknown-client", "locked"}
    assert [text for _, text, _ in seen] == ['{"decision":"reject","reason":null}']


def test_a_desk_sees_a_lock_and_ends_it(app, demo):
    for _ in range(5):
        app.verify("alice", demo("impostor-1"))
    assert app.verify("alice", demo("client-4"))["retry_after"] > 20
    assert app.call("GET", "/v1/clients/alice", app.desk).json()["retry_after"] > 20
    assert app.call("POST", "/v1/clients/alice/unlock", app.desk).json()["retry_after"] is None
    assert app.verify("alice", demo("client-4"))["decision"] == "accept"
    history = app.call("GET", "/v1/clients/alice/history?limit=2", app.desk).json()
    assert [(each["kind"], each["key"]) for each in history] == [("unlock", "help"), ("attempt", "shop")]


@pytest.mark.parametrize("name", ["alice/history", "50%2F + é?#", "<b>علي</b>"])
def test_any_name_can_be_found_read_and_deleted(app, enrolling, name):
    app.enrol(name, enrolling)
    path = f"/v1/clients/{quote(name, safe='')}"
    assert [each["name"] for each in app.get(f"/v1/clients?search={quote(name[1:].upper())}")] == [name]
    assert app.get(path)["name"] == name
    assert app.call("DELETE", path).status_code == 204
    assert app.call("GET", path).json()["code"] == "unknown-client"
    assert [each["kind"] for each in app.get(f"{path}/history")] == ["deletion"]
    assert app.get("/v1/clients/alice")["takes"] == 3


@pytest.mark.parametrize("name", ["..", "-", "x/../alice"])
def test_a_name_that_no_path_can_hold_goes_in_the_query(app, enrolling, name):
    app.enrol(name, enrolling)
    assert app.call("POST", "/v1/clients/-/unlock", params={"name": name}).json()["name"] == name
    assert app.call("DELETE", "/v1/clients/alice", params={"name": name}).status_code == 422
    assert app.call("DELETE", "/v1/clients/-", params={"name": name}).status_code == 204
    assert [each["name"] for each in app.get("/v1/clients")] == ["alice"]


def test_a_form_with_one_file_is_taken(app, demo):
    ticket, audio = app.start("attempts", "alice"), demo("client-4").read_bytes()

    def post(**body):
        return app.call("POST", f"{ticket['path']}/presentations", ticket["token"], **body).json()

    for wrong in ({"a": ("a", audio), "b": ("b", audio)}, {"audio": (None, "take.wav")}):
        assert "exactly one file" in post(files=wrong)["detail"]
    assert "raw format" not in post(content=b"no audio")["detail"]
    assert post(files={"any": ("blob", audio)}, data={"note": "é"})["decision"] == "accept"


def test_a_call_with_two_sides_is_heard_on_the_chosen_one(app, spoken, wav):
    agent, caller = spoken("impostor-1"), spoken("client-4")
    call = wav(np.stack([np.pad(agent, (0, len(caller))), np.pad(caller, (len(agent), 0))], axis=1))
    path = app.start("attempts", "alice")["path"] + "/presentations"
    assert app.call("POST", path, content=call).json()["detail"].endswith("choose one with ?channel=N")
    assert app.call("POST", f"{path}?channel=3", content=call).json()["code"] == "no-channel"
    assert app.call("POST", f"{path}?channel=2", content=call).json()["decision"] == "accept"


def test_the_evidence_lies_where_the_phrase_does(app, demo, wav, silence):
    def evidence(take):
        audio = wav(np.pad(load(demo(take)).samples, 16000))
        return app.call("POST", "/v1/clients/alice/evidence", content=audio).json()

    own, other = evidence("client-4"), evidence("impostor-1")
    assert 2.0 < own["start"] < 2.6 < 3.1 < own["end"] < 3.6
    assert len(own["ratios"]) == len(own["spectrogram"])
    assert sum(own["ratios"]) > max(2 * sum(other["ratios"]), 0)
    assert app.call("POST", "/v1/clients/alice/evidence", content=silence).json()["start"] is None
    assert app.get("/v1/clients/alice")["failures"] == 0


def test_a_store_that_fails_accepts_no_one_and_shows_no_path(app, demo, tmp_path):
    ticket = app.start("attempts", "alice")
    assert app.http.get("/healthz").json() == {"status": "ok"}
    app.worker.verifier.close()
    for file in tmp_path.glob("clients.db*"):
        file.write_bytes(b"damaged" * 1000)
    for answer in (app.http.get("/healthz"), app.send(ticket, demo("client-4"))):
        assert answer.status_code == 503
        assert "clients.db" not in answer.text


def test_a_bug_is_a_problem_without_details(app, demo, monkeypatch, caplog):
    ticket = app.start("attempts", "alice")
    monkeypatch.setattr(app.worker.verifier.sessions, "resume", lambda *_, **__: {}["/secret/path"])
    answer = app.send(ticket, demo("client-4"))
    assert (answer.status_code, answer.json()["code"]) == (500, "internal-error")
    assert "secret" not in answer.text
    assert "/secret/path" in caplog.text
