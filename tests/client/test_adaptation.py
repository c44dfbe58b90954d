from dataclasses import replace

import numpy as np
import pytest

from picasso.client import Map, Occupancy, enrol
from picasso.errors import SettingError
from picasso.hmm import Hmm, Mixtures, Topology, accumulate
from picasso.world import GARBAGE, infer_phrase
from picasso.world.settings import Enrolling, Settings

WORLD = Hmm(Mixtures(np.ones((1, 1)), np.zeros((1, 1, 2)), np.ones((1, 1, 2))), Topology.left_right(1))
FRAMES = np.random.default_rng(0).normal(2, 0.5, (30, 2)).astype(np.float32)


def test_means_and_variances_follow_the_closed_form():
    client = Map(means=10, shift=None, variances=10)(WORLD, accumulate(WORLD, FRAMES)).mixtures
    mean = FRAMES.sum(axis=0) / 40
    np.testing.assert_allclose(client.means[0, 0], mean, rtol=1e-5)
    np.testing.assert_allclose(
        client.variances[0, 0], (10 + (FRAMES**2).sum(axis=0)) / 40 - mean**2, rtol=1e-4
    )


def test_two_updates_give_what_one_batch_gives():
    rule, first = Map(means=5, shift=None, variances=5), accumulate(WORLD, FRAMES[:12])
    half = rule(WORLD, first)
    whole = rule(half, accumulate(half, FRAMES[12:]), Occupancy.zeros_like(WORLD).plus(first)).mixtures
    batch = rule(WORLD, accumulate(WORLD, FRAMES)).mixtures
    np.testing.assert_allclose([whole.means, whole.variances], [batch.means, batch.variances], rtol=1e-4)


def test_the_common_shift_moves_a_gaussian_that_saw_no_frame():
    world = Hmm(Mixtures([[0.5, 0.5]], [[[0, 0], [-90, -90]]], np.ones((1, 2, 2))), WORLD.topology)
    stats = accumulate(world, FRAMES)
    np.testing.assert_allclose(
        Map(shift=10)(world, stats).mixtures.means[0, 1], FRAMES.sum(0) / 40 - 90, 1e-5
    )
    assert Map(shift=None)(world, stats).mixtures.means[0, 1].tolist() == [-90, -90]


@pytest.mark.parametrize("relevance", [0, -1, np.nan, np.inf])
def test_an_impossible_relevance_is_refused(relevance):
    with pytest.raises(SettingError):
        Map(means=relevance)


def test_enrolment_scales_the_variances_keeps_occupancies_and_leaves_fillers_alone(shipped, hear):
    world, takes = shipped.extractor, [hear("client-1"), hear("client-2")]
    phrase = infer_phrase(world, takes)
    model = enrol(replace(world, settings=Settings(enrolling=Enrolling(alpha=0.8))), phrase, takes)
    prior = phrase.hmm(world)
    client = model.client.hmm(prior).mixtures
    np.testing.assert_allclose(client.variances, 0.8 * prior.mixtures.variances, rtol=1e-3)
    np.testing.assert_allclose(client.means[:2], prior.mixtures.means[:2], rtol=1e-3, atol=1e-4)
    spoken = sum(np.count_nonzero(phrase.mixtures_on(phrase.decode(take)) > GARBAGE) for take in takes)
    assert model.client.occupancy.gaussians.sum() == pytest.approx(spoken, rel=1e-3)
