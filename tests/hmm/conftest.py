"""Random models, and references that share no code with the kernels."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from picasso.hmm import Hmm, Mixtures, Topology

TOPOLOGIES = {
    "chain": Topology.left_right(3),
    "skips": Topology.left_right(4, stay=0.5, skip=0.2),
    # An optional pause, one of two pronunciations, and an optional pause with the same mixture.
    "alternatives": Topology.from_arcs(
        [0, 1, 2, 3, 0],
        [0.5, 0.25, 0.25, 0, 0],
        [False, False, False, True, True],
        dict.fromkeys([(0, 0), (0, 1), (0, 2), (1, 1), (1, 3), (2, 2), (2, 3), (3, 3), (3, 4), (4, 4)], 0.3),
    ),
    # Arcs go back, and mixture 1 is unused.
    "loop": Topology.from_arcs(
        [3, 0, 2],
        [0, 0, 1],
        [True, False, False],
        dict.fromkeys([(2, 1), (1, 0), (0, 2), (0, 0), (1, 1)], 0.5),
    ),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=TOPOLOGIES)
def topology(request):
    return TOPOLOGIES[request.param]


@pytest.fixture
def random_mixtures(rng):
    def make(count, gaussians, dimensions):
        shape = count, gaussians, dimensions
        weights = rng.dirichlet(np.full(gaussians, 3), count)
        return Mixtures(weights, rng.normal(size=shape), rng.uniform(0.5, 2, shape))

    return make


@pytest.fixture
def random_model(rng, random_mixtures):
    """A model with the states and arcs of a topology, but probabilities of its own."""

    def make(like, gaussians, dimensions=2):
        initial = like.initial * rng.uniform(0.2, 1, len(like))
        chances = rng.uniform(0.1, 1, len(like.sources))
        chances /= np.bincount(like.sources, chances)[like.sources]
        graph = Topology(
            like.emitters, initial / initial.sum(), like.final, like.sources, like.targets, chances
        )
        return Hmm(random_mixtures(like.emitters.max() + 1, gaussians, dimensions), graph)

    return make


@pytest.fixture
def weighted_densities():
    """(T, M, K) by scipy, in float64."""

    def compute(mixtures, frames):
        deviations = np.sqrt(mixtures.variances.astype(float))
        terms = norm.logpdf(np.asarray(frames, float)[:, None, None], mixtures.means, deviations)
        with np.errstate(divide="ignore"):
            return terms.sum(axis=3) + np.log(mixtures.weights.astype(float))

    return compute


@pytest.fixture
def every_path(weighted_densities):
    """Every sequence of states (N, T) that ends in a final one, and its log likelihood by frame (N, T)."""

    def enumerate_paths(model, frames):
        graph = model.topology
        paths = np.array(list(itertools.product(range(len(graph)), repeat=len(frames))))
        paths = paths[graph.final[paths[:, -1]]]
        matrix = np.zeros((len(graph), len(graph)))
        matrix[graph.sources, graph.targets] = graph.probabilities
        moves = np.column_stack([graph.initial[paths[:, 0]], matrix[paths[:, :-1], paths[:, 1:]]])
        possible = moves.all(axis=1)
        densities = logsumexp(weighted_densities(model.mixtures, frames), axis=2)
        along = densities[np.arange(len(frames)), graph.emitters[paths[possible]]]
        return paths[possible], along + np.log(moves[possible])

    return enumerate_paths
