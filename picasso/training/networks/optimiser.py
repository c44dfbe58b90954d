"""The loop in which every network learns, on one thread and from a seed."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from torch import nn

Steps = Callable[[range], Iterable[int]]  # wraps the loop, to show its progress

_RATE, _MATRIX_RATE, _MOMENTUM, _DECAY = 4.5e-3, 0.02, 0.92, 0.2
# Each of these polynomials in turn pushes the singular values of a matrix towards 1.
_NEWTON_SCHULZ = (4.08, -6.89, 2.93), (3.95, -6.3, 2.64), (3.74, -5.59, 2.3), (2.88, -3.14, 1.2)


def seed_torch(seed: int) -> np.random.Generator:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    return np.random.default_rng(seed)


def optimise(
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
