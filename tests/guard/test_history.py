"""Events that explain a decision later, their search, and what is held about a client."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from picasso import Verifier
from picasso.audio import load
from picasso.store import Bundle, MasterKey, Store

on_sqlite = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_an_attempt_is_found_by_its_file_its_reference_and_its_line(verifier, demo, impostor, silence):
    verifier.verify("alice", impostor, line="app")
    ticket = verifier.sessions.start_attempt("alice", reference="case 7", line="trunk", by="shop")
    verifier.sessions.present(ticket.id, silence)
    result = verifier.sessions.present(ticket.id, load(demo("client-4").read_bytes(), channel=1))
    (event,) = verifier.events(recording=sha256(demo("client-4")).upper()).events
    assert (event.name, event.attempt, event.key, event.llr) == ("alice", ticket.id, "shop", result.llr)
    assert (event.world_id, event.repeats) == (verifier.client("alice").world_id, ("no-speech",))
    for filters in ({"reference": "case 7"}, {"line": "trunk", "kind": "Attempt"}, {"decision": "accept"}):
        assert verifier.events(**filters).events == verifier.events(name="alice", **filters).events == [event]
    assert (
        verifier.events(decision="repeat").events
        == verifier.events(line="app", decision="accept").events
        == []
    )
    assert verifier.events(recording=sha256(demo("client-1"))).events[0].kind == "enrolment"


def test_pages_hold_every_event_once_even_of_one_moment(wait, verifier, takes, code_of):
    verifier.enroll("bob", takes[:3])
    for number in range(11):
        wait(number == 5)
        verifier.unlock(("alice", "bob")[number % 2], by=str(number))
    for filters in ({}, {"kind": "unlock"}, {"name": "bob"}):
        whole, pages = verifier.events(**filters), [verifier.events(**filters, limit=2)]
        while pages[-1].next:
            pages.append(verifier.events(**filters, limit=2, before=pages[-1].next))
        assert [event for page in pages for event in page.events] == whole.events and whole.next is None
    later = verifier.events().events[0].time
    assert [len(verifier.events(kind="unlock", **{end: later}).events) for end in ("since", "until")] == [
        6,
        5,
    ]
    for wrong in ({"since": "01/02/2026"}, {"kind": "attempts"}, {"before": "1"}, {"recording": "x.wav"}):
        assert code_of(verifier.events, **wrong) == "bad-setting"


@on_sqlite
def test_labels_are_not_on_disk_and_their_index_goes_with_the_client(verifier, location, impostor):
    verifier.verify("alice", impostor, reference="the bank's case", line="the third trunk")
    assert not any(text in Path(location).read_bytes() for text in (b"bank's", b"third trunk"))
    verifier.delete("alice")
    with verifier.store.transaction() as tables:
        assert tables.db.execute("SELECT count(*) FROM terms").fetchone() == (1,)
    assert [(event.kind, event.name) for event in verifier.events().events] == [("deletion", None)]


def test_events_of_an_earlier_store_are_found_before_and_after_its_upgrade_and_a_new_key(tmp_path):
    fixture, key = Path(__file__).parents[1] / "store/format-2.db", MasterKey(b"the key of the fixtures")
    with Verifier(Store(shutil.copy(fixture, tmp_path), key=key)) as verifier:
        for change in (lambda: None, lambda: verifier.unlock("Zoë"), lambda: verifier.store.decrypt()):
            change()
            assert [event.name for event in verifier.events(kind="attempt").events] == ["Zoë"]


@on_sqlite
def test_audio_that_is_sent_again_gets_its_first_answer(verifier, takes, code_of):
    silence = load(bytes(16_000), raw_format="s16le:8000")
    sessions, ticket = verifier.sessions, verifier.sessions.start_attempt("alice")
    answers = [
        sessions.present(ticket.id, each, token=ticket.token) for each in [silence] * 4 + takes[3:4] * 2
    ]
    assert answers[:4] == answers[:1] * 4 and answers[4] == answers[5] and answers[5].accepted
    assert code_of(sessions.present, ticket.id, takes[4], token=ticket.token) == "session-over"
    assert [event.presentations for event in verifier.history("alice")[1:]] == [2]


@on_sqlite
def test_replacing_a_voiceprint_says_how_like_the_old_voice_the_new_one_is(verifier, takes):
    assert verifier.history("alice")[0].likeness is None
    assert verifier.enroll("alice", takes[2:], replace=True).likeness > 2


def test_a_strangers_voice_replaces_a_client_only_on_the_record(corpora, tmp_path):
    def takes(speaker):
        return [corpora / f"words/audio/{speaker}/{speaker}-signal-0{number}.flac" for number in (1, 2, 3)]

    with Verifier.open(tmp_path / "clients.db") as verifier:
        verifier.enroll("bo", takes("wrd16"))
        ticket = verifier.sessions.start_enrolment("bo", replace=True)
        # The client's own takes are refused among the stranger's, and must not vouch for those.
        given = [*takes("wrd02")[:2], *takes("wrd16"), *takes("wrd16"), takes("wrd02")[2]]
        steps = [verifier.sessions.add_take(ticket.id, take, token=ticket.token) for take in given]
        assert (steps[-1].state, steps[-1].likeness) == ("done", None)
        assert verifier.sessions.enrolment(ticket.id).likeness == verifier.history("bo")[-1].likeness < 0


@on_sqlite
def test_a_client_can_be_given_what_is_held_and_looking_is_an_event(verifier, takes):
    verifier.trace("alice", takes[3], by="desk")
    data = json.loads(json.dumps(verifier.client_data("alice", by="shop")))
    assert [(event["kind"], event["key"]) for event in data["history"]] == [
        ("enrolment", None),
        ("evidence", "desk"),
    ]
    assert (data["fingerprints"]["enrolment"], data["voiceprints"]["bytes"]) == (3, {"first": data["size"]})
    assert verifier.history("alice")[-1].kind == "data"


def test_names_are_found_whatever_their_spelling_with_the_exact_one_first(location):
    with Verifier.open(location) as verifier:
        with verifier.store.transaction("create") as tables:
            for name in ("Alice", "José", "Li", "Lisa", "li"):
                tables.add(Bundle.new(name, b"voice", b"world"))

        def found(*search, **page):
            return [client.name for client in verifier.clients(*search, **page)]

        assert found("li") == ["li", "Li", "Lisa", "Alice"] and found("li", offset=1, limit=2) == [
            "Li",
            "Lisa",
        ]
        assert found("jose") == found("Jose\u0301") == found(offset=1, limit=1) == ["José"]
        assert found("%") == found(offset=9) == []


@on_sqlite
def test_a_restored_store_catches_up_with_deletions_and_revocations(verifier, location, takes, tmp_path):
    verifier.enroll("bob", takes[:3])
    secrets = [verifier.keys.create(label, "app") for label in ("shop", "leaked")]
    verifier.export_client("alice", file := tmp_path / "alice.client", with_model=False)
    verifier.delete("alice"), verifier.import_client(file)
    backup = shutil.copy(location, tmp_path / "backup.db")
    verifier.delete("bob"), verifier.keys.revoke("leaked")
    with Verifier.open(backup) as restored:
        assert (restored.catch_up(location), restored.catch_up(location)) == ((1, 1), (0, 0))
        assert [client.name for client in restored.clients()] == ["alice"]
        assert [bool(restored.keys.find(secret)) for secret in secrets] == [True, False]
