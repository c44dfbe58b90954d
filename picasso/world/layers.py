"""The layers that the networks are made of, run by Picasso's own kernels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.lazy import cached_property
from picasso.numerics.kernel import kernel
from picasso.numerics.matrix import Matrix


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


@dataclass(frozen=True, eq=False)
class Filters:
    """A convolution over time and frequency, with zeros beyond the edges."""

    layer: Layer  # one tap, whose inputs are (time, band, channel) of a square patch
    size: int  # of the patch's side
    stride: int = 1
    band_stride: int = 2

    def __post_init__(self) -> None:
        if not ({self.stride, self.band_stride} <= {1, 2} and self.size in (3, 5)):
            raise SettingError("filters need strides of 1 or 2, and a size of 3 or 5")
        if self.layer.inputs % self.size**2 or (len(self.layer.weights), self.layer.stride) != (1, 1):
            raise SettingError("filters need one weight for each point of a patch")

    @property
    def inputs(self) -> int:
        return self.layer.inputs // self.size**2

    def __call__(self, planes: NDArray[np.float32]) -> NDArray[np.float32]:
        """(T, F, inputs) to (⌈T / stride⌉, ⌈F / band_stride⌉, outputs)."""
        patches = _patches(np.ascontiguousarray(planes), self.size, self.stride, self.band_stride)
        return self.layer(patches.reshape(-1, patches.shape[2])).reshape(*patches.shape[:2], -1)


@kernel
def _patches(planes: NDArray, size: int, stride: int, band_stride: int) -> NDArray:
    frames, bands, channels = planes.shape
    reach, run = size // 2, size * channels
    padded = np.empty((frames + 2 * reach, (bands + 2 * reach) * channels), np.float32)
    padded[:] = 0
    flat = planes.reshape(frames, bands * channels)
    for t in range(frames):
        for i in range(bands * channels):
            padded[np.uintp(t + reach), np.uintp(i + reach * channels)] = flat[t, i]
    patches = np.empty((-(-frames // stride), -(-bands // band_stride), size * run), np.float32)
    for t in range(patches.shape[0]):
        for band in range(patches.shape[1]):
            for lag in range(size):
                row, start = np.uintp(t * stride + lag), band * band_stride * channels
                for i in range(run):
                    patches[t, band, np.uintp(lag * run + i)] = padded[row, np.uintp(start + i)]
    return patches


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
