"""The service behind nginx, with the site of deploy/ and with the settings that people write first."""

import json
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from serving import Application, free_port, listens, program, wait_for
from websockets.sync.client import connect

DEPLOY = Path(__file__).parents[2] / "deploy"
PREFIXED = {"location / {": "location /voice/ {", 'Prefix ""': "Prefix /voice"}
# This proxy takes off the prefix itself, which decodes the path, and leaves the port out of the host.
NAIVE = PREFIXED | {"http://picasso;": "http://picasso/;", "$http_host": "$host"}


@pytest.fixture
def behind(served, tmp_path):
    """Starts nginx with some changes to the site, and gives an application that calls through it."""

    def behind(changes):
        port, site, trusted = free_port(), (DEPLOY / "nginx.conf").read_text(), tmp_path / "voice.example.pem"
        subject = "-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"
        files = "-keyout", tmp_path / "voice.example.key", "-out", trusted
        new_key = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"
        subprocess.run([program("openssl"), "req", "-x509", *new_key, *subject, *files], check=True)
        here = {"listen 443": f"listen 127.0.0.1:{port}", ":8000": f":{served.app.http.base_url.port}"}
        here |= dict.fromkeys(["/etc/ssl/certs", "/etc/ssl/private", "/var/log/nginx"], str(tmp_path))
        for old, new in (here | changes).items():
            assert old in site
            site = site.replace(old, new)
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        folders = "".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
        whole = f"daemon off; pid {tmp_path}/pid; events {{}} http {{ {folders} {site} }}"
        (file := tmp_path / "nginx.conf").write_text(whole)
        nginx = stack.enter_context(subprocess.Popen([program("nginx"), "-e", "stderr", "-c", file]))
        stack.callback(nginx.terminate)
        wait_for(lambda: listens(port), 30)
        origin, context = f"https://127.0.0.1:{port}", ssl.create_default_context(cafile=trusted)
        http = httpx.Client(
            base_url=origin + "/voice" * bool(changes),
            headers={"Origin": origin},
            verify=context,
            trust_env=False,
            timeout=60,
        )
        app = Application(stack.enter_context(http), served.app.key)
        app.origin, app.context = origin, context
        return app

    with ExitStack() as stack:
        yield behind


@pytest.mark.parametrize("changes", [{}, PREFIXED, NAIVE], ids=["site", "prefixed", "naive"])
def test_everything_works_through_nginx(behind, changes, enrolling, spoken, wav, tmp_path):
    app = behind(changes)
    assert app.http.get("/").is_success
    assert app.http.get("/v1/key", headers={"Origin": "https://other.example"}).status_code == 403
    app.enrol("a/b", enrolling)
    assert app.verify("a/b", wav(spoken("client-5", rate=96000, pause=5), 96000))["decision"] == "accept"

    ticket = app.start("attempts", "a/b")
    url = f"{app.http.base_url.copy_with(scheme='wss')}".rstrip("/") + f"{ticket['path']}/stream"
    with connect(url, ssl=app.context, origin=app.origin, proxy=None) as line:
        line.send(json.dumps({"token": ticket["token"], "rate": 8000}))
        line.send(spoken("client-4").tobytes())
        assert json.loads(line.recv(30))["decision"] == "accept"

    assert app.call("POST", "/v1/clients/a%2Fb/unlock").json()["name"] == "a/b"
    first = app.call("GET", "/v1/clients/a%2Fb/history?limit=1")
    second = app.get(first.url.join(first.links["next"]["url"]))
    assert [page[0]["kind"] for page in (first.json(), second)] == ["unlock", "attempt"]
    assert app.call("DELETE", "/v1/clients/a%2Fb").status_code == 204
    logged = "".join(each.read_text() for each in tmp_path.glob("*.log"))
    assert " POST 201 " in logged
    assert "/v1/" not in logged


def test_the_site_limits_a_callers_address_and_not_the_applications(behind):
    app = behind({})
    assert {app.http.get("/v1/key").status_code for _ in range(60)} == {401}
    wait_for(
        lambda: 429 in [app.http.post("/v1/attempts/x/presentations").status_code for _ in range(60)], 20
    )
