"""Playwright drives Chromium, whose microphone plays a file."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from serving import Served

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    return tmp_path_factory.mktemp("microphone") / "now.wav"


@pytest.fixture(scope="module")
def browser(microphone):
    if not (chromium := shutil.which("chromium")):
        pytest.fail("no chromium") if os.environ.get("CI") else pytest.skip("chromium is not on PATH")
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}%noloop"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=[*flags, "--deny-permission-prompts"])


@pytest.fixture
def page(browser):
    """It fails its test on any script error, broken content policy, or request to another machine."""
    context, faults = browser.new_context(permissions=["microphone"]), []
    page = context.new_page()
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
    local = ("http://127.0.0.1:", "http://localhost:", "blob:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def say(microphone, spoken, wav):
    """Sets what the microphone plays when it is next opened."""
    return lambda *takes: microphone.write_bytes(wav(spoken(*takes, rate=48000, pause=0.7), 48000))


def press(page, label):
    page.get_by_role("button", name=label, exact=True).or_(page.get_by_role("link", name=label)).press(
        "Enter"
    )


def sign_in(page, served, key):
    page.goto(served.url)
    page.get_by_role("textbox", name="Key").fill(key)
    press(page, "Sign in")


def test_a_visitor_enrols_and_sees_an_acceptance_an_impostor_a_replay_a_lock_and_an_unlock(page, say):
    name = "<img src=x onerror=alert(1)>"
    verdict, alert = page.locator("#verdict"), page.get_by_role("alert")

    def attempt(button, expected):
        with page.expect_response(
            lambda answer: answer.request.method == "GET" and "/attempts/" in answer.url
        ):
            press(page, button)
        expect(verdict).to_be_visible()
        expect(verdict).to_contain_text(expected)

    with Served("--demo") as served:
        page.goto(served.url)
        page.get_by_role("textbox", name="Name").fill(name)
        press(page, "Start enrolling")
        say("client-1", "client-2", "client-3")
        press(page, "Speak")
        expect(page.get_by_text(f"knows the voice of {name}")).to_be_visible()
        expect(page.locator("#strength")).to_contain_text("password")

        press(page, "Now verify")
        say("client-4")
        attempt("Speak", "Accepted")
        expect(page.get_by_role("img", name="The phrase lies from")).to_be_visible()
        expect(page.locator("#ratios")).to_contain_text("threshold +2.3")
        say("impostor-1")
        attempt("Speak", "The voice does not match")
        for _ in range(4):
            attempt("Replay my take", "it is a replay")
        attempt("Same voice", "Too many attempts failed")

        press(page, "Unlock at the help desk")
        expect(page.get_by_role("heading", name=name)).to_be_visible()
        expect(page.get_by_role("row", name="Rejected replayed")).to_have_count(4)
        press(page, "Unlock")
        expect(page.locator("#lock")).to_have_text("Not locked")
        press(page, "Verify")
        attempt("Same voice", "Accepted")

        press(page, "Speak")
        expect(page.get_by_text("Listening.")).to_be_visible()
        served.stop()
        expect(alert).to_contain_text("connection to the service was lost")
        expect(page.get_by_role("button", name="Try again")).to_be_focused()


def test_without_a_microphone_files_are_uploaded_on_a_phone(page, served, enrolling, demo, silence):
    def upload(button, files):
        with page.expect_file_chooser() as chooser:
            page.locator(button).press("Enter")
        chooser.value.set_files(files)

    page.context.clear_permissions()
    page.set_viewport_size({"width": 320, "height": 640})
    sign_in(page, served, served.app.key)
    page.get_by_role("textbox", name="Name").fill("uploader")
    press(page, "Start enrolling")
    press(page, "Speak")
    expect(page.get_by_role("alert")).to_contain_text("microphone is blocked")
    upload("#problem button", [enrolling[0], *enrolling])
    expect(page.locator(".log b")).to_have_text(["Take 1", "Once more", "Take 2", "Take 3"])

    press(page, "Now verify")
    button, quiet = (
        "#view-verify .upload button",
        {"name": "a.wav", "mimeType": "audio/wav", "buffer": silence},
    )
    upload(button, quiet)
    expect(page.locator("#verdict")).to_contain_text("No speech was heard")
    served.app.enrol("uploader", enrolling)  # which ends the attempt, as its expiry would
    upload(button, demo("client-4"))
    expect(page.get_by_role("alert")).to_contain_text("expired")
    press(page, "Start again")
    upload(button, demo("client-4"))
    expect(page.locator("#verdict")).to_contain_text("Accepted")
    expect(page.locator("#evidence")).to_be_visible()
    assert page.locator("html").evaluate("html => html.scrollWidth") == 320


def test_a_desk_key_opens_only_the_desk(page, served, name, demo):
    for _ in range(5):
        served.app.verify(name, demo("impostor-1"))
    sign_in(page, served, "pk_wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    sign_in(page, served, served.desk)
    page.get_by_role("searchbox").fill("DESK_KEY")
    expect(page.locator("#found")).to_have_text("1 client found.")
    press(page, name)
    expect(page.locator("#lock")).to_contain_text("Locked for")
    expect(page.get_by_role("navigation")).to_be_hidden()
    press(page, "Unlock")
    expect(page.get_by_role("row", name="Unlocked help")).to_be_visible()


def test_an_allowed_site_can_use_the_recorder_and_another_cannot(page, served, name, say):
    class Shop(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<!doctype html><title>A shop</title>")

    script = (
        "async ([url, attempt, token]) => (await import(`${url}/recorder.js`)).listen({ attempt, token })"
    )
    ticket = served.app.start("attempts", name)
    arguments = [served.url, ticket["id"], ticket["token"]]
    say("client-4")
    with ThreadingHTTPServer(("127.0.0.1", served.allowed_port), Shop) as shop:
        threading.Thread(target=shop.serve_forever, daemon=True).start()
        try:
            page.goto(f"http://127.0.0.1:{served.allowed_port}")
            with pytest.raises(playwright.Error, match="Failed to fetch"):
                page.evaluate(script, arguments)
            page.goto(f"http://localhost:{served.allowed_port}")
            assert page.evaluate(script, arguments) == {"decision": "accept", "reason": None}
        finally:
            shop.shutdown()
