import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

from picasso.errors import SettingError
from picasso.hmm import Mixtures, emissions, emissions_along, moments_along

# Mixtures, Gaussians, dimensions and frames, on and around the sizes of the kernels' blocks.
SHAPES = [(1, 1, 1, 1), (3, 2, 7, 15), (2, 4, 16, 16), (5, 5, 17, 17), (4, 16, 60, 50), (2, 70, 39, 530)]


@pytest.mark.parametrize("shape", SHAPES)
def test_densities_posteriors_and_moments_agree_with_scipy(shape, rng, random_mixtures, weighted_densities):
    count, _, dimensions, length = shape
    mixtures, frames = random_mixtures(*shape[:3]), rng.normal(size=(length, dimensions)).astype(np.float32)
    emitters = np.arange(length) * count // length
    expected = weighted_densities(mixtures, frames)
    along = expected[np.arange(length), emitters]
    shares = softmax(along, axis=1)[:, None] * np.eye(count)[emitters][..., None]

    assert_allclose(emissions(mixtures, frames), logsumexp(expected, axis=2), rtol=1e-6)
    densities, posteriors = emissions_along(mixtures, frames, emitters)
    assert_allclose(densities, logsumexp(along, axis=1), rtol=1e-6)
    assert_allclose(posteriors, softmax(along, axis=1), atol=2e-5)
    moments, total = moments_along(mixtures, frames, emitters)
    assert total == pytest.approx(logsumexp(along, axis=1).sum(), rel=1e-6)
    assert_allclose(moments.occupancy, shares.sum(axis=0), atol=2e-4)
    assert_allclose(moments.first, np.einsum("tmk,td->mkd", shares, frames), atol=5e-4)
    assert_allclose(moments.second, np.einsum("tmk,td->mkd", shares, frames**2), atol=5e-4)


def test_a_narrow_gaussian_far_from_zero_keeps_its_precision(rng, weighted_densities):
    mixtures = Mixtures([[1]], np.full((1, 1, 60), 20), np.full((1, 1, 60), 1e-4))
    frames = rng.normal(20, 0.01, (20, 60)).astype(np.float32)
    assert_allclose(emissions(mixtures, frames), weighted_densities(mixtures, frames)[..., 0], atol=0.01)


def test_an_unused_gaussian_counts_for_nothing():
    mixtures = Mixtures([[0, 1]], [[[0], [100]]], [[[1], [1]]])
    densities, posteriors = emissions_along(mixtures, [[0]], [0])
    assert densities[0] == pytest.approx(-5000 - np.log(2 * np.pi) / 2)
    assert_allclose(posteriors, [[0, 1]], atol=1e-20)


def test_frames_whose_squares_overflow_are_very_unlikely_and_no_nan(random_mixtures):
    mixtures, frames = random_mixtures(2, 3, 5), np.full((3, 5), 3e38)
    assert (emissions(mixtures, frames) < -1e29).all()
    densities, posteriors = emissions_along(mixtures, frames, [0, 1, 1])
    assert (densities < -1e29).all()
    assert np.isfinite(posteriors).all()


def test_any_layout_of_frames_gives_the_same(rng, random_mixtures):
    mixtures, frames = random_mixtures(2, 3, 5), rng.normal(size=(20, 10)).astype(np.float32)[::-2, ::2]
    expected = emissions(mixtures, frames.copy())
    for variant in (frames, np.asfortranarray(frames), frames.astype(">f8"), frames.tolist()):
        assert (emissions(mixtures, variant) == expected).all()
    assert emissions(mixtures, frames[:0]).shape == (0, 2)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("place", [(0, 0), (2, 15), (2, 16), (4, 18)])
def test_frames_must_be_finite(value, place, random_mixtures):
    frames = np.zeros((5, 19))
    frames[place] = value
    with pytest.raises(SettingError, match="finite"):
        emissions(random_mixtures(1, 1, 19), frames)


@pytest.mark.parametrize("shape", [(4,), (4, 2), (4, 4), (1, 4, 3)])
def test_frames_must_have_the_models_dimensions(shape, random_mixtures):
    with pytest.raises(SettingError, match=r"\(T, 3\)"):
        emissions(random_mixtures(1, 1, 3), np.zeros(shape))


@pytest.mark.parametrize("function", [emissions_along, moments_along])
@pytest.mark.parametrize("emitters", [[0], [0, 2], [0, -1], [0, 2**32], [[0], [1]]])
def test_each_frame_needs_one_of_the_mixtures(function, emitters, random_mixtures):
    with pytest.raises(SettingError, match="one mixture"):
        function(random_mixtures(2, 1, 3), np.zeros((2, 3)), np.array(emitters))
