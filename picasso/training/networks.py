"""Trains the networks with PyTorch, on one thread and from a seed, and exports them as ONNX graphs."""

import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from picasso.networks.graph import Graph
from picasso.networks.speech import KINDS, VOICE_STRIDE, PhoneNetwork, SoundNetwork, VoiceNetwork

Steps = Callable[[range], Iterable[int]]  # wraps the loop, to show its progress
Augment = Callable[[NDArray], NDArray[np.float32]]  # crops (B, T, F + 2) to others

# Additive-margin softmax: the scale of the cosines, and the margin that the right speaker must win by.
_SCALE, _MARGIN = 24.0, 0.2
# The weight of telling the speaker from single frames, which a client's timbre is made of.
_BY_FRAME = 0.3
_RATE, _MATRIX_RATE, _MOMENTUM, _DECAY = 4.5e-3, 0.02, 0.92, 0.2
# Each of these polynomials in turn pushes the singular values of a matrix towards 1.
_NEWTON_SCHULZ = (4.08, -6.89, 2.93), (3.95, -6.3, 2.64), (3.74, -5.59, 2.3), (2.88, -3.14, 1.2)


def train_phone_network(
    inputs: NDArray,
    labels: NDArray,
    chances: NDArray,
    augment: Augment,
    *,
    states: int,
    steps: int,
    track: Steps = iter,
) -> PhoneNetwork:
    """Learn the state `labels` (N,) of the frames `inputs` (N, F + 2), utterance after utterance.

    A label of -1 is unknown. Frames are drawn in proportion to their `chances` (N,).
    """
    rng = _seed(0)
    graph = _classify(
        _Frames(inputs.shape[1], states, 176, (1, 1, 2, 3)),
        inputs,
        labels,
        chances,
        augment,
        rng,
        steps,
        track,
    )
    counts = np.bincount(labels[labels >= 0], chances[labels >= 0], states) + 1
    return PhoneNetwork(graph, np.log(counts / counts.sum()).astype(np.float32))


def train_sound_network(inputs: NDArray, labels: NDArray, *, steps: int, track: Steps = iter) -> SoundNetwork:
    """Learn the kinds of frames that are given as to `train_phone_network`."""
    rng, as_they_are = _seed(0), partial(np.asarray, dtype=np.float32)
    network = _Frames(inputs.shape[1], len(KINDS), 96, (1, 2, 3, 5, 8))
    return SoundNetwork(
        _classify(network, inputs, labels, np.ones(len(labels)), as_they_are, rng, steps, track)
    )


def _classify(
    network: "_Frames",
    inputs: NDArray,
    labels: NDArray,
    chances: NDArray,
    augment: Augment,
    rng: np.random.Generator,
    steps: int,
    track: Steps,
) -> Graph:
    crop = 80
    batches = rng.choice(len(inputs), (steps, 40, 1), p=chances / chances.sum()) - crop // 2

    def loss(step: int) -> torch.Tensor:
        rows = (batches[step] + np.arange(crop)) % len(inputs)
        scores = network(torch.from_numpy(augment(inputs[rows])))[0]
        truth = torch.from_numpy(labels[rows]).long().ravel()
        return functional.cross_entropy(scores.flatten(0, 1), truth, ignore_index=-1, label_smoothing=0.05)

    _optimise(network.body, list(network.output.parameters()), loss, steps, track)
    return export(network, inputs.shape[1])


def train_voice_network(
    utterances: Sequence[NDArray],
    speakers: NDArray,
    chances: NDArray,
    augment: Augment,
    *,
    filters: bool,
    steps: int,
    seed: int = 0,
    track: Steps = iter,
) -> VoiceNetwork:
    """Learn to tell apart the `speakers` (N,) of `utterances`, each (T, F + 2), from half a second."""
    rng, size, crop, batch = _seed(seed), 128, 48, 96
    network = _Voice(utterances[0].shape[1], size, filters=filters)
    centres = nn.Parameter(0.05 * torch.randn(int(speakers.max()) + 1, size))
    lengths = np.array([len(utterance) for utterance in utterances])
    batches = rng.choice(len(utterances), (steps, batch), p=chances / chances.sum())

    def loss(step: int) -> torch.Tensor:
        chosen = batches[step]
        rows = rng.integers(np.maximum(lengths[chosen] - crop, 0) + 1)[:, None] + np.arange(crop)
        crops = [utterances[i].take(at, axis=0, mode="wrap") for i, at in zip(chosen, rows, strict=True)]
        embeddings, descriptions = network(torch.from_numpy(augment(np.stack(crops))))
        truth, directions = torch.from_numpy(speakers[chosen]).long(), functional.normalize(centres).T
        margins = _MARGIN * min(1, 3 * step / steps) * functional.one_hot(truth, len(centres))
        cosines = functional.normalize(embeddings) @ directions
        owners = torch.arange(batch).repeat(2)
        frames = descriptions[owners, torch.randint(descriptions.shape[1], owners.shape)]
        by_frame = functional.normalize(network.frame_head(frames)) @ directions
        whole = functional.cross_entropy(_SCALE * (cosines - margins), truth)
        return whole + _BY_FRAME * functional.cross_entropy(_SCALE * by_frame, truth[owners])

    _optimise(network, [centres], loss, steps, track)
    return VoiceNetwork(export(network, utterances[0].shape[1]))


def export(network: nn.Module, inputs: int) -> Graph:
    """A network that maps batches (B, T, `inputs`) to a tuple of batches, as a graph for one utterance."""

    class Alone(nn.Sequential):
        def forward(self, features: torch.Tensor) -> list[torch.Tensor]:
            return [each[0] for each in self[0](features[None])]

    file = io.BytesIO()
    with warnings.catch_warnings(
        action="ignore"
    ):  # the tracing exporter is old, but needs no further package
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


class _Frames(nn.Module):
    """A classifier of frames. It takes one step for two frames, and answers for both."""

    def __init__(self, inputs: int, states: int, width: int, dilations: Sequence[int]) -> None:
        super().__init__()
        blocks = (TimeBlock(width, width, 3, dilation=d) for d in dilations)
        self.body = nn.Sequential(TimeBlock(inputs, width, 5, stride=2), *blocks)
        self.output, self.states = nn.Linear(width, 2 * states), states

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor]:
        return (self.output(_frames(self.body(_channels(inputs)))).reshape(len(inputs), -1, self.states),)


class _Voice(nn.Module):
    def __init__(self, inputs: int, size: int, *, filters: bool) -> None:
        super().__init__()
        width, self.filters = 160, nn.Sequential()
        if filters:
            self.filters.extend(
                [
                    _filters(1, 16, 5, (VOICE_STRIDE, 2)),
                    _filters(16, 32, 3, (1, 2)),
                    _filters(32, 32, 3, (1, 1)),
                ]
            )
            first, dilations = TimeBlock(32 * -(-(inputs - 2) // 4) + inputs, width, 1), [1, 2]
        else:
            first, dilations = TimeBlock(inputs, width, 5, stride=VOICE_STRIDE), [1, 2, 3]
        self.body = nn.Sequential(first, *(TimeBlock(width, width, 3, dilation=d) for d in dilations))
        self.last, self.dropout = TimeBlock(width, 2 * width, 1), nn.Dropout(0.1)
        self.before, self.linear, self.after = (
            nn.BatchNorm1d(4 * width),
            nn.Linear(4 * width, size),
            nn.BatchNorm1d(size),
        )
        self.frame_head = nn.Sequential(nn.Linear(width, size), nn.BatchNorm1d(size))

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """What `VoiceNetwork.embed` gives, for a batch (B, T, F + 2)."""
        if self.filters:
            planes = self.filters(inputs[:, None, :, :-2].contiguous(memory_format=torch.channels_last))
            inputs = torch.cat([planes.permute(0, 2, 3, 1).flatten(2), inputs[:, ::VOICE_STRIDE]], 2)
        description = self.body(_channels(inputs))
        hidden = _frames(self.last(description))
        mean = hidden.mean(dim=1)
        deviation = ((hidden * hidden).mean(dim=1) - mean * mean).clamp(min=1e-4).sqrt()
        pooled = self.dropout(self.before(torch.cat([mean, deviation], 1)))
        return self.after(self.linear(pooled)), _frames(description)


def _channels(frames: torch.Tensor) -> torch.Tensor:
    """(B, T, C) to the (B, C, 1, T) of a `TimeBlock`."""
    return frames.transpose(1, 2)[:, :, None]


def _frames(channels: torch.Tensor) -> torch.Tensor:
    return channels[:, :, 0].transpose(1, 2)


def _seed(seed: int) -> np.random.Generator:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    return np.random.default_rng(seed)


def _optimise(
    network: nn.Module,
    others: list[nn.Parameter],
    loss: Callable[[int], torch.Tensor],
    steps: int,
    track: Steps,
) -> None:
    """Muon (Jordan et al., 2024) for the network's matrices, and AdamW for the rest.

    PyTorch's own Muon works in bfloat16, which most processors only emulate.
    """
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
    matrices = {weights: torch.zeros_like(weights) for weights in network.parameters() if weights.ndim > 1}
    rest = [weights for weights in network.parameters() if weights.ndim == 1]
    adam = torch.optim.AdamW([*rest, *others], weight_decay=_DECAY, fused=True)
    for step in track(range(steps)):
        done = (step + 0.5) / steps
        pace = min(20 * done, 1, (1 - done) / 0.7)
        adam.param_groups[0]["lr"] = pace * _RATE
        adam.zero_grad()
        network.zero_grad()
        loss(step).backward()
        adam.step()
        with torch.no_grad():
            for weights, momentum in matrices.items():
                assert weights.grad is not None
                direction = _orthogonal(
                    weights.grad.lerp(momentum.lerp_(weights.grad, 1 - _MOMENTUM), _MOMENTUM)
                )
                weights.sub_(pace * _MATRIX_RATE * (direction + _DECAY * weights))


def _orthogonal(weights: torch.Tensor) -> torch.Tensor:
    """The same singular vectors, with all singular values near 1."""
    matrix = weights.flatten(1) / (weights.norm() + 1e-7)
    tall = matrix.shape[0] > matrix.shape[1]
    matrix = matrix.T if tall else matrix
    for a, b, c in _NEWTON_SCHULZ:
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return (matrix.T if tall else matrix).reshape(weights.shape)
