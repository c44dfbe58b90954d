"""A client and a world model on one path, and the ratio that each frame gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.hmm.emissions import emissions_within, padded
from picasso.hmm.gaussians import evaluate_along
from picasso.hmm.model import Hmm
from picasso.hmm.viterbi import Path, Track, best_track, decode, retrace, search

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
    _check_alike([client], world)
    topology, rows = world.topology, padded(world.mixtures, frames)
    if weight in (0, 1):
        track = best_track(client if weight else world, rows)
    else:
        scores = weight * emissions_within(client.mixtures, rows, topology.margins)
        scores += (1 - weight) * emissions_within(world.mixtures, rows, topology.margins)
        log_moves = weight * client.topology.log_moves + (1 - weight) * topology.log_moves
        track = search(topology, log_moves, scores.astype(np.float32, copy=False))
    return Alignment(track[0], _follow(client, rows, track), _follow(world, rows, track))


def align_separately(client: Hmm, world: Hmm, frames: NDArray) -> Alignment:
    """The usual score: each model on its own best path. The result's path is the world's."""
    ours, theirs = padded(client.mixtures, frames), padded(world.mixtures, frames)
    track = best_track(world, theirs)
    return Alignment(track[0], _follow(client, ours, best_track(client, ours)), _follow(world, theirs, track))


def score_many(clients: Sequence[Hmm], world: Hmm, frames: NDArray) -> NDArray[np.float64]:
    """(N,): `align(client, world, frames).score` for each client. The world's path is found once."""
    likelihoods = follow_many([world, *clients], frames, decode(world, frames))
    return (likelihoods[1:] - likelihoods[0]).sum(axis=1)


def follow(model: Hmm, frames: NDArray, path: Path) -> NDArray[np.float64]:
    """(T,): each frame's log likelihood along `path`. Only that state's Gaussians are evaluated."""
    rows = padded(model.mixtures, frames)
    return _follow(model, rows, retrace(model.topology, path, rows))


def follow_many(models: Sequence[Hmm], frames: NDArray, path: Path) -> NDArray[np.float64]:
    """(N, T): `follow` for each of N models with the same states and arcs."""
    if not models:
        return np.empty((0, len(frames)))
    _check_alike(models, models[0])
    rows = padded(models[0].mixtures, frames)
    track = retrace(models[0].topology, path, rows)
    return np.array([_follow(model, rows, track) for model in models])


def _follow(model: Hmm, rows: NDArray, track: Track) -> NDArray[np.float64]:
    _, emitters, moves = track
    likelihoods = model.topology.log_moves.take(moves)
    evaluate_along(*model.mixtures.packed, rows, emitters, likelihoods, _NO_POSTERIORS)
    return likelihoods


def _check_alike(clients: Sequence[Hmm], world: Hmm) -> None:
    outline, dimensions = world.topology.outline, world.mixtures.dimensions
    for client in clients:
        if client.topology.outline != outline or client.mixtures.dimensions != dimensions:
            raise SettingError("the client and the world model need the same states, arcs and dimensions")
