"""Trains the networks with PyTorch, on one thread and from a seed, and hands them over to numpy."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from picasso.world.network import VOICE_STRIDE, PhoneNetwork, VoiceNetwork
from picasso.world.torch_layers import FilterBlock, TimeBlock, export_linear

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
    rng, width, stride, crop = _seed(0), 176, 2, 80
    first = TimeBlock(inputs.shape[1], width, 5, stride=stride)
    blocks = [first, *(TimeBlock(width, width, 3, dilation=d) for d in (1, 1, 2, 3))]
    body, output = nn.Sequential(*blocks), nn.Linear(width, stride * states)
    batches = rng.choice(len(inputs), (steps, 40, 1), p=chances / chances.sum()) - crop // 2

    def loss(step: int) -> torch.Tensor:
        rows = (batches[step] + np.arange(crop)) % len(inputs)
        scores = output(_frames(body(_channels(torch.from_numpy(augment(inputs[rows]))))))
        truth = torch.from_numpy(labels[rows]).long().ravel()
        return functional.cross_entropy(
            scores.reshape(-1, states), truth, ignore_index=-1, label_smoothing=0.05
        )

    _optimise(body, list(output.parameters()), loss, steps, track)
    counts = np.bincount(labels[labels >= 0], chances[labels >= 0], states) + 1
    layers = *(block.export() for block in blocks), export_linear(output)
    return PhoneNetwork(layers, np.log(counts / counts.sum()).astype(np.float32))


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
        descriptions, embeddings = network(torch.from_numpy(augment(np.stack(crops))))
        truth, directions = torch.from_numpy(speakers[chosen]).long(), functional.normalize(centres).T
        margins = _MARGIN * min(1, 3 * step / steps) * functional.one_hot(truth, len(centres))
        cosines = functional.normalize(embeddings) @ directions
        owners = torch.arange(batch).repeat(2)
        frames = descriptions[owners, torch.randint(descriptions.shape[1], owners.shape)]
        by_frame = functional.normalize(network.frame_head(frames)) @ directions
        whole = functional.cross_entropy(_SCALE * (cosines - margins), truth)
        return whole + _BY_FRAME * functional.cross_entropy(_SCALE * by_frame, truth[owners])

    _optimise(network, [centres], loss, steps, track)
    return network.export()


class _Voice(nn.Module):
    def __init__(self, inputs: int, size: int, *, filters: bool) -> None:
        super().__init__()
        width = 160
        self.filters: list[FilterBlock] = []
        if filters:
            self.filters = [
                FilterBlock(1, 16, 5, stride=VOICE_STRIDE),
                FilterBlock(16, 32, 3),
                FilterBlock(32, 32, 3, band_stride=1),
            ]
            first, dilations = TimeBlock(32 * -(-(inputs - 2) // 4) + inputs, width, 1), [1, 2]
        else:
            first, dilations = TimeBlock(inputs, width, 5, stride=VOICE_STRIDE), [1, 2, 3]
        self.blocks = [first, *(TimeBlock(width, width, 3, dilation=d) for d in dilations)]
        self.front, self.body = nn.Sequential(*self.filters), nn.Sequential(*self.blocks)
        self.last, self.dropout = TimeBlock(width, 2 * width, 1), nn.Dropout(0.1)
        self.before, self.linear, self.after = (
            nn.BatchNorm1d(4 * width),
            nn.Linear(4 * width, size),
            nn.BatchNorm1d(size),
        )
        self.frame_head = nn.Sequential(nn.Linear(width, size), nn.BatchNorm1d(size))

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """What `VoiceNetwork.describe` and `embed` give, for a batch (B, T, F + 2)."""
        if self.filters:
            planes = self.front(inputs[:, None, :, :-2].contiguous(memory_format=torch.channels_last))
            inputs = torch.cat([planes.permute(0, 2, 3, 1).flatten(2), inputs[:, ::VOICE_STRIDE]], 2)
        description = self.body(_channels(inputs))
        hidden = _frames(self.last(description))
        mean = hidden.mean(dim=1)
        deviation = ((hidden * hidden).mean(dim=1) - mean * mean).clamp(min=1e-4).sqrt()
        pooled = self.dropout(self.before(torch.cat([mean, deviation], 1)))
        return _frames(description), self.after(self.linear(pooled))

    def export(self) -> VoiceNetwork:
        return VoiceNetwork(
            tuple(block.export() for block in self.filters),
            tuple(block.export() for block in (*self.blocks, self.last)),
            export_linear(self.linear, self.before, self.after),
        )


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
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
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
