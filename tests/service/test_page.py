"""The page, in a browser. Its tests share one file, so that they share one browser."""

import re
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unicodedata import normalize

import months
import pytest
from browsing import PHONE, browser, expect, microphone, playwright, say, visitor  # noqa: F401 (fixtures)
from serving import Served

from picasso.store import Store

# ruff: noqa: F811 (tests take those fixtures)


@pytest.fixture(scope="module")
def demo_served():
    """It draws the same digits in every run: about one synthetic answer in fifty gets a `repeat`."""
    seeded = "import random, secrets; secrets.SystemRandom = lambda r=random.Random(0): r; "
    seeded += "secrets.choice = random.Random(0).choice; from picasso.cli import main; main()"
    with Served("--demo", program=("-c", seeded, "serve")) as served:
        yield served


@pytest.fixture(scope="module")
def copies(served, enrolling):
    """Adds clients quickly, as copies of one."""
    served.app.enrol("original", enrolling)

    def add(*names):
        with Store(served.store) as store, store.transaction("write") as tables:
            bundle = tables.bundle("original")
            for name in names:
                tables.add(replace(bundle, record=replace(bundle.record, name=name)))

    return add


def lock(served, name, demo):
    for _ in range(5):
        served.app.verify(name, demo("impostor-1"))


def attempt(visitor, button, expected):
    """A press clears the last verdict at once."""
    visitor.press(button)
    expect(visitor.verdict).to_contain_text(expected)


def log(visitor):
    return visitor.page.get_by_role("list", name="Your takes").get_by_role("listitem")


# The demo


def test_a_visitor_enrols_and_sees_an_acceptance_an_impostor_a_replay_a_lock_and_an_unlock(
    visitor, demo_served, say
):
    name, page = "<img src=x onerror=alert(1)>", visitor.page
    page.goto(demo_served.url)
    visitor.start_enrolling(name)
    say("client-1", "client-2", "client-3")
    visitor.press("Speak")
    visitor.sees(f"knows the voice of {name}")
    expect(page.locator(".strength")).to_contain_text("password")

    visitor.press("Now verify")
    say("client-4")
    attempt(visitor, "Speak", "Accepted")
    expect(page.get_by_role("img", name="The phrase lies from")).to_be_visible()
    for explained in (
        "threshold +2.3",
        "the chance that this decision is right",
        "the voice above the noise",
    ):
        visitor.sees(explained)
    say("impostor-1")
    attempt(visitor, "Speak", "The voice does not match")
    for _ in range(4):
        attempt(visitor, "Replay my take", "it is a replay")
    attempt(visitor, "Same voice", "Too many attempts failed")

    visitor.press("Unlock at the help desk")
    visitor.sees_heading(name)
    expect(page.get_by_role("row", name="Rejected replayed")).to_have_count(4)
    visitor.press("Unlock")
    expect(page.locator("#lock")).to_have_text("Not locked")
    visitor.press("Verify")
    for _ in range(4):
        attempt(visitor, "Same voice", "Accepted")


def test_digits_are_enrolled_and_verified_without_a_microphone(visitor, demo_served, demo):
    page, prompt = visitor.page, visitor.page.locator(".prompt")
    page.context.clear_permissions()
    page.goto(demo_served.url)
    page.get_by_role("radio", name="Digits").check()
    visitor.start_enrolling("dora")
    expect(prompt).to_have_text(re.compile(r"^\d( \d){4}$"))
    visitor.upload(demo("client-1"))
    expect(log(visitor)).to_have_count(1)
    assert "check the text" not in log(visitor).inner_text()
    visitor.press("Start over")
    visitor.start_enrolling("dora")
    visitor.press("Use the synthetic voice")
    visitor.sees("knows the voice of dora")

    visitor.press("Now verify")
    expect(prompt).to_have_text(re.compile(r"^\d( \d){4}$"))
    asked = {"name": "dora", "who": "client", "prompt": prompt.inner_text()}
    visitor.upload(
        ("answer.flac", demo_served.application().call("GET", "/demo/answer", params=asked).content)
    )
    expect(visitor.verdict).to_contain_text("Accepted")
    visitor.press("Show new digits")
    expect(prompt).to_have_text(re.compile(r"^\d( \d){4}$"))
    expect(visitor.verdict).to_be_hidden()
    attempt(visitor, "Same voice", "Accepted")
    attempt(visitor, "Another voice", "The voice does not match")
    attempt(visitor, "Wrong words", "The words do not match")


# Enrolling


def test_without_a_microphone_files_are_uploaded_on_a_phone(visitor, served, enrolling, demo, silence):
    visitor.page.context.clear_permissions()
    visitor.page.set_viewport_size(PHONE)
    visitor.open(served)
    visitor.start_enrolling("uploader")
    visitor.press("Speak")
    expect(visitor.alert).to_contain_text("microphone is blocked")
    visitor.upload(enrolling[0], enrolling[0], label="Upload a recording")
    expect(log(visitor).last).to_contain_text("copy of an earlier take")
    expect(log(visitor).last).to_be_in_viewport(ratio=0.99)
    visitor.upload(*enrolling[1:])
    visitor.sees_heading("Enrolled")

    visitor.press("Now verify")
    visitor.upload(("quiet.wav", silence))
    expect(visitor.verdict).to_contain_text("No speech was heard")
    expect(visitor.verdict).to_be_in_viewport(ratio=0.99)
    served.app.enrol("uploader", enrolling)  # That ends the attempt, as its expiry would.
    visitor.upload(demo("client-4"))
    expect(visitor.verdict).to_contain_text("Accepted")
    expect(visitor.page.locator("#evidence")).to_be_visible()
    assert visitor.fits()


def test_a_bad_file_drops_no_other_and_an_odd_first_take_is_the_one_marked(visitor, served, enrolling, demo):
    visitor.open(served)
    visitor.start_enrolling("odd first")
    first, second, third = enrolling
    visitor.upload(
        demo("client-wrong-phrase"), first, ("notes.txt", b"no audio"), second, third, demo("client-4")
    )
    expect(log(visitor)).to_contain_text(
        [
            "client-wrong-phrase.flac Set aside These are not the words",
            "client-1.flac Counts",
            "notes.txt Not used This file cannot be read as a recording",
            "client-2.flac Counts",
            "client-3.flac Counts",
            "client-4.flac Not used It was not needed",
        ]
    )


def test_replace_it_replaces_only_the_client_that_it_named(visitor, served, copies, demo):
    copies("warned", "bystander")
    visitor.open(served)
    visitor.type("Name", "warned")
    visitor.press("Start enrolling")
    expect(visitor.alert).to_contain_text("“warned” is enrolled already")
    expect(visitor.control("Replace it")).not_to_be_focused()
    visitor.type("Name", "bystander")
    expect(visitor.control("Replace it")).to_be_hidden()
    visitor.type("Name", "warned")
    visitor.press("Start enrolling")
    visitor.press("Replace it")
    visitor.sees_heading("Enrolling warned")
    visitor.upload(*(demo(f"impostor-{number}") for number in (1, 2, 3)))
    visitor.sees("This voice is unlike the one that it replaced")


def test_starting_over_during_a_slow_upload_sends_nothing_to_the_next_person(visitor, served, enrolling):
    visitor.open(served)
    visitor.start_enrolling("first person")
    held = visitor.hold("/takes")
    visitor.upload(*enrolling)
    visitor.wait_for(lambda: held)
    expect(visitor.control("Upload recordings")).to_be_disabled()
    expect(visitor.page.get_by_role("progressbar", name="Checking")).to_be_visible()
    visitor.press("Start over")
    visitor.start_enrolling("second person")
    held[0].continue_()
    visitor.settle()
    assert (visitor.count("POST .*/takes"), log(visitor).count()) == (1, 0)
    visitor.sees("3 takes to go")


def test_a_take_whose_answer_was_lost_is_not_sent_again(visitor, served, enrolling):
    visitor.open(served)
    visitor.start_enrolling("bad line")
    visitor.lose_answer("/takes")
    visitor.upload(*enrolling)
    visitor.press("Try again")
    visitor.sees_heading("Enrolled")
    expect(log(visitor)).to_contain_text(["Counts"] * 3)
    assert visitor.count("POST .*/takes") == 3


def test_reload_back_and_signing_out(visitor, served, enrolling):
    page = visitor.page
    visitor.open(served)
    visitor.start_enrolling("patient")
    visitor.upload(enrolling[0])
    visitor.sees("2 takes to go")
    page.reload()
    visitor.sees_heading("Enrolling patient")
    visitor.sees("2 takes to go")
    page.go_back()
    visitor.sees("The enrolment of patient is not finished")
    visitor.press("Continue it")
    visitor.upload(*enrolling[1:])
    visitor.press("Now verify")
    visitor.press("Help desk")
    page.reload()
    visitor.sees_heading("patient")
    page.go_back()
    expect(page.get_by_role("textbox")).to_have_value("patient")

    visitor.press("Sign out")
    page.reload()
    visitor.sees_heading("Sign in with a key")
    assert not re.search("pk_|patient", page.evaluate("JSON.stringify(sessionStorage) + location"))


def test_a_visitor_reads_no_programmers_text(visitor, served, name, silence):
    page = visitor.page
    visitor.open(served)
    visitor.type("Name", "   ")
    visitor.press("Start enrolling")
    expect(visitor.alert).to_have_text("Type a name first.")
    visitor.type("Name", "x" * 2000)
    visitor.press("Start enrolling")
    expect(visitor.alert).to_contain_text(re.compile("shorter|too long"))

    visitor.start_enrolling("quiet one")
    for heard, (reason, words) in enumerate(
        [("too-loud", "Speak more softly"), ("whispered", "Speak aloud")]
    ):
        step = {"state": "more", "reason": reason, "takes_needed": 3, "heard": heard + 1, "kept": []}
        page.route("**/takes", lambda route, _, step=step: route.fulfill(json=step), times=1)
        visitor.upload(("take.wav", silence))
        expect(log(visitor).last).to_contain_text(words)
    page.route("**/takes", lambda route: route.fulfill(status=409, json={"code": "session-over"}), times=1)
    visitor.upload(("take.wav", silence))
    expect(visitor.alert).to_contain_text("no longer open")

    page.goto(f"{served.url}/#verify?name={name}")
    visitor.upload(("notes.txt", b"no audio"))
    expect(visitor.alert).to_have_text(re.compile("^This file cannot be read as a recording"))


# Verifying


def test_an_acceptance_does_not_outlast_its_attempt_or_its_name(visitor, served, name, demo):
    visitor.open(served, "verify", name=name)
    visitor.upload(demo("client-4"))
    expect(visitor.verdict).to_contain_text(f"That is {name}")
    visitor.page.route("**/v1/attempts", lambda route: route.abort(), times=1)
    visitor.upload(demo("impostor-1"))
    expect(visitor.alert).to_contain_text("connection to the service was lost")
    expect(visitor.control("Try again")).to_be_focused()
    assert visitor.page.locator("#verdict, #ratios, #evidence").count() == 0

    visitor.press("Dismiss")
    held = visitor.hold("/presentations")
    visitor.upload(demo("client-5"))
    visitor.wait_for(lambda: held)
    visitor.type("Who are you?", "somebody else")
    held[0].continue_()
    visitor.sees("Nobody is enrolled under this name")
    visitor.settle()
    assert visitor.verdict.count() == visitor.control("Replay my take").count() == 0


@pytest.mark.parametrize("lost", ["/presentations", r"/attempts/\w+$", "/evidence"])
def test_trying_again_does_not_turn_an_acceptance_into_a_replay(visitor, served, copies, demo, lost):
    copies(lost)
    visitor.open(served, "verify", name=lost)
    visitor.lose_answer(lost + r"(\?|$)")
    visitor.upload(demo("client-4"))
    visitor.press("Try again")
    expect(visitor.page.locator("#evidence")).to_be_visible()
    expect(visitor.verdict).to_contain_text("Accepted")
    assert visitor.count("POST .*/attempts$") == 1


def test_a_double_click_acts_once_however_fast_the_service_is(visitor, served, name, demo):
    visitor.open(served, "verify", name=name)
    visitor.upload(demo("client-4"))
    button, mouse = visitor.control("Replay my take"), visitor.page.mouse
    button.dblclick()
    expect(visitor.verdict).to_contain_text("it is a replay")
    expect(button).to_be_enabled()
    button.hover()
    mouse.down(click_count=2), mouse.up(click_count=2)  # A second click that comes after the answer.
    visitor.settle()
    assert visitor.count("POST .*/attempts$") == 2


def test_a_stream_that_drops_can_be_tried_again(visitor, served, name, say):
    sockets = []
    visitor.page.route_web_socket(re.compile("/stream"), lambda socket: sockets.append(socket))
    visitor.open(served, "verify", name=name)
    say("client-4")
    visitor.press("Speak")
    visitor.sees("Listening. It stops")
    sockets[0].close()
    expect(visitor.alert).to_contain_text("connection to the service was lost")
    expect(visitor.control("Try again")).to_be_focused()


# The help desk


def test_a_desk_key_opens_only_the_desk(visitor, served, name, demo):
    page = visitor.page
    lock(served, name, demo)
    visitor.open(served, key="pk_wrong")
    expect(visitor.alert).to_contain_text("unknown or revoked")
    visitor.type("Key", served.desk)
    visitor.press("Sign in")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Help desk", "Overview"])
    visitor.type("Find a client", "DESK_KEY")
    expect(page.locator("#found")).to_have_text("1 client found.")
    page.keyboard.press("Enter")
    expect(page.locator("#lock")).to_contain_text("Locked for")
    expect(page.locator("#lock")).not_to_have_text(page.locator("#lock").inner_text())  # It counts down.
    visitor.press("Unlock")
    expect(page.get_by_role("row", name="Unlocked key help")).to_be_visible()


def test_a_slow_answer_does_not_replace_the_client_chosen_later(visitor, served, copies, demo):
    copies("pair slow", "pair fast")
    lock(served, "pair slow", demo), lock(served, "pair fast", demo)
    visitor.open(served, "desk", search="pair")
    held = visitor.hold("name=pair.slow")
    visitor.press("pair slow")
    visitor.wait_for(lambda: len(held) == 2)
    visitor.press("pair fast")
    visitor.sees_heading("pair fast")
    for route in held:
        route.continue_()
    visitor.settle()
    visitor.control("Unlock").or_(visitor.control("Clear failures")).press("Enter")
    expect(visitor.page.get_by_role("row", name="Unlocked")).to_be_visible()
    assert [served.app.get(f"/v1/clients/pair {each}")["failures"] for each in ("slow", "fast")] == [5, 0]


def test_any_client_can_be_found_and_opened(visitor, served, copies, demo):
    page, listed = visitor.page, visitor.page.locator(".clients a")
    copies(
        *(f"Alice {number:02}" for number in range(55)),
        "li",
        "José",
        ".",
        "..",
        "a/b?#",
        "zz top",
        "zz  top ",
    )
    visitor.open(served, "desk", search="li")
    expect(listed.first).to_have_text("li")
    expect(listed).to_have_count(50)
    visitor.press("Show more clients")
    expect(visitor.control("Alice 54")).to_be_visible()
    for typed in ("jose", normalize("NFD", "José"), ".", "..", "a/b?#", "li"):
        visitor.type("Find a client", typed)
        page.keyboard.press("Enter")
        visitor.sees_heading("José" if len(typed) > 3 and "/" not in typed else typed)
        expect(page.locator("#lock")).to_have_text("Not locked")
        page.go_back()
    visitor.type("Find a client", "zz")
    expect(listed).to_have_count(2)
    assert sorted(listed.all_inner_texts()) == ["zz top", "zz␣␣top␣"]

    lock(served, "zz top", demo)  # It is not among the first 50.
    visitor.type("Find a client", "")
    visitor.press("Alice 01")
    visitor.press("Verify")
    visitor.type("Who are you?", "zz top")
    visitor.upload(demo("client-4"))
    visitor.press("Unlock at the help desk")
    visitor.sees_heading("zz top")


def test_a_long_history_pages_and_the_overview_marks_a_line(visitor, served, copies):
    page, events = visitor.page, months.last_weeks(0, clients=150, degraded="trunk-north", loss=4)
    copies("veteran")
    months.save([*events, *[months.Event(events[0].time, "reset", name="veteran")] * 60], served.store)
    page.set_viewport_size(PHONE)
    visitor.open(served, "desk", served.desk, name="veteran")
    visitor.sees("The newest 50 events")
    visitor.press("Show older events")
    expect(page.get_by_role("row", name="Reset")).to_have_count(60)
    assert visitor.fits()

    visitor.press("Overview")
    expect(page.get_by_role("article", name="trunk-north")).to_contain_text("The mean ratio fell")
    expect(page.get_by_role("article", name="mobile-app")).not_to_contain_text("Moved")
    expect(page.get_by_role("article", name="branch").get_by_role("img")).to_have_count(4)
    assert visitor.fits()


# The recorder


def test_the_recorder_resumes_its_context_and_says_when_sound_flows(visitor, served, name, say):
    script = """async ([attempt, token]) => {
      const events = [];
      window.AudioContext = class extends AudioContext {
        constructor() { super(); this.suspend(); }
      };
      const { listen } = await import("./recorder.js");
      const [onLevel, onListening] = ["sound", "listening"].map((name) => () => events.push(name));
      const { decision } = await listen({ attempt, token, onLevel, onListening });
      return [decision, events[0], events.filter((name) => name === "listening").length];
    }"""
    ticket = served.app.start("attempts", name)
    say("client-4")
    visitor.page.goto(served.url)
    assert visitor.page.evaluate(script, [ticket["id"], ticket["token"]]) == ["accept", "sound", 1]


def test_an_allowed_site_can_use_the_recorder_and_another_cannot(visitor, served, name, say):
    class Shop(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<!doctype html><title>A shop</title>")

    page = visitor.page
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
