"""Small time-delay neural networks."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.features import Frames
from picasso.kernel import kernel
from picasso.lazy import cached_property
from picasso.matrix import Matrix


def network_input(frames: Frames) -> NDArray[np.float32]:
    """(T, F + 2): the spectrum, the pitch where it is voiced, and the voicing, each of about unit size."""
    pitch, voicing = frames.pitch[:, :1], frames.pitch[:, 1:]
    voiced = np.clip(2.5 * voicing - 1, 0, 1)
    return np.concatenate([(frames.spectrum + 7) / 3, 3 * pitch * voiced, 3 * voicing - 1.5], axis=1)


@dataclass(frozen=True, eq=False)
class Layer:
    """A convolution over time, with zeros beyond both ends."""

    weights: NDArray[np.float32]  # (taps, inputs, outputs)
    bias: NDArray[np.float32]  # (outputs,)
    dilation: int = 1
    stride: int = 1
    rectified: bool = True
    residual: bool = False

    def __post_init__(self) -> None:
        if self.weights.ndim != 3 or not self.weights.size or self.bias.shape != self.weights.shape[2:]:
            raise SettingError("a layer needs weights (taps, inputs, outputs) and a bias for each output")
        if not (1 <= self.dilation <= 64 and 1 <= self.stride <= 64):
            raise SettingError("a layer's dilation and stride must be from 1 to 64")
        if self.residual and (self.stride, self.weights.shape[1]) != (1, len(self.bias)):
            raise SettingError("a residual layer needs a stride of 1, and as many outputs as inputs")

    @property
    def inputs(self) -> int:
        return self.weights.shape[1]

    def __call__(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        outputs = self._matrix.convolve(inputs, dilation=self.dilation, stride=self.stride)
        _activate(outputs, self.bias, self.rectified, inputs if self.residual else outputs[:0])
        return outputs

    @cached_property
    def _matrix(self) -> Matrix:
        return Matrix(self.weights)


@kernel
def _activate(outputs: NDArray, bias: NDArray, rectified: bool, residuals: NDArray) -> None:
    """In place. `residuals` has the shape of `outputs`, or no rows."""
    floor = np.float32(0 if rectified else -np.inf)
    for t in range(len(outputs)):
        for i in range(len(bias)):
            value = outputs[t, i] + bias[i]
            outputs[t, i] = floor if value < floor else value
        for i in range(len(bias) if len(residuals) else 0):
            outputs[t, i] += residuals[t, i]


def _outputs(layers: tuple[Layer, ...]) -> int:
    if not layers or any(len(first.bias) != second.inputs for first, second in pairwise(layers)):
        raise SettingError("a network needs layers, each with an input for each output of the one before")
    return len(layers[-1].bias)


def _run(layers: tuple[Layer, ...], values: NDArray[np.float32]) -> NDArray[np.float32]:
    for layer in layers:
        values = layer(values)
    return values


def log_softmax(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(np.maximum(shifted, -40)).sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class PhoneNetwork:
    """Estimates which of the M states of the phone HMMs each frame belongs to."""

    layers: tuple[Layer, ...]
    log_priors: NDArray[np.float32]  # (M,)

    def __post_init__(self) -> None:
        if self.log_priors.shape != (_outputs(self.layers),) or any(each.stride > 1 for each in self.layers):
            raise SettingError("a phone network needs an output for each state in each frame")

    def log_posteriors(self, frames: Frames) -> NDArray[np.float32]:
        """(T, M)."""
        return log_softmax(_run(self.layers, network_input(frames)))


@dataclass(frozen=True, eq=False)
class VoiceNetwork:
    """Sums up a voice, whatever it says, in one vector."""

    layers: tuple[Layer, ...]
    output: Layer  # from the mean and deviation of the last layer

    def __post_init__(self) -> None:
        if self.output.inputs != 2 * _outputs(self.layers):
            raise SettingError("a voice network's output needs two inputs for each of the last layer's")

    def describe(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        """(T / stride, H): the last layer but one, from the `network_input` (T, F + 2) of speech."""
        return _run(self.layers[:-1], inputs)

    def embed(self, description: NDArray[np.float32]) -> NDArray[np.float32]:
        """(E,), from what `describe` gave."""
        hidden = self.layers[-1](description)
        pooled = np.concatenate([hidden.mean(axis=0), np.sqrt(np.maximum(hidden.var(axis=0), 1e-4))])
        return self.output(pooled[None])[0]
