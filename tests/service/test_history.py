"""What an application needs to explain a decision, and to look after a client, over HTTP."""

import hashlib
import re

import pytest

from picasso.service import metrics


def pages(app, path):
    while path:
        answer = app.call("GET", path, app.desk).raise_for_status()
        yield answer.json()
        path = answer.links.get("next", {}).get("url")


def test_the_banks_own_copy_finds_the_attempt(app, demo):
    app.verify("alice", demo("impostor-1"), line="app", limit=1)
    ticket, audio = (
        app.start("attempts", "alice", reference="call & 7", line="ivr"),
        demo("client-4").read_bytes(),
    )
    app.call("POST", f"{ticket['path']}/presentations?channel=1", files={"audio": ("call.flac", audio)})
    result, hashed = app.get(ticket["path"]), hashlib.sha256(audio).hexdigest()
    assert (result["reference"], result["line"]) == ("call & 7", "ivr")
    for query in (
        f"recording={hashed}",
        "reference=call+%26+7",
        "line=ivr",
        "decision=accept&since=2020-01-01",
    ):
        [event] = app.get(f"/v1/history?{query}")
        assert (event["name"], event["attempt"], event["recordings"]) == ("alice", ticket["id"], [hashed])
        assert (event["llr"], event["world_id"]) == (result["llr"], app.get("/v1/clients/alice")["world_id"])
    assert app.get("/v1/history?until=2020-01-01") == []
    for wrong in ("client=alice", "since=yesterday", "kind=login", "before=1"):
        assert app.call("GET", f"/v1/history?{wrong}").status_code == 422


def test_every_list_pages(app, enrolling):
    for name in ("a/li é", "Li"):
        app.enrol(name, enrolling)
    for _ in range(4):
        app.call("POST", "/v1/clients/a%2Fli%20é/unlock")
    names = [[each["name"] for each in page] for page in pages(app, "/v1/clients?search=li&limit=2")]
    assert names == [["Li", "a/li é"], ["alice"]]
    assert [len(page) for page in pages(app, "/v1/history?kind=unlock&limit=2")] == [2, 2]
    for path in ("a%2Fli%20é/history?", "-/history?name=a/li%20é&"):
        kinds = [[each["kind"] for each in page] for page in pages(app, f"/v1/clients/{path}limit=3")]
        assert kinds == [["unlock"] * 3, ["enrolment", "unlock"]]
    assert app.call("GET", "/v1/clients/nobody/history").status_code == 404


def test_consent_can_be_required_and_a_client_sees_all_that_is_held(app, enrolling, demo):
    app.worker.verifier.set_policy(consent="required")
    assert app.call("POST", "/v1/enrolments", json={"name": "bob"}).json()["code"] == "consent-needed"
    ticket = app.start("enrolments", "bob", consent="form-7", reference="visit-2", line="branch")
    for take in enrolling:
        app.send(ticket, take)
    app.call("POST", "/v1/clients/bob/evidence", content=demo("client-4").read_bytes())
    data = app.get("/v1/clients/bob/data")
    enrolment, evidence = data["history"]
    assert (data["consent"], enrolment["reference"], enrolment["line"]) == ("form-7", "visit-2", "branch")
    assert (evidence["kind"], evidence["key"]) == ("evidence", "shop")


def test_only_the_application_learns_how_like_the_old_voice_a_new_one_is(app, demo):
    ticket = app.start("enrolments", "alice", replace=True)
    steps = [app.send(ticket, demo(f"client-{number}")).json() for number in (3, 4, 5)]
    assert steps[-1]["state"] == "done"
    assert "likeness" not in steps[-1]
    assert app.get(ticket["path"])["likeness"] == app.get("/v1/history?kind=enrolment")[0]["likeness"] > 0


def test_an_update_is_learned_once(app, demo, silence):
    def update(audio):
        return app.call("POST", "/v1/clients/alice/updates", content=audio)

    assert [update(demo("client-4").read_bytes()).json()["added"] for _ in range(2)] == [1, 0]
    assert update(silence).status_code == 422
    assert app.get("/v1/clients/alice")["takes"] > 3
    assert app.get("/v1/history?kind=update")[0]["key"] == "shop"


def test_resent_audio_gets_its_first_answer_and_is_counted_once(app, demo, silence):
    ticket = app.start("attempts", "alice", line="ivr")
    sent = [silence, silence, demo("client-4"), demo("client-4")]
    assert [app.send(ticket, each).json()["decision"] for each in sent] == ["repeat"] * 2 + ["accept"] * 2
    assert app.get(ticket["path"])["presentations"] == 2
    text = app.call("GET", "/metrics").text
    assert re.findall(r"picasso_decisions_total\S+ (\S+)", text) == ["1.0", "1.0"]
    assert 'picasso_llr_bucket{le="0.0",line="ivr"} 0.0' in text
    assert 'picasso_llr_bucket{le="+Inf",line="ivr"} 1.0' in text


def test_the_histogram_has_few_lines(app, demo, monkeypatch):
    monkeypatch.setattr(metrics, "MAX_LINES", 2)
    for line in ('a"\n', "b", "c", None, "d"):
        app.verify("alice", demo("impostor-1"), line=line, limit=1)
    counts = re.findall(
        r'picasso_llr_bucket\{le="\+Inf",line="(.*)"\} (\S+)', app.call("GET", "/metrics").text
    )
    assert dict(counts) == {r"a\"\n": "1.0", "b": "1.0", "other": "2.0", "": "1.0"}


def test_a_running_service_follows_the_policy(app, demo, command, tmp_path):
    def start(**costs):
        return app.call("POST", "/v1/attempts", json={"name": "alice", "risk": costs})

    assert (start(cost_fa=1e-9).status_code, start(cost_fa=1e-9).json()["code"]) == (422, "threshold-too-low")
    assert start(cost_fa=1).is_success
    changes = "--threshold", 40, "--lowest-threshold", 2, "--failures", 2
    assert command("policy", "set", *changes, "--store", tmp_path / "clients.db")[0] == 0
    assert (start(cost_fa=1).status_code, start(cost_fa=10).status_code) == (422, 201)
    for take, risk in [("client-4", {}), ("client-5", {"risk": {}})]:
        result = app.verify("alice", demo(take), limit=1, **risk)
        assert (result["decision"], result["threshold"]) == ("reject", pytest.approx(40))
    assert app.get("/v1/clients/alice")["retry_after"]


def test_openapi_has_every_field_that_is_returned(app, demo):
    schema = app.http.get("/openapi.json").json()
    seen = set()

    def check(value, declared):
        for each in declared.get("anyOf", [declared]):
            each = schema["components"]["schemas"][each["$ref"].split("/")[-1]] if "$ref" in each else each
            if isinstance(value, list) and "items" in each:
                for item in value:
                    check(item, each["items"])
            elif isinstance(value, dict) and "properties" in each:
                for key in value:
                    check(value[key], each["properties"][key])
                seen.update(value)

    tickets = {"attempts": app.start("attempts", "alice"), "enrolments": app.start("enrolments", "bob")}
    for template, operations in sorted(schema["paths"].items(), key=lambda each: "post" not in each[1]):
        for method in sorted({"get", "post"} & set(operations) if template != "/metrics" else ()):
            path = template.format(
                name="alice", id=tickets["attempts" if "attempts" in template else "enrolments"]["id"]
            )
            body = (
                {"json": {"name": "carol"}}
                if path.count("/") == 2
                else {"content": demo("client-4").read_bytes()}
            )
            answer = app.call(method, path, **body if "requestBody" in operations[method] else {})
            declared = operations[method]["responses"][str(answer.raise_for_status().status_code)]
            check(answer.json(), declared["content"]["application/json"]["schema"])
    assert {"threshold", "adapted", "world_id", "recordings", "likeness", "history"} <= seen
