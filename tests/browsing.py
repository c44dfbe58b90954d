"""Playwright drives one Chromium, whose microphone plays a file. Tests find only what a visitor can see."""

import os
import re
import shutil
from urllib.parse import urlencode

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)

PHONE = {"width": 320, "height": 568}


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
def say(microphone, spoken, wav):
    """Sets what the microphone plays when it is next opened."""
    return lambda *takes: microphone.write_bytes(wav(spoken(*takes, rate=48000, pause=2.2), 48000))


@pytest.fixture
def visitor(browser):
    """It fails its test on a script error, a broken content policy, or a request to another machine."""
    context = browser.new_context(permissions=["microphone"], reduced_motion="reduce")
    visitor = Visitor(context.new_page())
    yield visitor
    context.close()
    assert visitor.faults == []


class Visitor:
    def __init__(self, page):
        self.page, self.faults, self.requests = page, [], []
        self.verdict, self.alert = page.locator("#verdict"), page.get_by_role("alert")
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("console", lambda line: "Policy" in line.text and self.faults.append(line.text))
        page.on("request", self._note)
        page.on("framenavigated", lambda frame: _SECRET.search(frame.url) and self.faults.append(frame.url))
        # Playwright starts to catch file choosers some time after the first listener is added.
        page.on("filechooser", lambda _: None)

    def _note(self, request):
        self.requests.append(f"{request.method} {request.url}")
        if not request.url.startswith(("http://127.0.0.1:", "http://localhost:", "blob:")):
            self.faults.append(request.url)

    def count(self, pattern):
        """How many requests the page has made that match."""
        return sum(bool(re.search(pattern, each)) for each in self.requests)

    def open(self, served, view="", key=None, **place):
        self.page.goto(f"{served.url}/#{view}?{urlencode(place)}")
        self.type("Key", key or served.app.key)
        self.press("Sign in")

    def control(self, label):
        by_role = self.page.get_by_role
        return by_role("button", name=label, exact=True).or_(by_role("link", name=label, exact=True))

    def press(self, label):
        """By keyboard. Unlike a click, a key press would not wait until the control is ready."""
        expect(self.control(label)).to_be_enabled()
        self.control(label).press("Enter")

    def type(self, label, text):
        self.page.get_by_role("textbox", name=label).or_(self.page.get_by_role("searchbox", name=label)).fill(
            text
        )

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def sees_heading(self, text):
        expect(self.page.get_by_role("heading", name=text, exact=True)).to_be_visible()

    def upload(self, *files, label=None):
        """Each file is a path, or a name and its bytes."""
        with self.page.expect_file_chooser() as chooser:
            self.press(label or self.page.get_by_role("button", name="Upload").last.inner_text())
        named = ((each.name, each.read_bytes()) if hasattr(each, "name") else each for each in files)
        chooser.value.set_files(
            [{"name": name, "mimeType": "audio/wav", "buffer": data} for name, data in named]
        )

    def start_enrolling(self, name):
        self.type("Name", name)
        self.press("Start enrolling")
        self.sees_heading(f"Enrolling {name}")

    def hold(self, pattern):
        """Requests that match wait in the list that is returned, until the test lets them go on."""
        held = []
        self.page.route(re.compile(pattern), lambda route: held.append(route))
        return held

    def wait_for(self, condition):
        for _ in range(3000):
            if condition():
                return
            self.page.wait_for_timeout(20)
        raise AssertionError("waited too long")

    def lose_answer(self, pattern):
        """The next request that matches reaches the service, and its answer is lost."""
        self.page.route(re.compile(pattern), lambda route: (route.fetch(), route.abort()), times=1)

    def settle(self):
        """Gives whatever is on its way to the page the time of a further request to arrive."""
        self.page.evaluate("fetch('page.json').then(() => new Promise((done) => setTimeout(done, 100)))")

    def fits(self):
        return self.page.locator("html").evaluate("html => html.scrollWidth <= innerWidth")


_SECRET = re.compile(r"pk_|[\da-f]{8}-[\da-f]{4}-")
