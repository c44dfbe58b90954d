"""Trains the networks with PyTorch, on one thread and from a seed, and exports them as ONNX graphs."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from picasso.networks.graph import Graph
from picasso.networks.speech import KINDS, PhoneNetwork, SoundNetwork, VoiceNetwork
from picasso.training.architectures import FrameClassifier, VoiceEncoder, export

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
        FrameClassifier(inputs.shape[1], states, 176, (1, 1, 2, 3)),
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
    network = FrameClassifier(inputs.shape[1], len(KINDS), 96, (1, 2, 3, 5, 8))
    return SoundNetwork(
        _classify(network, inputs, labels, np.ones(len(labels)), as_they_are, rng, steps, track)
    )


def _classify(
    network: FrameClassifier,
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
    network = VoiceEncoder(utterances[0].shape[1], size, filters=filters)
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
