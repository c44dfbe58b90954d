"""Variance strategies and iterated training, against closed forms."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from picasso.audio import load
from picasso.client import Map, enrol
from picasso.errors import SettingError
from picasso.experiment.estimation import Estimation
from picasso.experiment.variances import Adapting, Flooring, MaximumLikelihood, Prior, Scaling, Tying
from picasso.formats.files import load_world
from picasso.hmm import Hmm, Mixtures, Topology, align, maximise
from picasso.world import Take, infer_phrase

# Three states far apart, so that every path gives each its own ten frames. The first two are one word.
CENTRES = np.array([[-50.0, 0.0], [0.0, 50.0], [50.0, -50.0]])
OVERALL = np.array([1.0, 100.0], np.float32)


def make_prior(centres=CENTRES):
    means = np.vstack([np.zeros((2, 2)), centres])[:, None]
    topology = replace(Topology.left_right(3), emitters=np.array([2, 3, 4]))
    mixtures = Mixtures(np.ones((5, 1)), means, np.full_like(means, 4.0))
    return Prior(Hmm(mixtures, topology), np.array([0, 1, 2, 2, 3]), OVERALL)


@pytest.fixture(scope="module")
def frames():
    """(takes, states, frames, coefficients)"""
    noise = np.random.default_rng(0).normal(1, [[[1.5]], [[2.0]], [[3.0]]], (2, 3, 10, 2))
    return (CENTRES[:, None] + noise).astype(np.float32)


def trained(frames, variances, update=maximise):
    return Estimation(update, variances, iterations=3)(make_prior(), frames.reshape(2, 30, 2)).mixtures


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        (MaximumLikelihood(), lambda ml: ml),
        (Flooring(0.5), lambda ml: np.maximum(ml, [0.5, 50])),
        (Scaling(0.8), lambda ml: np.full((3, 2), 3.2)),
        (Tying("state"), lambda ml: ml),
        (Tying("word"), lambda ml: [ml[:2].mean(axis=0), ml[:2].mean(axis=0), ml[2]]),
        (Tying("model"), lambda ml: [ml.mean(axis=0)] * 3),
    ],
)
def test_each_strategy_follows_its_rule_and_leaves_the_fillers_alone(frames, strategy, expected):
    mixtures = trained(frames, strategy)
    np.testing.assert_allclose(mixtures.variances[2:, 0], expected(frames.var(axis=(0, 2))), rtol=1e-3)
    np.testing.assert_allclose(mixtures.means[2:, 0], frames.mean(axis=(0, 2)), atol=1e-4)
    assert (mixtures.variances[:2] == 4).all()


def test_map_counts_each_frame_once_however_often_it_iterates(frames):
    mixtures = trained(frames, Adapting(20), Map(means=20, shift=None))
    mean = frames.mean(axis=(0, 2), dtype=np.float64)
    np.testing.assert_allclose(mixtures.means[2:, 0], (CENTRES + mean) / 2, atol=1e-4)
    # The variance of an equal mixture of the prior and the frames.
    expected = (4 + frames.var(axis=(0, 2))) / 2 + (mean - CENTRES) ** 2 / 4
    np.testing.assert_allclose(mixtures.variances[2:, 0], expected, rtol=1e-3)


def test_tying_a_state_pools_its_gaussians():
    means = np.tile([[-50.0], [50.0]], (3, 1, 1))
    topology = replace(Topology.left_right(1), emitters=np.array([2]))
    world = Hmm(Mixtures(np.full((3, 2), 0.5), means, np.ones_like(means)), topology)
    take = np.array([[-51.0], [-49.0], [47.0], [53.0]])
    client = Estimation(maximise, Tying("state"))(Prior(world, np.arange(3), np.ones(1)), [take])
    np.testing.assert_allclose(client.mixtures.variances[2], (1 + 9) / 2, rtol=1e-4)


def test_a_client_moves_its_own_path_and_not_the_worlds():
    prior = make_prior(np.array([[0.0, 0], [10, 0], [20, 0]]))
    take = np.repeat([[4.0, 0], [5.5, 0], [14, 0], [20, 0]], 10, axis=0)

    def first_state(weight):
        client = Estimation(maximise, weight=weight, iterations=3)(prior, [take])
        frames = np.count_nonzero(align(client, prior.hmm, take, weight=weight).path.states == 0)
        return frames, client.mixtures.means[2, 0, 0]

    assert first_state(0.0) == (10, pytest.approx(4.0))
    assert first_state(1.0) == (20, pytest.approx(4.75))


def test_the_products_relevances_give_the_products_client():
    world = load_world().extractor
    folder = Path(__file__).parents[2] / "demo" / "takes"
    takes = [Take.of(world, load(folder / f"client-{number}.flac")) for number in (1, 2, 3)]
    phrase = infer_phrase(world, takes, transcriber="hmm")
    prior = Prior(phrase.hmm(world), phrase.origins, np.ones(1))
    ours = Estimation(Map.of(world.settings.enrolling.relevances))(prior, [t.frames.cepstra for t in takes])
    shifts = ours.mixtures.means - prior.hmm.mixtures.means
    stored = np.broadcast_to(enrol(world, phrase, takes).client.shifts[:, None], shifts.shape)
    np.testing.assert_allclose(shifts, stored, rtol=2e-3, atol=1e-3)


def test_a_long_stay_where_links_sum_to_over_one_is_still_a_probability(frames):
    prior = make_prior()
    heavy = replace(prior.hmm.topology, probabilities=np.full(5, 0.9))
    prior = replace(prior, hmm=replace(prior.hmm, topology=heavy))
    assert Estimation(maximise)(prior, frames.reshape(2, 30, 2)).topology.probabilities.max() == 1


@pytest.mark.parametrize("make", [lambda: Flooring(0), lambda: Scaling(np.nan), lambda: Tying("phone")])
def test_impossible_settings_are_refused(make):
    with pytest.raises(SettingError):
        make()
