import numpy as np
import pytest

from picasso.world.network import Layer, _run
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


@pytest.mark.parametrize("options", [{"outputs": 6, "dilation": 3}, {"outputs": 4, "stride": 2}])
def test_numpy_gives_what_pytorch_gives(training, options):
    import torch

    torch.manual_seed(0)
    block, inputs = training._Block(6, taps=3, **options), 2 * torch.randn(4, 6, 15) + 1
    block(inputs)  # gives the normalisation something to remember
    expected = block.eval()(inputs)[0].T.detach().numpy()
    np.testing.assert_allclose(block.export()(inputs[0].T.numpy()), expected, atol=1e-5)


def test_the_phone_network_learns_its_labels(training):
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=200).repeat(10)
    inputs = (rng.standard_normal((4, 12))[labels] + rng.standard_normal((2000, 12))).astype(np.float32)
    network = training.train_phone_network(inputs, labels, states=4, steps=25)
    assert (_run(network.layers, inputs).argmax(axis=1) == labels).mean() > 0.9


def test_the_voice_network_puts_a_speakers_utterances_together(training):
    rng = np.random.default_rng(0)
    speakers, voices = np.arange(24) % 4, rng.standard_normal((4, 12))
    said = [(voices[speaker] + rng.standard_normal((60, 12))).astype(np.float32) for speaker in speakers]
    network = training.train_voice_network(said, speakers, steps=25)
    vectors = unit_length(np.array([network.embed(network.describe(utterance)) for utterance in said]))
    assert (speakers[(vectors @ vectors.T - np.eye(24)).argmax(axis=1)] == speakers).all()


def test_a_projection_plays_down_what_varies_within_groups():
    rng = np.random.default_rng(0)
    groups = [rng.standard_normal(2) + rng.standard_normal((50, 2)) * [10, 0.1] for _ in range(9)]
    gains = np.linalg.norm(Projection.within_groups(groups).matrix, axis=1)
    assert gains[1] > 4 * gains[0]
