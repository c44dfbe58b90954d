"""A client and a world model on one path, and the ratio that each frame gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.hmm.emissions import emissions_within, padded, shaped
from picasso.hmm.gaussians import evaluate_all, evaluate_along, pad
from picasso.hmm.model import Hmm
from picasso.hmm.recursions import best_path
from picasso.hmm.viterbi import NoPathError, Path, decode, search, steps
from picasso.numerics.kernel import kernel

_NO_POSTERIORS = np.empty((0, 0), np.float32)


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
    check_alike(client, world)
    if weight == 0:
        path, theirs, ours = _lead(world, client, frames)
    elif weight == 1:
        path, ours, theirs = _lead(client, world, frames)
    else:
        topology, rows = world.topology, padded(world.mixtures, frames)
        scores = weight * emissions_within(client.mixtures, rows, topology.margins)
        scores += (1 - weight) * emissions_within(world.mixtures, rows, topology.margins)
        log_moves = weight * client.topology.log_moves + (1 - weight) * topology.log_moves
        path = search(topology, log_moves, scores.astype(np.float32, copy=False))
        ours, theirs = follow_many([client, world], frames, path)
    return Alignment(path, ours, theirs)


def align_separately(client: Hmm, world: Hmm, frames: NDArray) -> Alignment:
    """The usual score: each model on its own best path. The result's path is the world's."""
    path = decode(world, frames)
    return Alignment(path, follow(client, frames, decode(client, frames)), follow(world, frames, path))


def follow(model: Hmm, frames: NDArray, path: Path) -> NDArray[np.float64]:
    """(T,): each frame's log likelihood along `path`. Only that state's Gaussians are evaluated."""
    return follow_many([model], frames, path)[0]


def follow_many(models: Sequence[Hmm], frames: NDArray, path: Path) -> NDArray[np.float64]:
    """(N, T): `follow` for each of N models with the same states and arcs."""
    likelihoods = np.empty((len(models), len(frames)))
    if models:
        rows = padded(models[0].mixtures, frames)
        emitters, moves = steps(models[0].topology, path, rows)
        for i, model in enumerate(models):
            check_alike(model, models[0])
            likelihoods[i] = model.topology.log_moves[moves]
            evaluate_along(*model.mixtures.packed, rows, emitters, likelihoods[i], _NO_POSTERIORS)
    return likelihoods


def check_alike(one: Hmm, other: Hmm) -> None:
    if one.topology.outline != other.topology.outline or one.mixtures.dimensions != other.mixtures.dimensions:
        raise SettingError("the client and the world model need the same states, arcs and dimensions")


def _lead(leader: Hmm, follower: Hmm, frames: NDArray) -> tuple[Path, NDArray, NDArray]:
    """The leader's best path, and both models' log likelihoods (T,) along it."""
    frames, topology = shaped(leader.mixtures, frames), leader.topology
    track, sums = np.empty((2, len(frames)), np.int32), np.empty((2, len(frames)))
    packed = leader.mixtures.packed + follower.mixtures.packed
    log_moves = topology.log_moves, follower.topology.log_moves
    best = _decode_and_follow(frames, *packed, *log_moves, topology.margins, *topology.graph, track, sums)
    if best == -np.inf:
        padded(leader.mixtures, frames)  # raises if the fault is in the frames
        raise NoPathError.of(frames)
    return Path(track[0], track[1, 1:], best), sums[0], sums[1]


@kernel
def _decode_and_follow(
    frames: NDArray,
    leader_factors: NDArray,
    leader_constants: NDArray,
    follower_factors: NDArray,
    follower_constants: NDArray,
    leader_moves: NDArray,
    follower_moves: NDArray,
    margins: NDArray,
    mixture_of: NDArray,
    final: NDArray,
    first_arcs: NDArray,
    sources: NDArray,
    track: NDArray,
    sums: NDArray,
) -> float:
    """The kernels of `decode` and `follow` in one call. For a small model, calls are much of the time."""
    rows, finite = pad(frames)
    scores = np.empty((len(rows), len(margins)), np.float32)
    evaluate_all(leader_factors, leader_constants, rows, frames.shape[1], margins, scores)
    best = best_path(scores, mixture_of, final, first_arcs, sources, leader_moves, track)
    if not finite or best == -np.inf:
        return -np.inf
    emitters, no_posteriors = np.empty(len(rows), np.int32), np.empty((0, 0), np.float32)
    for t in range(len(rows)):
        emitters[t] = mixture_of[track[0, t]]
        sums[0, t], sums[1, t] = leader_moves[track[1, t]], follower_moves[track[1, t]]
    evaluate_along(leader_factors, leader_constants, rows, emitters, sums[0], no_posteriors)
    evaluate_along(follower_factors, follower_constants, rows, emitters, sums[1], no_posteriors)
    return best
