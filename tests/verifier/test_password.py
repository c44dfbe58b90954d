import json
from dataclasses import replace

import numpy as np
import pytest

from picasso import PicassoError, Risk, Verifier
from picasso.audio import RATE, load
from picasso.audio.simulate import add_noise
from picasso.errors import ClientExistsError, EnrolmentError, UnknownClientError
from picasso.formats.files import load_world

SILENCE = (np.zeros(RATE), RATE)


@pytest.fixture(scope="module")
def takes(demo):
    return [demo(f"client-{number}") for number in (1, 2, 3)]


@pytest.fixture(scope="module")
def verifier(tmp_path_factory, takes):
    with Verifier.open(tmp_path_factory.mktemp("store") / "clients.db", guarded=False) as opened:
        opened.enroll("alice", takes)
        yield opened


@pytest.mark.parametrize(
    "options",
    [{}, {"transcriber": "hmm"}, {"transcriber": "alisp"}, {"graph": True}, {"text": "seven yellow lemons"}],
)
def test_the_client_is_accepted_and_another_voice_or_phrase_is_not(verifier, demo, takes, options):
    verifier.enroll("bob", takes, replace=True, **options)
    results = [
        verifier.verify("bob", demo(name)) for name in ("client-4", "impostor-1", "client-wrong-phrase")
    ]
    assert [result.reason for result in results] == ["match", "voice-mismatch", "phrase-mismatch"]
    assert [bool(result) for result in results] == [True, False, False]


def test_a_path_bytes_and_samples_give_one_result(verifier, demo):
    path = demo("client-4")
    results = [
        verifier.verify("alice", audio) for audio in (path, path.read_bytes(), (load(path).samples, RATE))
    ]
    assert [result.llr for result in results] == pytest.approx([results[0].llr] * 3, abs=1e-3)


def test_the_threshold_is_the_callers(verifier, demo):
    result = verifier.verify("alice", demo("client-4"), risk=Risk(0.5, 1e30, 1), limit=1)
    assert (result.decision, result.threshold) == ("reject", pytest.approx(np.log(1e30)))


def test_half_the_password_is_not_the_password(verifier, demo):
    samples = load(demo("client-4")).samples
    middle = np.searchsorted(np.cumsum(samples**2), np.sum(samples**2) / 2)
    for part in (samples[:middle], samples[middle:]):
        assert not verifier.verify("alice", (part, RATE), limit=1)


def test_silence_is_asked_for_again_and_then_rejected(verifier, demo):
    first, last = verifier.verify("alice", SILENCE), verifier.verify("alice", *[SILENCE] * 3)
    assert (first.decision, first.reason, last.decision, last.llr) == ("repeat", "no-speech", "reject", None)
    assert json.loads(json.dumps(first.to_dict(), allow_nan=False))["snr_db"] is None
    assert (
        verifier.verify("alice", SILENCE, demo("client-4")).llr
        == verifier.verify("alice", demo("client-4")).llr
    )


def test_one_recording_is_one_presentation_and_a_decided_attempt_is_over(verifier, demo):
    # With the threshold just above the llr, the decision is as unsure as it can be.
    risk = Risk(0.5, np.exp(verifier.verify("alice", demo("client-4")).llr + 0.01), 1)
    attempt = verifier.attempt("alice", risk=risk, limit=2)
    first = attempt.present(demo("client-4"))
    assert first.decision == "repeat"
    again = attempt.present((0.5 * load(demo("client-4")).samples, RATE))
    assert (again.decision, again.llr, again.presentations) == ("reject", pytest.approx(first.llr), 2)
    with pytest.raises(PicassoError, match="decided"):
        attempt.present(demo("client-1"))


def test_any_error_is_raised_and_never_an_acceptance(verifier, demo):
    with pytest.raises(PicassoError, match="presentation 2"):
        verifier.verify("alice", demo("client-4"), b"not audio")
    with pytest.raises(UnknownClientError):
        verifier.verify("nobody", demo("client-4"))


def spoilt(samples, how):
    rng = np.random.default_rng(0)
    return {
        "no speech": np.zeros(RATE),
        "clipped": np.clip(30 * samples, -1, 1),
        "too noisy": add_noise(samples, rng.standard_normal(RATE).astype(np.float32), 3, rng),
        "cut off": samples[: np.abs(samples[: len(samples) * 45 // 100]).argmax() + 100],
    }[how]


@pytest.mark.parametrize("fault", ["no speech", "clipped", "too noisy", "cut off"])
def test_a_bad_take_is_named_with_its_fault(verifier, takes, fault):
    with pytest.raises(EnrolmentError, match=f"take 2: .*{fault}"):
        verifier.enroll("carol", [takes[0], (spoilt(load(takes[1]).samples, fault), RATE), takes[2]])
    assert "carol" not in [client.name for client in verifier.clients()]


@pytest.mark.parametrize("place", [0, 1, 2])
def test_the_take_of_another_phrase_is_the_one_named(verifier, demo, takes, place):
    with pytest.raises(EnrolmentError, match=r"^\S*wrong-phrase.flac: is not the same phrase"):
        verifier.enroll("carol", [*takes[:place], demo("client-wrong-phrase"), *takes[place:2]])


def test_every_bad_take_is_listed_by_its_index_and_code(verifier, demo, takes):
    clipped = spoilt(load(takes[1]).samples, "clipped"), RATE
    for given, faults in (
        ([SILENCE, takes[0], clipped, takes[0]], [(0, "no-speech"), (2, "clipped"), (3, "copy")]),
        ([*takes, demo("client-wrong-phrase")], [(3, "other-phrase")]),
    ):
        with pytest.raises(EnrolmentError) as raised:
            verifier.enroll("carol", given)
        assert [fault[:2] for fault in raised.value.faults] == faults


def test_too_few_too_many_repeated_takes_and_a_taken_name_are_refused(verifier, takes):
    for given, message in (
        (takes[:1], "at least two"),
        (takes[0], "at least two"),
        (takes * 34, "at most 100"),
    ):
        with pytest.raises(PicassoError, match=message):
            verifier.enroll("carol", given)
    with pytest.raises(EnrolmentError, match="same recording"):
        verifier.enroll("carol", [*takes[:2], (0.3 * load(takes[0]).samples, RATE)])
    with pytest.raises(ClientExistsError):
        verifier.enroll("alice", takes)


def test_one_short_word_is_a_weak_password(verifier, corpora, takes):
    short = sorted((corpora / "commands/audio/cmd068").glob("*-no-*"))
    weak, longer = verifier.enroll("dan", short), verifier.enroll("erin", takes)
    assert (weak.strength, longer.advice) == ("weak", None)
    assert "longer" in weak.advice


def test_a_client_keeps_the_world_model_that_made_it(tmp_path, shipped, demo, takes):
    def halved(ratio):
        return replace(
            ratio, checks=tuple(replace(check, weights=check.weights / 2) for check in ratio.checks)
        )

    harsher = {
        name: replace(each, speaker=halved(each.speaker))
        for name, each in shipped.calibration.passwords.items()
    }
    replace(shipped, calibration=replace(shipped.calibration, passwords=harsher)).save(tmp_path / "old.world")
    with Verifier.open(tmp_path / "clients.db", world=tmp_path / "old.world", guarded=False) as earlier:
        earlier.enroll("old", takes)
        before = earlier.verify("old", demo("client-4"))
    (tmp_path / "old.world").unlink()
    with Verifier.open(tmp_path / "clients.db", guarded=False) as later:
        later.enroll("new", takes)
        assert later.verify("old", demo("client-4")) == before
        assert later.verify("new", demo("client-4")).speaker_llr == pytest.approx(2 * before.speaker_llr)


def test_export_and_import_give_the_same_result_in_a_new_store(verifier, tmp_path, demo):
    verifier.export_client("alice", tmp_path / "alice.client")
    with Verifier.open(tmp_path / "new.db", guarded=False) as other:
        assert other.import_client(tmp_path / "alice.client") == "alice"
        assert replace(other.client("alice"), used="") == replace(verifier.client("alice"), used="")
        assert other.verify("alice", demo("client-5")) == verifier.verify("alice", demo("client-5"))


def test_the_text_is_not_stored(tmp_path, takes):
    with Verifier.open(tmp_path / "clients.db", guarded=False) as fresh:
        fresh.enroll("alice", takes, text="seven yellow lemons")
    assert b"lemons" not in (tmp_path / "clients.db").read_bytes()


def test_the_shipped_model_is_small_and_a_damaged_one_is_refused(shipped, tmp_path):
    assert len(shipped.data) <= 15_000_000
    (tmp_path / "cut.world").write_bytes(shipped.data[:-1000])
    with pytest.raises(PicassoError, match=r"cut\.world: the world model is damaged"):
        load_world(tmp_path / "cut.world")
