import io
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from picasso import PicassoError, Risk, Verifier
from picasso.audio import RATE, load
from picasso.client import enrol
from picasso.client.updating import Updating
from picasso.engine.updates import Gate
from picasso.engine.voiceprint import PASSWORD, Voiceprint
from picasso.store import Store
from picasso.world import GARBAGE, Take, infer_phrase
from picasso.world.settings import Enrolling, Settings


@pytest.fixture
def verifier(tmp_path, demo):
    with Verifier.open(tmp_path / "clients.db", guarded=False) as opened:
        opened.enroll("alice", [demo(f"client-{number}") for number in (1, 2, 3)])
        yield opened


@pytest.fixture
def stored(tmp_path):
    return lambda: Store(tmp_path / "clients.db").get("alice").voiceprint


@pytest.fixture(scope="module")
def takes(hear):
    return [hear(f"client-{number}") for number in range(1, 6)]


def recoded(path):
    """Quieter, later, and through a lossy codec."""
    file = io.BytesIO()
    soundfile.write(file, 0.4 * np.pad(load(path).samples, (1234, 0)), RATE, format="OGG", subtype="OPUS")
    return file.getvalue()


@pytest.mark.parametrize("relevances", [{"means": 5.0}, {"shift": 3.0}, {"means": 5.0, "shift": 12.0}])
def test_updates_give_what_enrolling_on_all_takes_gives(shipped, takes, relevances):
    extractor = replace(shipped.extractor, settings=Settings(enrolling=Enrolling(relevances)))
    takes = [Take.of(extractor, take.recording) for take in takes]
    phrase = infer_phrase(extractor, takes)
    batch, model = enrol(extractor, phrase, takes), enrol(extractor, phrase, takes[:2])
    for take in takes[2:]:
        model = Updating()(model, take)
    for ours, theirs in zip((model.client, *model.cohort), (batch.client, *batch.cohort), strict=True):
        means = [each.hmm(phrase.hmm(extractor)).mixtures.means for each in (ours, theirs)]
        np.testing.assert_allclose(*means, rtol=3e-3, atol=0.02)
        np.testing.assert_allclose(ours.occupancy.gaussians, theirs.occupancy.gaussians, atol=1e-3)
    np.testing.assert_allclose(model.template.means["sounds"], batch.template.means["sounds"], atol=2e-3)
    np.testing.assert_allclose(model.voices["voice"].takes, batch.voices["voice"].takes, atol=1e-5)
    assert model.takes == 5


def test_an_update_moves_what_enrolment_moves_but_not_pause_or_garbage(shipped, takes):
    client = Updating()(
        enrol(shipped.extractor, infer_phrase(shipped.extractor, takes), takes[:3]), takes[3]
    ).client
    assert (client.means, client.weights, client.variances, client.transitions) == (None,) * 4
    assert client.shifts[GARBAGE + 1 :].any() and not client.shifts[: GARBAGE + 1].any()

    relevances = dict.fromkeys(("means", "weights", "variances", "transitions"), 16.0)
    extractor = replace(shipped.extractor, settings=Settings(enrolling=Enrolling(relevances)))
    takes = [Take.of(extractor, take.recording) for take in takes]
    before = enrol(extractor, infer_phrase(extractor, takes), takes[:3])
    after = Updating()(before, takes[3]).client
    assert not np.allclose(after.transitions, before.client.transitions)
    for name in ("means", "weights", "variances"):
        old, new = getattr(before.client, name), getattr(after, name)
        assert not np.allclose(old[GARBAGE + 1 :], new[GARBAGE + 1 :])
        np.testing.assert_allclose(old[: GARBAGE + 1], new[: GARBAGE + 1], atol=1e-4)


def test_the_cap_holds_the_occupancies_and_lets_old_takes_fade(shipped, takes, hear):
    extractor, other = shipped.extractor, hear("impostor-1")
    capped = free = enrol(extractor, infer_phrase(extractor, takes), takes[:3])
    goal = enrol(extractor, capped.phrase, [other])
    for _ in range(20):
        capped = Updating(memory=4)(capped, other)
        free = Updating(memory=np.inf)(free, other)
    assert (capped.takes, free.takes) == (4, 23)
    frames = goal.client.occupancy.gaussians.sum()
    assert capped.client.occupancy.gaussians.sum() == pytest.approx(4 * frames, rel=0.01)
    gaps = [
        np.abs(each.template.means["cepstra"] - goal.template.means["cepstra"])[GARBAGE + 1 :]
        for each in (capped, free)
    ]
    assert np.median(gaps[0]) < np.median(gaps[1]) / 10


def test_an_update_keeps_the_size_and_can_be_undone(verifier, stored, demo):
    enrolled, before = stored(), verifier.verify("alice", demo("client-4"))
    done = verifier.update("alice", [demo("client-4"), demo("client-5")])
    assert (done.added, done.skipped, done.takes, len(stored())) == (2, (), 5, len(enrolled))
    assert len(enrolled) < 64_000
    assert verifier.verify("alice", demo("client-4")).speaker_llr > before.speaker_llr
    verifier.reset("alice")
    assert stored() == enrolled
    assert verifier.verify("alice", demo("client-4")) == before


def test_a_wrong_phrase_spoils_the_whole_update(verifier, stored, demo):
    enrolled = stored()
    with pytest.raises(PicassoError, match=r"wrong-phrase\.flac: does not say the enrolled password"):
        verifier.update("alice", [demo("client-4"), demo("client-wrong-phrase")])
    with pytest.raises(PicassoError, match="no speech"):
        verifier.update("alice", [(np.zeros(RATE), RATE)])
    assert stored() == enrolled


def test_a_recording_counts_once_even_when_recoded(verifier, stored, demo):
    done = verifier.update("alice", [recoded(demo("client-1")), demo("client-4"), recoded(demo("client-4"))])
    assert (done.added, done.skipped, done.takes) == (1, ("take 1", "take 3"), 4)
    updated = stored()
    assert verifier.update("alice", [demo("client-4")]).added == 0
    assert not verifier.verify("alice", demo("client-2"), adapt=True).adapted
    assert stored() == updated


def test_a_voiceprint_forgets_only_its_oldest_recordings(shipped, takes):
    model = enrol(shipped.extractor, infer_phrase(shipped.extractor, takes), takes[:2])
    marks = [number.to_bytes(8) for number in range(1, 300)]
    voiceprint = Voiceprint({PASSWORD: model}).knowing(marks[:3])
    assert set(voiceprint.learned) == set(marks[:3])
    assert set(voiceprint.knowing(marks[3:]).learned) == set(marks[-256:])


def test_concurrent_updates_are_all_kept(corpora, tmp_path):
    paths = [corpora / f"words/audio/wrd01/wrd01-project-{number:02}.flac" for number in range(1, 8)]

    def update(path):
        with Verifier.open(tmp_path / "clients.db", guarded=False) as own:
            return own.update("bo", [path]).added

    with Verifier.open(tmp_path / "clients.db") as verifier, ThreadPoolExecutor(6) as pool:
        verifier.enroll("bo", paths[:3])
        assert sum(pool.map(update, paths[3:] + paths[3:5])) == 4
        assert verifier.client("bo").takes == 7


def test_adaptation_learns_from_the_client_alone_whatever_the_risk(verifier, stored, demo):
    enrolled, careless = stored(), Risk(cost_fa=1e-30)
    for name in ("impostor-1", "impostor-2", "client-wrong-phrase"):
        result = verifier.verify("alice", demo(name), risk=careless, limit=1, adapt=True)
        assert result.accepted and not result.adapted
    assert verifier.verify("alice", demo("client-4"))
    assert stored() == enrolled
    assert verifier.verify("alice", demo("client-4"), adapt=True).adapted
    assert verifier.client("alice").takes == 4


def test_the_gate_asks_the_enrolled_model_too_and_follows_a_stricter_risk():
    gate = Gate(margin=3, enrolled_margin=1)
    assert gate.opens(5.4, 3.4)
    assert not gate.opens(5.2, 20) and not gate.opens(20, 3.2)
    assert not gate.opens(5.4, 3.4, Risk(cost_fa=100))


def test_adaptation_spares_a_client_who_was_enrolled_anew_meanwhile(verifier, stored, demo):
    attempt = verifier.attempt("alice", adapt=True)
    verifier.enroll("alice", [demo("impostor-1"), demo("impostor-2")], replace=True)
    successor = stored()
    with pytest.raises(PicassoError, match="enrolled anew"):
        attempt.present(demo("client-4"))
    assert stored() == successor


def test_the_commands_update_adapt_and_reset(command, demo):
    def takes():
        return json.loads(command("clients", "show", "alice", "--json")[1])["takes"]

    command("enroll", "alice", demo("client-1"), demo("client-2"), demo("client-3"))
    assert command("update", "alice", demo("client-wrong-phrase"))[0] == command("update", "alice")[0] == 2
    assert (command("update", "alice", demo("client-4"))[0], takes()) == (0, 4)
    assert "not counted again" in command("update", "alice", demo("client-4"))[1]
    options = "--adapt", "--memory", 4.5, "--json", "--unguarded"
    assert json.loads(command("verify", "alice", demo("client-5"), *options)[1])["adapted"]
    assert takes() == 4.5
    assert (command("clients", "reset", "alice")[0], takes()) == (0, 3)
