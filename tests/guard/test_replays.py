import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from picasso import Verifier
from picasso.audio import RATE, Recording, load, simulate
from picasso.audio.codecs import through_codec
from picasso.audio.fingerprints import Stretch, Verdict, fingerprint
from picasso.formats.fingerprints import from_hashes, inherited, read_memory

EARLIER = Path(__file__).parents[1] / "verifier"
WHOLE = (Stretch(0, np.inf),)
FRESH, DOUBTFUL, REPLAYED = Verdict


@pytest.fixture(scope="module")
def stored():
    """What 0.2.0 kept of the recordings in `heard`."""
    made = json.loads(Path(__file__).with_name("format-2.json").read_text())
    return {name: bytes.fromhex(content) for name, content in made.items()}


@pytest.fixture(scope="module")
def heard():
    return {name: load(EARLIER / f"format-1/{name}.flac") for name in ("client", "impostor", "digits")}


@pytest.fixture
def alice(tmp_path, takes):
    with Verifier.open(tmp_path / "clients.db") as verifier:
        verifier.enroll("alice", takes[:3])
        yield verifier


def coded(recording, codec="ulaw", lead=321):
    return Recording(through_codec(np.pad(recording.samples, (lead, 0)), codec))


def faster(recording, factor=1.03):
    return Recording(simulate.change_speed(recording.samples, factor))


def noisy(recording):
    rng = np.random.default_rng(0)
    return Recording(simulate.add_noise(recording.samples, rng.standard_normal(RATE, np.float32), 20, rng))


def played(samples):
    rng = np.random.default_rng(0)
    heard = simulate.handset(simulate.reverberate(np.pad(samples, (777, 999)), rng), rng)
    return through_codec(simulate.add_noise(heard, simulate.coloured_noise(RATE, rng), 25, rng), "gsm")


def test_a_login_played_a_little_faster_is_a_replay(corpora, shared, tmp_path):
    signal = [corpora / f"words/audio/wrd16/wrd16-signal-{take:02}.flac" for take in range(1, 6)]
    with Verifier.open(tmp_path / "clients.db") as verifier:
        verifier.enroll("wrd16", signal[:3])
        assert verifier.verify("wrd16", signal[3]).accepted
        assert verifier.verify("wrd16", shared("cases/faster.flac")).reason == "replayed"
        assert verifier.verify("wrd16", signal[4]).accepted


def test_a_take_that_enrolled_is_a_replay_at_another_speed(alice, takes):
    assert alice.verify("alice", faster(takes[1])).reason == "replayed"


def test_a_partly_known_recording_is_asked_for_again_and_counts_for_nothing(alice, takes):
    known, new = faster(takes[0]).samples, takes[3].samples
    part = Recording(np.concatenate([known[: len(known) * 2 // 5], new[len(new) * 2 // 5 :]]))
    attempt = alice.attempt("alice")
    doubted = attempt.present(part)
    assert (doubted.decision, doubted.reason) == ("repeat", "unclear")
    assert attempt.present(takes[4]).accepted
    assert alice.verify("alice", part, limit=1).decision == "reject"


def test_a_login_that_also_updated_stays_a_replay(alice, takes):
    assert alice.verify("alice", coded(takes[3])).accepted
    assert alice.update("alice", [takes[3]]).added == 1
    assert alice.update("alice", [faster(takes[3])]).added == 0
    for again in (coded(takes[3], "gsm", 99), Recording(played(takes[3].samples))):
        assert alice.verify("alice", again).reason == "replayed"


def test_a_take_stays_a_replay_when_its_copy_enrols_again(alice, takes):
    alice.enroll("alice", [coded(take) for take in takes[:3]], replace=True)
    assert alice.verify("alice", coded(takes[0], "gsm", 99)).reason == "replayed"


def test_an_answer_spliced_from_earlier_ones_is_rejected(amal, say, tmp_path):
    with Verifier.open(tmp_path / "clients.db") as verifier:
        verifier.import_client(amal)

        def answer(take, channel=np.asarray):
            prompt = verifier.prompt("amal")
            return verifier.verify("amal", (channel(say(prompt, take)[0]), RATE), prompt=prompt)

        assert answer(2, played).reason == "replayed"  # from the enrolment
        assert answer(3, lambda samples: simulate.change_speed(samples, 1.04)).reason == "replayed"
        assert answer(5).reason != "replayed"


def test_fingerprints_of_format_2_are_still_recognised(stored, heard):
    memory, third = read_memory([stored["password"], stored["digits"]]), heard["digits"].seconds / 3
    digits = [Stretch(at * third, (at + 1) * third, digit) for at, digit in enumerate("470")]
    assert memory.check(Recording(played(heard["client"].samples)), WHOLE) is REPLAYED
    assert read_memory([stored["digits"]]).check(coded(heard["digits"], lead=9), digits) is REPLAYED
    assert memory.check(heard["impostor"], WHOLE) is FRESH
    assert memory.has_copy(coded(heard["client"])) and memory.check(heard["client"], ()) is REPLAYED


@pytest.mark.parametrize("copy", ["of format 2", "of today's format"])
def test_two_fingerprints_of_one_take_are_no_rivals_if_one_is_of_format_2(stored, heard, copy):
    second = stored["its copy, whole"] if "2" in copy else fingerprint(coded(heard["client"]), WHOLE)
    memory = read_memory([stored["password"], second])
    assert memory.check(coded(heard["client"], "gsm", 99), WHOLE) is REPLAYED


def test_a_voiceprints_hash_is_still_recognised_also_as_a_stored_fingerprint(stored, heard):
    learned = from_hashes(np.frombuffer(stored["hash"] + bytes(128), np.uint8).reshape(2, -1))
    voiceprints = [SimpleNamespace(learned=(b"a mark..", *learned))] * 2
    assert len(learned) == 1 and inherited(voiceprints, [(b"a later one", False)]) == list(learned)
    assert inherited(voiceprints, [(b"one of an enrolment", True)]) == []
    for memory in (read_memory(learned), read_memory([stored["digits"], *learned])):
        assert memory.check(coded(heard["client"], "gsm"), WHOLE) is REPLAYED
        assert memory.check(noisy(heard["client"]), WHOLE) is not FRESH
        assert memory.check(heard["impostor"], WHOLE) is FRESH
        again = coded(heard["client"])
        assert memory.plus(fingerprint(heard["impostor"])).has_copy(again, among=learned)
        assert not memory.has_copy(again, among=[b"a mark.."])


@pytest.mark.parametrize("folder", ["format-1", "format-3"])
def test_a_store_of_an_earlier_release_keeps_protecting_its_client(folder, takes, heard, tmp_path):
    """The client enrolled with the first three takes, and was updated with the fifth."""
    with Verifier.open(shutil.copy(EARLIER / folder / "clients.db", tmp_path)) as verifier:
        assert verifier.update("updated", [coded(takes[0]), coded(takes[4]), heard["client"]]).added == 1
        assert verifier.verify("updated", noisy(takes[1])).reason == "replayed"
        verifier.enroll("updated", takes[2:], replace=True)
        assert verifier.verify("updated", coded(takes[0])).reason == "replayed"
