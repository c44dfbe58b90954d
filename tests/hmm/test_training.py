from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

from picasso.errors import SettingError
from picasso.hmm import (
    Mixtures,
    NoPathError,
    accumulate,
    decode,
    flat_start,
    moments_along,
    reestimate,
    split,
    train,
    update_mixtures,
)

METHODS = ["viterbi", "baum-welch"]
LEVELS = np.array([[0, 0], [6, 0], [6, 6], [0, 6]])


@pytest.fixture
def takes(rng):
    """Four stretches of unequal lengths, each around its own level."""
    stretches = (np.repeat(LEVELS, rng.integers(5, 20, 4), axis=0) for _ in range(20))
    return [levels + rng.normal(size=levels.shape) for levels in stretches]


@pytest.mark.parametrize("best_only", [False, True])
def test_statistics_equal_the_sums_over_paths(
    best_only, topology, rng, random_model, every_path, weighted_densities
):
    model, frames = random_model(topology, 3), rng.normal(size=(6, 2))
    paths, by_frame = every_path(model, frames)
    totals = by_frame.sum(axis=1)
    if best_only:
        totals[totals < totals.max()] = -np.inf
    occupied = np.einsum("n,ntm->tm", softmax(totals), np.eye(len(model.mixtures))[topology.emitters[paths]])
    shares = occupied[..., None] * softmax(weighted_densities(model.mixtures, frames), axis=2)
    taken = (paths[:, :-1, None] == topology.sources) & (paths[:, 1:, None] == topology.targets)

    stats = accumulate(model, frames, path=decode(model, frames) if best_only else None)
    assert stats.log_likelihood == pytest.approx(logsumexp(totals), abs=1e-4)
    assert_allclose(stats.transitions, softmax(totals) @ taken.sum(axis=1), atol=1e-4)
    assert_allclose(stats.moments.occupancy, shares.sum(axis=0), atol=1e-4)
    assert_allclose(stats.moments.first, np.einsum("tmk,td->mkd", shares, frames), atol=1e-4)
    assert_allclose(stats.moments.second, np.einsum("tmk,td->mkd", shares, frames**2), atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("states", "skip"), [(1, 0), (4, 0), (6, 0.1)])
def test_em_never_lowers_the_likelihood(method, states, skip, takes):
    model = flat_start(takes, states=states, skip=skip)
    model, history = replace(model, mixtures=split(model.mixtures, 3)), []
    for _ in range(12):
        model, log_likelihood = reestimate(model, takes, method=method)
        history.append(log_likelihood)
    assert np.diff(history).min() > -1e-3
    assert history[-1] > history[0] + 10


@pytest.mark.parametrize("method", METHODS)
def test_training_finds_the_model_that_made_the_takes(method, takes):
    model = train(takes, states=4, method=method)
    assert_allclose(model.mixtures.means[:, 0], LEVELS, atol=0.25)
    assert_allclose(model.mixtures.variances, 1, atol=0.3)
    assert_allclose(model.topology.as_matrix().diagonal()[:3], 11 / 12, atol=0.02)


def test_one_state_finds_the_clusters(rng):
    frames = rng.normal(np.repeat([-9, -3, 6], [300, 200, 500]))[:, None]
    mixtures = train([frames], states=1, gaussians=3, iterations=30).mixtures
    order = mixtures.means[0, :, 0].argsort()
    assert_allclose(mixtures.means[0, order, 0], [-9, -3, 6], atol=0.2)
    assert_allclose(mixtures.weights[0, order], [0.3, 0.2, 0.5], atol=0.01)


def test_a_flat_start_cuts_takes_into_equal_parts():
    model = flat_start([np.array([[1], [3], [10], [14]]), np.array([[2], [12]])], states=2)
    assert_allclose(model.mixtures.means.ravel(), [2, 12], rtol=1e-6)
    assert_allclose(model.mixtures.variances.ravel(), [2 / 3, 8 / 3], rtol=1e-5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("spread", [0, 1e-6, 1, 1e6])
@pytest.mark.parametrize(("length", "skip"), [(6, 0), (4, 0.1)])
def test_two_short_takes_never_give_a_nan(method, spread, length, skip, rng):
    short = [5 + spread * rng.normal(size=(length + extra, 13)) for extra in (0, 1)]
    model = train(short, states=6, gaussians=8, iterations=3, method=method, skip=skip, floor=0)
    assert model.mixtures.gaussians == 8
    for frames in (*short, rng.normal(size=(30, 13))):
        assert np.isfinite(decode(model, frames).log_likelihood)
        assert accumulate(model, frames).moments.occupancy.sum() == pytest.approx(len(frames), rel=1e-3)


def test_variances_keep_to_the_floor(takes):
    variances = train(takes, states=4, gaussians=2, floor=[3, 0.01]).mixtures.variances
    assert (variances[..., 0] == 3).all()
    assert (variances[..., 1] < 2).all()


def test_map_weighs_the_prior_as_frames():
    prior = Mixtures([[1], [1]], [[[0]], [[7]]], [[[1]], [[2]]])
    moments, _ = moments_along(prior, [[4], [6]], [0, 0])
    adapted = update_mixtures(prior, moments, prior=3)
    assert_allclose(adapted.means.ravel(), [10 / 5, 7])
    assert_allclose(adapted.variances.ravel(), [(3 + 16 + 36) / 5 - 4, 2])


def test_splitting_keeps_each_mixtures_mean(random_mixtures):
    before = random_mixtures(3, 2, 4)
    after = split(before, 7)
    assert after.gaussians == 7
    assert_allclose(*(np.einsum("mk,mkd->md", m.weights, m.means) for m in (before, after)), atol=1e-6)


def test_a_take_that_is_too_short_is_named(takes):
    with pytest.raises(NoPathError, match=r"take 2: 3 frames .* fewer states"):
        train([takes[0], takes[1][:3]], states=4)


@pytest.mark.parametrize(
    "change",
    [
        {"takes": []},
        {"takes": [np.zeros((5, 2)), np.zeros((5, 3))]},
        {"takes": [np.zeros((0, 2))]},
        {"takes": [np.zeros(5)]},
        {"takes": [np.full((5, 2), np.nan)]},
        {"states": 0},
        {"gaussians": 0},
        {"iterations": 0},
        {"method": "em"},
        {"skip": 0.5},
    ],
)
def test_impossible_settings_are_refused(change, takes):
    with pytest.raises(SettingError):
        train(**{"takes": takes, "states": 3} | change)
