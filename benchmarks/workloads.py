"""Seeded models and utterances of a given size, and the way to real speech."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import Unavailable
from picasso.corpus.public import MissingCorpusError, find_corpus
from picasso.hmm import Hmm, Mixtures, Topology


class Size(NamedTuple):
    states: int
    gaussians: int
    dimensions: int
    frames: int

    def __str__(self) -> str:
        return str(tuple(self))


SMALL, MEDIUM, LARGE = Size(8, 4, 39, 60), Size(32, 8, 39, 200), Size(64, 16, 60, 300)


def random_world(size: Size) -> Hmm:
    """A chain whose Gaussians overlap, so that several states and Gaussians compete for a frame."""
    rng, shape = np.random.default_rng(0), size[:3]
    weights = rng.dirichlet(np.full(size.gaussians, 5), size.states).astype(np.float32)
    means, variances = rng.normal(0, 0.5, shape), rng.uniform(0.5, 1.5, shape)
    mixtures = Mixtures(weights, means.astype(np.float32), variances.astype(np.float32))
    return Hmm(mixtures, Topology.left_right(size.states))


def random_client(world: Hmm, seed: int = 1) -> Hmm:
    """The world with every mean moved a little. It shares no array with the world."""
    moves = np.random.default_rng(seed).standard_normal(world.mixtures.means.shape, np.float32)
    return Hmm(replace(world.mixtures, means=world.mixtures.means + 0.1 * moves), replace(world.topology))


def random_take(model: Hmm, frames: int, seed: int = 2) -> NDArray[np.float32]:
    """(T, D), drawn from each state in turn."""
    rng, mixtures = np.random.default_rng(seed), model.mixtures
    at = np.arange(frames) * len(mixtures) // frames, rng.integers(mixtures.gaussians, size=frames)
    return rng.normal(mixtures.means[at], np.sqrt(mixtures.variances[at])).astype(np.float32)


def corpus_folder(name: str) -> Path:
    try:
        return find_corpus(name)
    except MissingCorpusError as error:
        raise Unavailable(str(error)) from None
