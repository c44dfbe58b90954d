"""A client and a world model on one path, and the ratio that each frame gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.hmm.emissions import padded, shaped
from picasso.hmm.gaussians import evaluate_all, evaluate_along, pad
from picasso.hmm.model import Hmm
from picasso.hmm.recursions import best_path
from picasso.hmm.viterbi import NoPathError, Path, decode, steps
from picasso.numerics.kernel import inlined, kernel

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
    # The one with the greater share leads. At 0 and 1, the other is evaluated only along the path.
    leader, follower, own = (world, client, 1) if weight <= 0.5 else (client, world, 0)
    frames, topology = shaped(world.mixtures, frames), leader.topology
    track, sums = np.empty((2, len(frames)), np.int32), np.empty((2, len(frames)))
    best = _decode_both(
        frames,
        1.0 - weight if weight > 0.5 else float(weight),
        *leader.mixtures.packed,
        *follower.mixtures.packed,
        topology.log_moves,
        follower.topology.log_moves,
        topology.margins,
        *topology.graph,
        track,
        sums,
    )
    if best == -np.inf:
        padded(world.mixtures, frames)  # raises if the fault is in the frames
        raise NoPathError.of(frames)
    return Alignment(Path(track[0], track[1, 1:], best), sums[own], sums[1 - own])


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


@kernel
def _decode_both(
    frames: NDArray,
    share: float,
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
    """Fill `track` as `best_path` does, and `sums` (2, T) with both models' log likelihoods along it.

    The follower has that `share` in the path. It is one kernel, as calls are much of a small model's time.
    """
    rows, finite = pad(frames)
    scores = np.empty((3 if share else 1, len(rows), len(margins)), np.float32)
    evaluate_all(leader_factors, leader_constants, rows, frames.shape[1], margins, scores[0])
    moves = leader_moves
    if share:
        evaluate_all(follower_factors, follower_constants, rows, frames.shape[1], margins, scores[1])
        moves = np.empty(len(leader_moves))
        _blend(leader_moves, follower_moves, share, moves)
        _blend(scores[0].ravel(), scores[1].ravel(), np.float32(share), scores[2].ravel())
    best = best_path(scores[-1], mixture_of, final, first_arcs, sources, moves, track)
    if not finite or best == -np.inf:
        return -np.inf
    emitters, no_posteriors = np.empty(len(rows), np.int32), np.empty((0, 0), np.float32)
    for t in range(len(rows)):
        emitters[t] = m = mixture_of[track[0, t]]
        sums[0, t] = leader_moves[track[1, t]] + (scores[0, t, m] if share else 0)
        sums[1, t] = follower_moves[track[1, t]] + (scores[1, t, m] if share else 0)
    if not share:  # The leader is evaluated again, so that both round alike.
        evaluate_along(leader_factors, leader_constants, rows, emitters, sums[0], no_posteriors)
        evaluate_along(follower_factors, follower_constants, rows, emitters, sums[1], no_posteriors)
    return best


@inlined
def _blend(ours: NDArray, theirs: NDArray, share: float, blend: NDArray) -> None:
    for i in range(len(blend)):
        blend[i] = (np.float32(1) - share) * ours[i] + share * theirs[i]
