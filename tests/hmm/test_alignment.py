from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from picasso.errors import SettingError
from picasso.hmm import (
    Hmm,
    NoPathError,
    Stack,
    Topology,
    accumulate,
    align,
    align_separately,
    decode,
    emissions,
    follow,
    follow_many,
    viterbi,
)
from picasso.hmm.recursions import best_within


def test_the_best_path_within_bands_is_the_best_of_those_that_keep_to_them(
    topology, rng, random_model, every_path
):
    found = []
    for _ in range(20):
        model, frames = random_model(topology, 2), rng.normal(size=(6, 2))
        bands = np.column_stack([rng.integers(0, 2, 6), len(topology) - rng.integers(0, 2, 6)])
        paths, likelihoods = every_path(model, frames)
        inside = ((paths >= bands[:, 0]) & (paths < bands[:, 1])).all(axis=1)
        scores = emissions(model.mixtures, frames)
        found.append(best_within(scores, *model.topology.graph, model.topology.log_moves, bands))
        assert found[-1] == pytest.approx(likelihoods[inside].sum(axis=1).max(initial=-np.inf), abs=1e-4)
    assert np.isfinite(found).any()


@pytest.mark.parametrize("weight", [0, 0.2, 0.5, 1])
def test_the_path_is_the_best_of_all_paths(weight, topology, rng, random_model, every_path):
    for length in (3, 4, 5, 6, 6, 7):
        client, world = random_model(topology, 2), random_model(topology, 5)
        frames = rng.normal(size=(length, 2))
        (paths, ours), (_, theirs) = every_path(client, frames), every_path(world, frames)
        joint = (weight * ours + (1 - weight) * theirs).sum(axis=1)
        best = joint.argmax()

        result = align(client, world, frames, weight=weight)
        assert_array_equal(result.path.states, paths[best])
        assert_array_equal(topology.sources[result.path.arcs], paths[best, :-1])
        assert_array_equal(topology.targets[result.path.arcs], paths[best, 1:])
        assert result.path.log_likelihood == pytest.approx(joint[best], abs=1e-4)
        assert_allclose(result.ratios, ours[best] - theirs[best], atol=1e-5)
        assert result.score == pytest.approx(ours[best].sum() - theirs[best].sum(), abs=1e-4)


def test_separate_decoding_takes_each_models_best_path(topology, rng, random_model, every_path):
    client, world = random_model(Topology.left_right(2), 3), random_model(topology, 1)
    frames = rng.normal(size=(6, 2))
    ours, theirs = (every_path(model, frames)[1].sum(axis=1).max() for model in (client, world))
    assert align_separately(client, world, frames).score == pytest.approx(ours - theirs, abs=1e-4)


def test_frame_ratios_sum_to_the_difference_of_the_likelihoods(rng, random_model):
    client, world = (random_model(Topology.left_right(20, skip=0.1), k, 39) for k in (4, 8))
    frames = rng.normal(size=(150, 39))
    expected = decode(client, frames).log_likelihood - decode(world, frames).log_likelihood
    assert align_separately(client, world, frames).ratios.sum() == pytest.approx(expected, abs=1e-2)
    result = align(client, world, frames)
    assert result.world.sum() == pytest.approx(result.path.log_likelihood, rel=1e-6)
    assert not align(world, world, frames).ratios.any()


@pytest.mark.parametrize("length", [40, 41, 47, 48, 49, 56, 64, 65, 100])
@pytest.mark.parametrize("skip", [0, 0.1])
def test_skipping_what_no_path_reaches_changes_nothing(length, skip, rng, random_model):
    chain = Topology.left_right(40, skip=skip)
    model = random_model(replace(chain, emitters=rng.permutation(40) % 35), 2)
    for frames in (rng.normal(size=(length, 2)), *np.tile(model.mixtures.means[:, :1], (1, length, 1))[:8]):
        banded, full = decode(model, frames), viterbi(model.topology, emissions(model.mixtures, frames))
        assert_array_equal(banded.states, full.states)
        assert banded.log_likelihood == full.log_likelihood


def test_many_clients_get_the_scores_that_each_gets_alone(topology, rng, random_model):
    world, *clients = (random_model(topology, gaussians) for gaussians in (4, 1, 4, 9))
    frames = rng.normal(size=(37, 2))
    alone = [align(client, world, frames) for client in clients]
    assert_array_equal(follow_many(clients, frames, alone[0].path), [each.client for each in alone])
    assert_array_equal(follow(world, frames, alone[0].path), alone[0].world)


def test_a_stack_gives_each_model_what_it_gets_alone(topology, rng, random_model):
    world, *clients = (random_model(topology, gaussians) for gaussians in (2, 5, 5, 5))
    frames, only = rng.normal(size=(37, 2)), rng.random(37) < 0.5
    alone, stack = [align(client, world, frames) for client in clients], Stack(clients)
    assert_array_equal(stack.score(world, frames), [each.score for each in alone])
    assert_array_equal(stack.follow(frames, alone[0].path, only=only), [each.client[only] for each in alone])
    for unlike in ([], [world, *clients]):
        with pytest.raises(SettingError, match="one shape"):
            Stack(unlike)


@pytest.mark.parametrize("count", [31, 32, 37])
def test_a_large_stack_gives_each_model_its_own_likelihoods(rng, random_model, count):
    world, *clients = (random_model(Topology.left_right(6, skip=0.1), 5, 19) for _ in range(1 + count))
    path = decode(world, frames := rng.normal(size=(37, 19)))
    np.testing.assert_allclose(
        Stack(clients).follow(frames, path), follow_many(clients, frames, path), rtol=1e-5
    )


@pytest.mark.parametrize("bad", [-np.inf, np.nan])
def test_a_path_goes_round_impossible_scores(bad):
    scores = np.zeros((4, 3))
    scores[:, 1] = scores[1, 2] = scores[2, 0] = bad
    assert viterbi(Topology.left_right(3, skip=0.1), scores).states.tolist() == [0, 0, 2, 2]
    with pytest.raises(NoPathError):
        viterbi(Topology.left_right(3), scores)


@pytest.mark.parametrize("weight", [0.5, 1])
def test_an_arc_that_the_client_never_takes_is_avoided(weight, rng, random_mixtures):
    world = Hmm(random_mixtures(2, 1, 2), Topology.left_right(2, stay=0.999))
    client = Hmm(world.mixtures, Topology.left_right(2, stay=0))
    frames = world.mixtures.means[[0, 0, 0, 1], 0]
    assert align(client, world, frames, weight=weight).path.states.tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize("function", [decode, accumulate, lambda model, frames: align(model, model, frames)])
@pytest.mark.parametrize("length", [0, 1, 3])
def test_too_few_frames_have_no_path(function, length, random_model):
    with pytest.raises(NoPathError, match=f"{length} frames are too few"):
        function(random_model(Topology.left_right(4), 1), np.zeros((length, 2)))


def test_what_does_not_belong_together_is_refused(random_model):
    world, frames = random_model(Topology.left_right(3), 1), np.zeros((5, 2))
    for client in (random_model(Topology.left_right(3, skip=0.1), 1), random_model(world.topology, 1, 40)):
        with pytest.raises(SettingError, match="same states"):
            align(client, world, frames)
        with pytest.raises(SettingError, match="same states"):
            Stack([client]).score(world, frames)
    for weight in (-0.1, 1.1, np.nan):
        with pytest.raises(SettingError, match="weight"):
            align(world, world, frames, weight=weight)
    with pytest.raises(SettingError, match="finite"):
        align(world, world, frames + np.nan)
    with pytest.raises(SettingError, match="path has 5 frames"):
        follow(world, frames[:4], decode(world, frames))
    with pytest.raises(SettingError, match="column"):
        viterbi(world.topology, frames)
