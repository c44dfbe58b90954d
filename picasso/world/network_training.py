"""Trains the two networks with PyTorch, on one thread and from a seed, and hands them over to numpy."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from picasso.world.network import Layer, PhoneNetwork, VoiceNetwork

Steps = Callable[[range], Iterable[int]]  # wraps the loop, to show its progress

# The size of the random equaliser, in nepers a cosine. A line says nothing of the phones, but a
# little of the speaker.
_PHONE_COLOUR, _VOICE_COLOUR = 0.5, 0.3
# Additive-margin softmax: the scale of the cosines, and the margin that the right speaker must win by.
_SCALE, _MARGIN = 24.0, 0.2


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, taps: int, *, dilation: int = 1, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv1d(inputs, outputs, taps, stride, dilation * (taps // 2), dilation, bias=False)
        self.norm = nn.BatchNorm1d(outputs)
        self.residual = inputs == outputs and stride == 1

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs = self.norm(self.conv(inputs)).relu()
        return inputs + outputs if self.residual else outputs

    def export(self) -> Layer:
        gain, bias = _affine(self.norm)
        weights = np.ascontiguousarray(_array(self.conv.weight).T * gain)
        return Layer(weights, bias, self.conv.dilation[0], self.conv.stride[0], residual=self.residual)


def train_phone_network(
    inputs: NDArray, labels: NDArray, *, states: int, steps: int, track: Steps = iter
) -> PhoneNetwork:
    """Learn the state `labels` (N,) of the frames `inputs` (N, F + 2), utterance after utterance.

    A label of -1 is unknown.
    """
    rng, width = _seed(), 128
    blocks = [_Block(inputs.shape[1], width, 5), *(_Block(width, width, 3, dilation=d) for d in (1, 2, 3, 4))]
    output = nn.Conv1d(width, states, 1)
    network = nn.Sequential(*blocks, output)

    def loss(step: int) -> torch.Tensor:
        crops = (rng.integers(len(inputs), size=(32, 1)) + np.arange(64)) % len(inputs)
        scores = network(_disturb(inputs[crops], _PHONE_COLOUR, rng))
        truth = torch.from_numpy(labels[crops]).long()
        return functional.cross_entropy(scores, truth, ignore_index=-1, label_smoothing=0.05)

    _optimise(list(network.parameters()), loss, steps, track)
    assert output.bias is not None
    last = Layer(np.ascontiguousarray(_array(output.weight).T), _array(output.bias), rectified=False)
    counts = np.bincount(labels[labels >= 0], minlength=states) + 1
    return PhoneNetwork(
        (*(b.export() for b in blocks), last), np.log(counts / counts.sum()).astype(np.float32)
    )


def train_voice_network(
    utterances: Sequence[NDArray], speakers: NDArray, *, steps: int, track: Steps = iter
) -> VoiceNetwork:
    """Learn to tell apart the `speakers` (N,) of `utterances`, each (T, F + 2), from half a second."""
    rng, width, size, crop = _seed(), 192, 128, 56
    blocks = [
        _Block(utterances[0].shape[1], width, 5, stride=2),
        *(_Block(width, width, 3, dilation=d) for d in (1, 2, 3)),
        _Block(width, 2 * width, 1),
    ]
    before, linear, after = nn.BatchNorm1d(4 * width), nn.Linear(4 * width, size), nn.BatchNorm1d(size)
    body, head = nn.Sequential(*blocks), nn.Sequential(before, nn.Dropout(0.1), linear, after)
    centres = nn.Parameter(0.05 * torch.randn(int(speakers.max()) + 1, size))
    # A speaker with much speech is drawn more often, but far less than in proportion.
    lengths = np.array([len(utterance) for utterance in utterances])
    chances = lengths / np.bincount(speakers, lengths)[speakers] ** 0.6
    batches = rng.choice(len(utterances), (steps, 96), p=chances / chances.sum())

    def loss(step: int) -> torch.Tensor:
        chosen = batches[step]
        rows = rng.integers(np.maximum(lengths[chosen] - crop, 0) + 1)[:, None] + np.arange(crop)
        crops = [utterances[i].take(at, axis=0, mode="wrap") for i, at in zip(chosen, rows, strict=True)]
        hidden = body(_disturb(np.stack(crops), _VOICE_COLOUR, rng))
        mean = hidden.mean(dim=2)
        deviation = ((hidden * hidden).mean(dim=2) - mean * mean).clamp(min=1e-4).sqrt()
        cosines = (
            functional.normalize(head(torch.cat([mean, deviation], 1))) @ functional.normalize(centres).T
        )
        truth = torch.from_numpy(speakers[chosen]).long()
        margins = _MARGIN * min(1, 3 * step / steps) * functional.one_hot(truth, len(centres))
        return functional.cross_entropy(_SCALE * (cosines - margins), truth)

    _optimise([*body.parameters(), *head.parameters(), centres], loss, steps, track)
    (gain_in, bias_in), (gain_out, bias_out), weights = (
        _affine(before),
        _affine(after),
        _array(linear.weight).T,
    )
    bias = (bias_in @ weights + _array(linear.bias)) * gain_out + bias_out
    output = Layer(np.ascontiguousarray(gain_in[:, None] * weights * gain_out)[None], bias, rectified=False)
    return VoiceNetwork(tuple(block.export() for block in blocks), output)


def _seed() -> np.random.Generator:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    return np.random.default_rng(0)


def _optimise(
    parameters: list[nn.Parameter], loss: Callable[[int], torch.Tensor], steps: int, track: Steps
) -> None:
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.1, fused=True)
    for step in track(range(steps)):
        done = (step + 0.5) / steps
        optimiser.param_groups[0]["lr"] = 4.5e-3 * min(10 * done, (1 + np.cos(np.pi * done)) / 2)
        optimiser.zero_grad()
        loss(step).backward()
        optimiser.step()


def _disturb(crops: NDArray, colour: float, rng: np.random.Generator) -> torch.Tensor:
    """(B, T, F + 2) to (B, F + 2, T), with a random equaliser on each crop and a few bands hidden in half."""
    crops = crops.astype(np.float32)
    count, bands = len(crops), crops.shape[2] - 2
    cosines = np.cos(np.pi / bands * np.outer(np.arange(6), np.arange(bands) + 0.5))
    crops[:, :, :bands] += (rng.normal(0, colour / 3, (count, 6)) * [1, 1.3, 1, 0.8, 0.6, 0.5] @ cosines)[
        :, None
    ]
    for crop in crops[: count // 2]:
        start = rng.integers(bands)
        crop[:, start : min(bands, start + rng.integers(7))] = 0
    return torch.from_numpy(crops).transpose(1, 2)


def _affine(norm: nn.BatchNorm1d) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A trained batch normalisation as a gain and a bias."""
    assert norm.running_mean is not None and norm.running_var is not None
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    return _array(gain), _array(norm.bias - gain * norm.running_mean)


def _array(tensor: torch.Tensor) -> NDArray[np.float32]:
    return tensor.detach().numpy().copy()
