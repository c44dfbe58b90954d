"""The networks' shapes in PyTorch. Any other will do, if it exports to the same inputs and outputs."""

import io
import warnings
from collections.abc import Sequence

import torch
from torch import nn

from picasso.networks.graph import Graph
from picasso.networks.speech import VOICE_STRIDE


def export(network: nn.Module, inputs: int) -> Graph:
    """A network that maps batches (B, T, `inputs`) to a tuple of batches, as a graph for one utterance."""

    class Alone(nn.Sequential):
        def forward(self, features: torch.Tensor) -> list[torch.Tensor]:
            return [each[0] for each in self[0](features[None])]

    file = io.BytesIO()
    # The tracing exporter is old, but needs no further package.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Alone(network).eval(),
            (torch.zeros(100, inputs),),
            file,  # type: ignore[arg-type, unused-ignore]
            input_names=["features"],
            dynamic_axes={"features": {0: "frames"}},
            opset_version=17,
            dynamo=False,
        )
    return Graph(file.getvalue())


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


def _filters(inputs: int, outputs: int, size: int, strides: tuple[int, int]) -> nn.Module:
    """Over time and frequency: (B, inputs, T, F) to (B, outputs, T / strides[0], F / strides[1])."""
    convolution = nn.Conv2d(inputs, outputs, size, strides, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class FrameClassifier(nn.Module):
    """A classifier of frames. It takes one step for two frames, and answers for both."""

    def __init__(self, inputs: int, states: int, width: int, dilations: Sequence[int]) -> None:
        super().__init__()
        blocks = (TimeBlock(width, width, 3, dilation=d) for d in dilations)
        self.body = nn.Sequential(TimeBlock(inputs, width, 5, stride=2), *blocks)
        self.output, self.states = nn.Linear(width, 2 * states), states

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor]:
        return (self.output(_frames(self.body(_channels(inputs)))).reshape(len(inputs), -1, self.states),)


class VoiceEncoder(nn.Module):
    """Filters, time-delay layers and pooling. If `centred`, it never hears a band's mean."""

    def __init__(
        self,
        inputs: int,
        size: int,
        *,
        width: int,
        dilations: Sequence[int],
        centred: bool = False,
    ) -> None:
        super().__init__()
        self.filters = nn.Sequential(
            _filters(1, 16, 5, (VOICE_STRIDE, 2)), _filters(16, 32, 3, (1, 2)), _filters(32, 32, 3, (1, 1))
        )
        first = TimeBlock(32 * -(-(inputs - 2) // 4) + inputs, width, 1)
        self.body = nn.Sequential(first, *(TimeBlock(width, width, 3, dilation=d) for d in dilations))
        self.last = TimeBlock(width, 2 * width, 1)
        hidden = 3 * width // 2
        head = [nn.Linear(4 * width, hidden), nn.BatchNorm1d(hidden), nn.ReLU(), nn.Linear(hidden, size)]
        self.head = nn.Sequential(
            nn.BatchNorm1d(4 * width),
            *(head if centred else [nn.Dropout(0.1), nn.Linear(4 * width, size)]),
            nn.BatchNorm1d(size),
        )
        self.centred = centred
        self.register_buffer("bands", (torch.arange(inputs) < inputs - 2).float())

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """What `VoiceNetwork.embed` gives, for a batch (B, T, F + 2)."""
        description, hidden = self.describe(inputs)
        return self.pool(hidden), description

    def describe(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The last two layers of frames, each (B, T / 2, channels)."""
        if self.centred:
            inputs = inputs - inputs.mean(dim=1, keepdim=True) * self.get_buffer("bands")
        planes = self.filters(inputs[:, None, :, :-2].contiguous(memory_format=torch.channels_last))
        inputs = torch.cat([planes.permute(0, 2, 3, 1).flatten(2), inputs[:, ::VOICE_STRIDE]], 2)
        description = self.body(_channels(inputs))
        return _frames(description), _frames(self.last(description))

    def pool(self, hidden: torch.Tensor) -> torch.Tensor:
        mean = hidden.mean(dim=1)
        deviation = ((hidden * hidden).mean(dim=1) - mean * mean).clamp(min=1e-4).sqrt()
        return self.head(torch.cat([mean, deviation], 1))


def _channels(frames: torch.Tensor) -> torch.Tensor:
    """(B, T, C) to the (B, C, 1, T) of a `TimeBlock`."""
    return frames.transpose(1, 2)[:, :, None]


def _frames(channels: torch.Tensor) -> torch.Tensor:
    return channels[:, :, 0].transpose(1, 2)
