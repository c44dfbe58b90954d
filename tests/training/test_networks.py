import numpy as np
import pytest

from picasso.audio import RATE
from picasso.features import FrontEnd
from picasso.networks.projection import Projection, unit_length
from picasso.networks.speech import INPUT_SCALE, INPUT_SHIFT, VoiceNetwork
from picasso.training.augmentation import Augmenter, Harshness


@pytest.fixture(scope="module")
def training():
    pytest.importorskip("torch", reason="training the networks needs the `train` extra")
    from picasso.training import networks

    return networks


@pytest.mark.parametrize("filters", [False, True])
def test_a_graph_gives_what_pytorch_gives_at_any_length(training, filters):
    import torch

    torch.manual_seed(0)
    network, inputs = training.VoiceEncoder(15, 8, filters=filters), 2 * torch.randn(4, 21, 15) + 1
    network(inputs)  # gives the normalisations something to remember
    exported = VoiceNetwork(training.export(network, 15))
    for length in (1, 8, 21):
        for ours, theirs in zip(
            exported.embed(inputs[0, :length].numpy()), network.eval()(inputs[:, :length]), strict=True
        ):
            np.testing.assert_allclose(ours, theirs[0].detach(), atol=1e-4)


def test_the_phone_network_learns_its_labels(training):
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=200).repeat(9)
    inputs = (rng.standard_normal((4, 12))[labels] + rng.standard_normal((1800, 12))).astype(np.float32)
    network = training.train_phone_network(inputs, labels, np.ones(1800), np.array, states=4, steps=25)
    assert (network.log_posteriors(inputs).argmax(axis=1) == labels).mean() > 0.9


@pytest.mark.parametrize("filters", [False, True])
def test_a_voice_network_puts_a_speakers_utterances_together(training, filters):
    rng = np.random.default_rng(0)
    speakers, voices = np.arange(24) % 4, rng.standard_normal((4, 12))
    said = [(voices[speaker] + rng.standard_normal((60, 12))).astype(np.float32) for speaker in speakers]
    network = training.train_voice_network(said, speakers, np.ones(24), np.array, filters=filters, steps=15)
    vectors = unit_length(np.array([network.embed(utterance).vector for utterance in said]))
    assert (speakers[(vectors @ vectors.T - np.eye(24)).argmax(axis=1)] == speakers).all()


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


def test_a_projection_plays_down_what_varies_within_groups():
    rng = np.random.default_rng(0)
    groups = [rng.standard_normal(2) + rng.standard_normal((50, 2)) * [10, 0.1] for _ in range(9)]
    gains = np.linalg.norm(Projection.within_groups(groups).matrix, axis=1)
    assert gains[1] > 4 * gains[0]
