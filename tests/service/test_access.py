import json
import logging

import pytest
from serving import bearer

from picasso.service.logs import JsonFormatter
from picasso.service.problems import Refusal
from picasso.service.rates import Buckets
from picasso.verifier import Limits

# Who may call each route. A route that is added to the service must be added here.
ALLOWED = {
    "POST /v1/enrolments": {"app"},
    "POST /v1/enrolments/{id}/takes": {"app", "own token"},
    "GET /v1/enrolments/{id}": {"app"},
    "POST /v1/attempts": {"app"},
    "POST /v1/attempts/{id}/presentations": {"app", "own token"},
    "GET /v1/attempts/{id}": {"app", "desk"},
    "GET /v1/clients": {"app", "desk"},
    "GET /v1/clients/{name}": {"app", "desk"},
    "POST /v1/clients/{name}/unlock": {"app", "desk"},
    "GET /v1/clients/{name}/history": {"app", "desk"},
    "POST /v1/clients/{name}/evidence": {"app"},
    "POST /v1/clients/{name}/updates": {"app"},
    "GET /v1/clients/{name}/data": {"app"},
    "GET /v1/history": {"app", "desk"},
    "GET /v1/overview": {"app", "desk"},
    "GET /v1/key": {"app", "desk"},
    "GET /metrics": {"app", "desk"},
    "DELETE /v1/clients/{name}": {"app"},
}


def code(answer, status):
    assert (answer.status_code, answer.headers["content-type"]) == (status, "application/problem+json")
    assert answer.json()["status"] == status
    return answer.json()["code"]


def test_every_route_is_listed(app):
    paths = app.http.get("/openapi.json").json()["paths"]
    assert {f"{method.upper()} {path}" for path in paths for method in paths[path]} == {
        *ALLOWED,
        "GET /healthz",
    }


def test_each_route_admits_only_its_own_secrets(app, demo, later):
    kinds = ("enrolments", "attempts")
    expired = {kind: app.start(kind, "bob") for kind in kinds}
    later(901)
    revoked = app.worker.verifier.keys.create("old", "app")
    app.worker.verifier.keys.revoke("old")
    for route, allowed in ALLOWED.items():
        method, template = route.split()
        kind, other = kinds if "enrolments" in route else kinds[::-1]
        own = app.start(kind, "bob")
        callers = {
            "nobody": (None, own),
            "made-up key": ("pk_" + "a" * 43, own),
            "revoked key": (revoked, own),
            "expired token": (expired[kind]["token"], expired[kind]),
            "foreign token": (app.start(kind, "bob")["token"], own),
            "token of the other kind": ((wrong := app.start(other, "bob"))["token"], wrong),
            "the id": (own["id"], own),
            "own token": (own["token"], own),
            "desk": (app.desk, own),
            "app": (app.key, app.start(kind, "bob")),
        }
        body = (
            {"json": {"name": "bob"}}
            if template.count("/") == 2
            else {"content": demo("client-4").read_bytes()}
        )
        for caller, (secret, ticket) in callers.items():
            path = template.format(id=ticket["id"], name="alice")
            is_upload = method == "POST" and not route.endswith("unlock")
            answer = app.http.request(method, path, headers=bearer(secret), **body if is_upload else {})
            if caller in allowed:
                assert answer.is_success, (route, caller, answer.text)
            else:
                assert answer.status_code in (401, 403), (route, caller, answer.text)
                assert code(answer, answer.status_code) in ("no-secret", "bad-key", "bad-token", "wrong-role")


def test_a_token_does_not_show_whether_a_client_or_a_session_exists(app, silence):
    token = app.start("attempts", "alice")["token"]
    real = app.start("attempts", "alice")["id"]
    for path, present, absent in [("/v1/clients/{}", "alice", "x"), ("/v1/attempts/{}", real, "x")]:
        assert len({app.call("GET", path.format(each), token).text for each in (present, absent)}) == 1
    answers = [
        app.call("POST", f"/v1/attempts/{id}/presentations", token, content=silence) for id in (real, "x")
    ]
    assert answers[0].text == answers[1].text


@pytest.mark.parametrize(
    "body",
    [
        "",
        "{",
        "[]",
        '{"name": 7}',
        '{"name": "a", "risk": {"cost": 5}}',
        '{"name": "a", "risk": {"cost_fa": NaN}}',
    ],
)
def test_a_wrong_body_is_explained(app, body):
    assert code(app.call("POST", "/v1/attempts", content=body), 422) == "bad-request"


def test_json_needs_no_content_type(app):
    headers = bearer(app.key) | {"Content-Type": "application/x-www-form-urlencoded"}
    assert app.http.post("/v1/attempts", content='{"name": "alice"}', headers=headers).status_code == 201


def test_unknown_paths_and_methods_are_problems_too(app):
    assert code(app.call("GET", "/demo/take?turn=0"), 404) == "not-found"
    assert code(app.call("PUT", "/v1/attempts"), 405) == "method-not-allowed"


@pytest.mark.parametrize("declared", [True, False])
def test_a_large_body_is_refused_whether_or_not_it_says_its_length(app, declared):
    ticket = app.start("attempts", "alice")
    for path, size in [("/v1/attempts", 16_001), (f"{ticket['path']}/presentations", 25_000_001)]:
        content = bytes(size) if declared else iter([bytes(size)])
        assert code(app.call("POST", path, content=content), 413) == "too-large"


def test_each_key_and_each_token_has_its_own_rate(start):
    app = start(rate=1)
    ticket = app.start("attempts", "alice")
    answers = [app.call("GET", "/v1/key") for _ in range(10)]
    assert code(answers[-1], 429) == "too-many-requests" or code(answers[-2], 429)
    assert app.call("GET", "/v1/key", app.desk).is_success
    statuses = [app.send(ticket, b"").status_code for _ in range(45)]
    assert set(statuses[:30]) == {422}
    assert 429 in statuses


def test_a_bucket_fills_again_at_its_rate():
    now = [0.0]
    buckets = Buckets(2, 3, lambda: now[0])

    def uses():
        for count in range(100):
            try:
                buckets.use("key")
            except Refusal:
                return count
        return None

    counts = []
    for now[0] in (0.0, 1.0, 1.25, 1.5, 1000.0):
        counts.append(uses())
    assert counts == [3, 2, 0, 1, 3]


def test_open_sessions_and_requests_in_progress_are_limited(start):
    app = start(limits=Limits(open_sessions=2), requests=1)
    app.start("attempts", "alice"), app.start("enrolments", "bob")
    refused = app.call("POST", "/v1/attempts", json={"name": "carol"})
    assert (code(refused, 429), refused.headers["retry-after"]) == ("too-many-sessions", "1")
    with app.worker.requests.taken():
        assert app.http.get("/healthz").is_success
        assert code(app.call("GET", "/v1/key"), 429) == "busy"
    assert app.call("GET", "/v1/key").is_success


def test_only_listed_origins_may_call(start):
    app = start(origins=("HTTPS://Shop.example:443/",))

    def call(origin):
        return app.http.get("/v1/key", headers=bearer(app.key) | {"Origin": origin})

    assert call("https://shop.example").headers["access-control-allow-origin"] == "https://shop.example"
    assert call("http://127.0.0.1").is_success
    for origin in ("https://other.example", "http://shop.example", "http://127.0.0.1:81", "null"):
        assert code(call(origin), 403) == "foreign-origin"


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:3000"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "rebound.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_the_demo_needs_no_key_and_answers_no_other_site(start, headers):
    http = start(demo=True).http
    assert http.post("/v1/clients/alice/unlock", headers={"Sec-Fetch-Site": "same-origin"}).is_success
    assert code(http.post("/v1/clients/alice/unlock", headers=headers), 403) == "foreign-origin"
    assert http.get("/", headers={"Sec-Fetch-Site": "cross-site"}).is_success


def test_logs_and_metrics_hold_no_secret_id_or_name(app, demo, caplog):
    caplog.set_level(logging.INFO, "picasso.service")
    ticket = app.start("attempts", "alice")
    app.send(ticket, demo("client-4"))
    app.get("/v1/clients/alice")
    app.call("GET", f"/{ticket['token']}?key={app.key}")
    logged = "\n".join(each.getMessage() for each in caplog.records if each.name == "picasso.service")
    metrics = app.call("GET", "/metrics").text
    assert "POST /v1/attempts/{id}/presentations 200" in logged
    assert 'picasso_decisions_total{decision="accept",reason="match"} 1.0' in metrics
    for private in (app.key, ticket["token"], ticket["id"], "alice"):
        assert private not in logged + metrics


def test_a_json_log_ties_each_line_to_its_request(start, demo, monkeypatch, caplog):
    app = start(log_json=True)
    caplog.set_level(logging.INFO, "picasso.service")
    monkeypatch.setattr(caplog.handler, "formatter", JsonFormatter())
    monkeypatch.setattr(app.worker.verifier, "client", lambda _: 1 / 0)
    caplog.clear()
    for given, kept in [("call-7", True), ('"\tx', False)]:
        answer = app.http.get("/v1/clients/alice", headers=bearer(app.key) | {"X-Request-ID": given})
        failure, request = map(json.loads, caplog.text.splitlines()[-2:])
        assert failure["request_id"] == request["request_id"] == answer.headers["x-request-id"]
        assert (request["request_id"] == given) == kept
        assert "ZeroDivisionError" in failure["traceback"]
        assert (request["route"], request["status"], request["key"]) == ("/v1/clients/{name}", 500, "shop")
