"""A client and a world model on one path, and the ratio that each frame gives."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.hmm.emissions import emissions, emissions_along
from picasso.hmm.model import Hmm
from picasso.hmm.viterbi import Path, decode, viterbi


@dataclass(frozen=True, eq=False)
class Alignment:
    """Each frame's log likelihood under both models, the transition into the frame included."""

    path: Path
    client: NDArray[np.float64]  # (T,)
    world: NDArray[np.float64]  # (T,)

    @property
    def ratios(self) -> NDArray[np.float64]:
        return self.client - self.world

    @property
    def score(self) -> float:
        """log P(Y, S | client) − log P(Y, S | world)."""
        return float(self.ratios.sum())


def align(client: Hmm, world: Hmm, frames: NDArray, *, weight: float = 0.0) -> Alignment:
    """Synchronous alignment: the path that maximises a·log P(Y,Q|client) + (1 − a)·log P(Y,Q|world).

    `weight` is a. The models need the same states and arcs, but not the same number of Gaussians.
    """
    if not 0 <= weight <= 1:
        raise SettingError(f"the alignment weight must lie in [0, 1], not {weight}")
    ours, theirs = client.topology, world.topology
    if ours is not theirs and not all(
        np.array_equal(getattr(ours, name), getattr(theirs, name))
        for name in ("emitters", "final", "sources", "targets")
    ):
        raise SettingError("the client and the world model need the same states and arcs")
    if weight in (0, 1):
        path = decode(client if weight else world, frames)
    else:
        joint = replace(
            theirs,
            initial=ours.initial**weight * theirs.initial ** (1 - weight),
            probabilities=ours.probabilities**weight * theirs.probabilities ** (1 - weight),
        )
        scores = weight * emissions(client.mixtures, frames)
        path = viterbi(joint, scores + (1 - weight) * emissions(world.mixtures, frames))
    return Alignment(path, follow(client, frames, path), follow(world, frames, path))


def align_separately(client: Hmm, world: Hmm, frames: NDArray) -> Alignment:
    """The usual score: each model on its own best path. The result's path is the world's."""
    path = decode(world, frames)
    return Alignment(path, follow(client, frames, decode(client, frames)), follow(world, frames, path))


def follow(model: Hmm, frames: NDArray, path: Path) -> NDArray[np.float64]:
    """(T,): each frame's log likelihood along `path`. Only that state's Gaussians are evaluated."""
    topology = model.topology
    densities, _ = emissions_along(model.mixtures, frames, topology.emitters[path.states])
    moves = np.append(topology.log_initial[path.states[0]], topology.log_probabilities[path.arcs])
    return densities + moves
