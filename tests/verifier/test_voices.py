"""Voice networks are data: a name, a network and a back end."""

from dataclasses import replace

import numpy as np
import pytest
from onnx import parser

from picasso import Verifier
from picasso.audio import RATE, Recording, load
from picasso.audio.recording import WIDE_RATE
from picasso.corpus import Utterance
from picasso.engine import enrolling
from picasso.engine.enrolling import EnrolmentState
from picasso.engine.model import WorldModel
from picasso.networks.embedder import Embedder
from picasso.networks.graph import Graph
from picasso.networks.projection import Projection
from picasso.scoring import BackEnd, Check
from picasso.training.calibration.fitting import passwords_for
from picasso.training.calibration.renditions import Rendition
from picasso.world import Take
from picasso.world.voices import SampleVoice

# Each band's spread over time.
SPREAD = """
<ir_version: 8, opset_import: ["" : 17]>
spread (float[1, T, 80] feats) => (float[1, 80] embs) { embs = ReduceL2 <axes = [1], keepdims = 0> (feats) }
"""


def reading(calibration, name, weight):
    def changed(fusion):
        (check,) = fusion.speaker.checks
        more = Check((*check.measures, name), np.insert(check.weights, -1, weight, axis=0))
        return replace(fusion, speaker=replace(fusion.speaker, checks=(more,)))

    return replace(calibration, passwords={key: changed(each) for key, each in calibration.passwords.items()})


@pytest.fixture(scope="module")
def four(shipped):
    """The shipped model with two more voices, of which the calibration reads the last."""
    voice = SampleVoice(Embedder(Graph(parser.parse_model(SPREAD).SerializeToString())))
    added = {"third": voice, "fourth": voice}
    back_ends = shipped.calibration.back_ends | dict.fromkeys(added, BackEnd())
    return WorldModel(
        replace(shipped.extractor, voices=shipped.extractor.voices | added),
        replace(reading(shipped.calibration, "fourth", 2.0), back_ends=back_ends),
    )


def test_a_fourth_network_needs_no_code_and_a_new_back_end_no_new_enrolment(four, demo, tmp_path):
    takes = [demo(f"client-{number}") for number in (1, 2, 3, 4)]
    raw = np.array([Take.of(four.extractor, load(take)).vector("fourth") for take in takes])

    def cosine(vectors):
        units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return units[:3].mean(axis=0) @ units[3] / np.linalg.norm(units[:3].mean(axis=0))

    mean = np.full(80, raw.mean(), np.float32)
    back_ends = four.calibration.back_ends | {
        "fourth": BackEnd(Projection(mean, np.eye(80, dtype=np.float32)))
    }
    replace(four.calibration, back_ends=back_ends, extractor_id=four.extractor.id).save(tmp_path / "centred")
    four.save(tmp_path / "four.world")
    with Verifier.open(tmp_path / "clients.db", guarded=False) as verifier:
        verifier.enroll("two", takes[:3])
        without = verifier.verify("two", takes[3]).speaker_llr
    with Verifier.open(tmp_path / "clients.db", world=tmp_path / "four.world", guarded=False) as verifier:
        verifier.enroll("four", takes[:3])
        assert verifier.verify("four", takes[3]).speaker_llr == pytest.approx(
            without + 2 * cosine(raw), abs=0.01
        )
        assert verifier.recalibrate(tmp_path / "centred") == 1
        centred = verifier.verify("four", takes[3]).speaker_llr
        assert centred == pytest.approx(without + 2 * cosine(raw - mean), abs=0.01)
        assert cosine(raw) - cosine(raw - mean) > 0.01
        assert verifier.update("four", [demo("client-5")]).added == 1


def test_a_new_calibration_reads_every_voice_of_its_base(four):
    assert {"voice_cubed", "taught_ratio", "third", "fourth"} <= {
        *passwords_for(four.calibration.back_ends).reads
    }


def test_a_session_with_an_outside_network_finishes_on_a_line_with_an_echo(four, demo):
    echo = 0.25 * load(demo("impostor-1")).samples[::-1]
    state, enrolled = enrolling.start(four, "password"), None
    for number in range(1, 5):
        take = Recording(np.concatenate([echo, load(demo(f"client-{number}")).samples]))
        state, enrolled = enrolling.add(four, EnrolmentState.from_bytes(state.to_bytes()), take)
    # The network had heard the echo in the first take before anything could show that it was one.
    assert enrolled and state.step.kept == (2, 3, 4)


def upper_band(recording):
    return np.abs(np.fft.rfft(recording.wide, WIDE_RATE * 8))[8 * 5000 : 8 * 7000].std()


@pytest.fixture(scope="module")
def wide(demo, tmp_path_factory):
    """A take with a hiss above the telephone band."""
    import soundfile
    import soxr

    samples = soxr.resample(load(demo("client-1")).samples, RATE, WIDE_RATE)
    samples += 0.2 * np.abs(samples) * np.sin(np.arange(len(samples)) * 2 * np.pi * 6000 / WIDE_RATE)
    soundfile.write(path := tmp_path_factory.mktemp("wide") / "take.wav", samples, WIDE_RATE)
    return path


def test_cutting_out_a_beep_keeps_the_wide_band(four, wide):
    clean = load(wide)
    beep = (0.2 * np.sin(np.arange(WIDE_RATE // 2) * 2 * np.pi * 1000 / WIDE_RATE)).astype(np.float32)
    beeped = load((np.concatenate([beep, clean.wide]), WIDE_RATE))
    assert four.extractor.settings.hearing.tones(beeped.samples) is not beeped.samples
    (ours, rate), (theirs, _) = (
        Take.of(four.extractor, each).voiced_samples(WIDE_RATE) for each in (beeped, clean)
    )
    assert rate == WIDE_RATE
    assert upper_band(Recording(ours, wide=ours)) == pytest.approx(
        upper_band(Recording(theirs, wide=theirs)), rel=0.3
    )


@pytest.mark.parametrize(
    "how", [{"tight": True}, {"snr_db": 20.0}, {"disturbance": "beep"}, {"disturbance": "late start"}]
)
def test_a_development_trial_keeps_the_wide_band(wide, how):
    take = Utterance("take", wide)
    heard = Rendition((take,), **how).load(np.ones(RATE, np.float32))
    assert len(heard.wide) == 2 * len(heard.samples)
    assert upper_band(heard) == pytest.approx(upper_band(take.load()), rel=0.3)
