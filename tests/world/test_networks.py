import numpy as np
import pytest
from scipy.signal import correlate2d

from picasso.audio import RATE
from picasso.features import FrontEnd
from picasso.world.augmentation import Augmenter, Harshness
from picasso.world.layers import Filters, Layer
from picasso.world.network import INPUT_SCALE, INPUT_SHIFT, _run
from picasso.world.projection import Projection, unit_length


@pytest.fixture(scope="module")
def training():
    pytest.importorskip("torch", reason="training the networks needs the `train` extra")
    from picasso.world import network_training

    return network_training


def test_a_layer_is_a_convolution():
    rng = np.random.default_rng(0)
    signal, taps = rng.standard_normal(11).astype(np.float32), np.array([1, 2, -3], np.float32)
    layer = Layer(taps[:, None, None], np.ones(1, np.float32), dilation=2, stride=2)
    expected = np.maximum(np.correlate(signal, [1, 0, 2, 0, -3], "same") + 1, 0)[::2]
    np.testing.assert_allclose(layer(signal[:, None])[:, 0], expected, atol=1e-5)


@pytest.mark.parametrize(("size", "stride", "band_stride"), [(3, 1, 1), (3, 1, 2), (5, 2, 2)])
def test_filters_are_a_convolution(size, stride, band_stride):
    rng = np.random.default_rng(0)
    plane, patch = rng.standard_normal((9, 7), np.float32), rng.standard_normal((size, size), np.float32)
    filters = Filters(Layer(patch.reshape(1, -1, 1), np.ones(1, np.float32)), size, stride, band_stride)
    expected = np.maximum(correlate2d(plane, patch, "same") + 1, 0)[::stride, ::band_stride]
    np.testing.assert_allclose(filters(plane[..., None])[..., 0], expected, atol=1e-5)


@pytest.mark.parametrize("filters", [False, True])
def test_numpy_gives_what_pytorch_gives(training, filters):
    import torch

    torch.manual_seed(0)
    network, inputs = training._Voice(15, 8, filters=filters), 2 * torch.randn(4, 21, 15) + 1
    network(inputs)  # gives the normalisations something to remember
    descriptions, embeddings = (each.detach().numpy() for each in network.eval()(inputs))
    exported = network.export()
    assert exported.reads(13) and not exported.reads(20)
    np.testing.assert_allclose(exported.describe(inputs[0].numpy()), descriptions[0], atol=1e-4)
    np.testing.assert_allclose(exported.embed(descriptions[0]), embeddings[0], atol=1e-4)


def test_the_phone_network_learns_its_labels(training):
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=200).repeat(9)
    inputs = (rng.standard_normal((4, 12))[labels] + rng.standard_normal((1800, 12))).astype(np.float32)
    network = training.train_phone_network(inputs, labels, np.ones(1800), np.array, states=4, steps=25)
    assert (_run(network.layers, inputs).reshape(-1, 4).argmax(axis=1) == labels).mean() > 0.9


@pytest.mark.parametrize("filters", [False, True])
def test_a_voice_network_puts_a_speakers_utterances_together(training, filters):
    rng = np.random.default_rng(0)
    speakers, voices = np.arange(24) % 4, rng.standard_normal((4, 12))
    said = [(voices[speaker] + rng.standard_normal((60, 12))).astype(np.float32) for speaker in speakers]
    network = training.train_voice_network(said, speakers, np.ones(24), np.array, filters=filters, steps=15)
    vectors = unit_length(np.array([network.embed(network.describe(utterance)) for utterance in said]))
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
