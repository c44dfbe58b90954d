import numpy as np
import pytest

from picasso.audio import RATE
from picasso.features import FrontEnd
from picasso.networks.projection import unit_length
from picasso.networks.speech import INPUT_SCALE, INPUT_SHIFT, VoiceNetwork
from picasso.training.networks.augmentation import Augmenter, Harshness
from picasso.training.networks.crops import Crops
from picasso.training.networks.distillation import Lessons
from picasso.training.networks.examples import Examples, Talker


@pytest.fixture(autouse=True)
def torch():
    return pytest.importorskip("torch", reason="training the networks needs the `train` extra")


@pytest.mark.parametrize("centred", [False, True])
def test_a_graph_gives_what_pytorch_gives_at_any_length(torch, centred):
    from picasso.training.networks.architectures import VoiceEncoder, export

    torch.manual_seed(0)
    network = VoiceEncoder(15, 8, width=16, dilations=(1, 2), centred=centred)
    network(inputs := 2 * torch.randn(4, 21, 15) + 1)  # gives the normalisations something to remember
    exported = VoiceNetwork(export(network, 15))
    for length in (1, 8, 21):
        for ours, theirs in zip(
            exported.embed(inputs[0, :length].numpy()), network.eval()(inputs[:, :length]), strict=True
        ):
            np.testing.assert_allclose(ours, theirs[0].detach(), atol=1e-4)
    coloured = inputs[0].numpy() + np.append(np.linspace(-1, 1, 13), [0, 0]).astype(np.float32)
    same = np.allclose(exported.embed(coloured).vector, exported.embed(inputs[0].numpy()).vector, atol=1e-4)
    assert same == centred


def test_the_phone_network_learns_its_labels_from_those_that_are_known():
    from picasso.training.networks.classifiers import Labelled, train_phone_network

    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=200).repeat(9)
    inputs = (rng.standard_normal((4, 12))[labels] + rng.standard_normal((1800, 12))).astype(np.float32)
    speech = Labelled(np.stack([inputs, inputs], axis=1), np.where(np.arange(1800) < 1200, labels, -1))
    sounds = Labelled(inputs[:300], labels[:300])
    network = train_phone_network(speech, np.ones(1800), sounds, np.array, states=4, steps=25)
    assert (network.log_posteriors(inputs).argmax(axis=1) == labels)[1200:].mean() > 0.85


@pytest.fixture
def crops(monkeypatch):
    """Six passages of each of four voices, each with one crop of its 40 voiced frames."""
    monkeypatch.setattr("picasso.training.networks.speakers.BATCH_FRAMES", 800)
    rng, speakers = np.random.default_rng(0), np.arange(24) % 4
    inputs = rng.standard_normal((4, 12))[speakers.repeat(50)] * rng.choice([-1, 1], (1200, 1))
    inputs = (inputs + 0.3 * rng.standard_normal((1200, 12))).astype(np.float16)
    passages, cuts = ([(speakers[n], n, 50) for n in range(24)], [(n, 0, 40) for n in range(24)])
    voiced = np.arange(1200) % 50 >= 10
    examples = Examples(
        np.stack([inputs, -inputs], axis=1), np.zeros(1200), voiced, np.array(passages), np.array(cuts)
    )
    return Crops(examples, [Talker(0, str(speaker), 1.0, ()) for speaker in range(4)])


def vectors_of(network, crops):
    clean = crops.inputs(np.arange(24), np.zeros(24, bool)).astype(np.float32)
    return unit_length(np.array([network.embed(crop).vector for crop in clean]))


def as_floats(crops):
    return crops.astype(np.float32)


def test_a_crop_is_the_voiced_frames_of_its_passage_as_heard_on_the_chosen_line(crops):
    found = crops.inputs(np.array([3, 5]), np.array([False, True]))
    np.testing.assert_array_equal(
        found, [crops.examples.inputs[160:200, 0], crops.examples.inputs[260:300, 1]]
    )


def test_the_speaker_network_puts_a_speakers_crops_together(crops):
    from picasso.training.networks.speakers import train_speaker_network

    vectors = vectors_of(train_speaker_network(crops, None, as_floats, steps=40), crops)
    assert (crops.voices[(vectors @ vectors.T - np.eye(24)).argmax(axis=1)] == crops.voices).all()


def test_a_pupil_gives_its_teachers_vectors(crops):
    from picasso.training.networks.speakers import train_pupil

    wanted = (np.eye(4, dtype=np.float32) - 0.25)[crops.voices]
    lessons = Lessons(wanted, wanted.repeat(20, axis=0).astype(np.float16))
    vectors = vectors_of(train_pupil(crops, lessons, as_floats, steps=60), crops)
    assert (vectors.argmax(axis=1) == crops.voices).all()


def test_the_augmenter_adds_noise_at_the_stated_snr_and_echoes_only_after_the_sound():
    rng, front_end = np.random.default_rng(0), FrontEnd()
    crowd, energies = rng.standard_normal(2 * RATE, np.float32), np.tile(front_end.floor, (200, 30, 1))
    energies[:, 10] += 1 / front_end.filters
    crops = np.pad((np.log(energies) + INPUT_SHIFT) / INPUT_SCALE, ((0, 0), (0, 0), (0, 2)))

    def heard(harshness):
        whole = Augmenter(front_end, crowd, harshness, rng)(crops)[50:, :, :-2]  # the first have bands hidden
        return (np.exp(whole * INPUT_SCALE - INPUT_SHIFT) - front_end.floor).sum(axis=2)

    noise_db = 10 * np.log10(heard(Harshness(1, 20, 0, 0, 0))[:, 11:].mean(axis=1) / 0.7)
    assert np.median(noise_db) == pytest.approx(-25, abs=1.5)
    echoed = heard(Harshness(0, 0, 0, 0, 1))
    assert np.abs(echoed[:, :10]).max() < 1e-6 and echoed[:, 11].min() > 1e-4
