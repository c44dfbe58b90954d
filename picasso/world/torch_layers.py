"""PyTorch twins of `Layer` and `Filters`, which export those once they are trained."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from picasso.world.layers import Filters, Layer


class TimeBlock(nn.Module):
    """(B, inputs, 1, T) to (B, outputs, 1, T / stride): with an axis of 1, PyTorch can keep channels last."""

    def __init__(self, inputs: int, outputs: int, taps: int, *, dilation: int = 1, stride: int = 1) -> None:
        super().__init__()
        padding = 0, dilation * (taps // 2)
        self.conv = nn.Conv2d(inputs, outputs, (1, taps), (1, stride), padding, (1, dilation), bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.residual = inputs == outputs and stride == 1

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs = self.norm(self.conv(inputs)).relu()
        return inputs + outputs if self.residual else outputs

    def export(self) -> Layer:
        gain, bias = _affine(self.norm)
        weights = np.ascontiguousarray(_array(self.conv.weight)[:, :, 0].T * gain)
        return Layer(weights, bias, self.conv.dilation[1], self.conv.stride[1], residual=self.residual)


class FilterBlock(nn.Module):
    """(B, inputs, T, F) to (B, outputs, T / stride, F / band_stride)."""

    def __init__(
        self, inputs: int, outputs: int, size: int, *, stride: int = 1, band_stride: int = 2
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, (stride, band_stride), size // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.norm(self.conv(inputs)).relu()

    def export(self) -> Filters:
        gain, bias = _affine(self.norm)
        weights = _array(self.conv.weight).transpose(2, 3, 1, 0).reshape(1, -1, len(bias)) * gain
        return Filters(Layer(weights, bias), self.conv.kernel_size[0], *self.conv.stride)


def export_linear(
    linear: nn.Linear, before: nn.BatchNorm1d | None = None, after: nn.BatchNorm1d | None = None
) -> Layer:
    """One layer that does the work of all three."""
    weights, bias = _array(linear.weight).T, _array(linear.bias)
    if before:
        gain, shift = _affine(before)
        weights, bias = gain[:, None] * weights, bias + shift @ weights
    if after:
        gain, shift = _affine(after)
        weights, bias = weights * gain, bias * gain + shift
    return Layer(np.ascontiguousarray(weights)[None], bias, rectified=False)


def _affine(norm: nn.BatchNorm1d | nn.BatchNorm2d) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A trained batch normalisation as a gain and a bias."""
    assert norm.running_mean is not None and norm.running_var is not None
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    return _array(gain), _array(norm.bias - gain * norm.running_mean)


def _array(tensor: torch.Tensor) -> NDArray[np.float32]:
    return tensor.detach().numpy().copy()
