"""Small convolutional networks: one for phones, and several for voices."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.features import Frames
from picasso.numerics.kernel import kernel
from picasso.world.layers import Filters, Layer

VOICE_STRIDE = 2
# The frames on each side of speech that a voice network hears.
VOICE_MARGIN = 4
# Log energies are shifted and scaled by these, to about unit size.
INPUT_SHIFT, INPUT_SCALE = 7, 3


def network_input(frames: Frames) -> NDArray[np.float32]:
    """(T, F + 2): the spectrum and `pitch_input`, each of about unit size."""
    return np.concatenate([(frames.spectrum + INPUT_SHIFT) / INPUT_SCALE, pitch_input(frames.pitch)], axis=1)


def pitch_input(pitch: NDArray[np.float32]) -> NDArray[np.float32]:
    """(T, 2): the pitch where it is voiced, and the voicing."""
    inputs = 3 * pitch
    inputs[:, 0] *= np.minimum(np.maximum(2.5 * pitch[:, 1] - 1, 0), 1)
    inputs[:, 1] -= 1.5
    return inputs


def _outputs(layers: tuple[Layer, ...]) -> int:
    if not layers or any(len(first.bias) != second.inputs for first, second in pairwise(layers)):
        raise SettingError("a network needs layers, each with an input for each output of the one before")
    return len(layers[-1].bias)


def _run(layers: tuple[Layer | Filters, ...], values: NDArray[np.float32]) -> NDArray[np.float32]:
    for layer in layers:
        values = layer(values)
    return values


def log_softmax(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(np.maximum(shifted, -40)).sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class PhoneNetwork:
    """Estimates which of the M states of the phone HMMs each frame belongs to.

    Layers with a stride run less often than frames come, and the last one then answers for several frames.
    """

    layers: tuple[Layer, ...]
    log_priors: NDArray[np.float32]  # (M,)

    def __post_init__(self) -> None:
        frames = math.prod(layer.stride for layer in self.layers)
        if self.log_priors.ndim != 1 or _outputs(self.layers) != frames * len(self.log_priors):
            raise SettingError("a phone network needs an output for each state in each frame")

    def log_posteriors(self, frames: Frames) -> NDArray[np.float32]:
        """(T, M)."""
        scores = _run(self.layers, network_input(frames))
        return log_softmax(scores.reshape(-1, len(self.log_priors))[: len(frames)])


@dataclass(frozen=True, eq=False)
class VoiceNetwork:
    """Sums up a voice, whatever it says, in one vector. It takes one step for each `VOICE_STRIDE` frames."""

    filters: tuple[Filters, ...]  # if there are any, the layers read their outputs beside the input
    layers: tuple[Layer, ...]
    output: Layer  # from the mean and deviation of the last layer

    def __post_init__(self) -> None:
        if self.output.inputs != 2 * _outputs(self.layers) or len(self.layers) < 2:
            raise SettingError("a voice network's output needs two inputs for each of the last layer's")
        strides = [each.stride for each in self.filters] + [each.stride for each in self.layers]
        if strides != [VOICE_STRIDE] + [1] * (len(strides) - 1):
            raise SettingError(f"a voice network needs a stride of {VOICE_STRIDE} at its start, and no other")
        channels = [1, *(len(each.layer.bias) for each in self.filters)]
        if [each.inputs for each in self.filters] != channels[:-1]:
            raise SettingError("filters need an input for each output of those before")

    def reads(self, bands: int) -> bool:
        """Whether it fits a spectrum of so many bands."""
        kept = -(-bands // math.prod(each.band_stride for each in self.filters))
        filtered = kept * len(self.filters[-1].layer.bias) if self.filters else 0
        return self.layers[0].inputs == filtered + bands + 2

    def describe(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        """(T / VOICE_STRIDE, H): the last layer but one, from the `network_input` (T, F + 2) of speech."""
        if self.filters:
            planes = _run(self.filters, inputs[:, :-2, None])
            inputs = np.concatenate([planes.reshape(len(planes), -1), inputs[::VOICE_STRIDE]], axis=1)
        return _run(self.layers[:-1], inputs)

    def embed(self, description: NDArray[np.float32]) -> NDArray[np.float32]:
        """(E,), from what `describe` gave."""
        return self.output(_pool(self.layers[-1](description)))[0]


@kernel
def _pool(hidden: NDArray) -> NDArray:
    """(1, 2 H): the means of `hidden` (T, H), and then their deviations."""
    frames, width = hidden.shape
    sums, pooled = np.empty((2, width)), np.empty((1, 2 * width), np.float32)
    sums[:] = 0
    for t in range(frames):
        for i in range(width):
            sums[0, i] += hidden[t, i]
            sums[1, i] += hidden[t, i] * np.float64(hidden[t, i])
    for i in range(width):
        mean = sums[0, i] / frames
        pooled[0, i], pooled[0, width + i] = mean, math.sqrt(max(sums[1, i] / frames - mean * mean, 1e-4))
    return pooled
