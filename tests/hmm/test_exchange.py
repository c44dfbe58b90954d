import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM
from numpy.testing import assert_allclose, assert_array_equal

from picasso.errors import SettingError
from picasso.hmm import Hmm, Topology, accumulate, decode, from_hmmlearn, reestimate, to_hmmlearn


def test_likelihoods_and_paths_agree_with_hmmlearn(topology, rng, random_model):
    theirs = to_hmmlearn(random_model(topology, 4, 13))
    ours, frames = from_hmmlearn(theirs), rng.normal(size=(80, 13))
    best, states = theirs.decode(frames)
    path = decode(ours, frames)
    assert_array_equal(path.states, states)
    assert path.log_likelihood == pytest.approx(best, rel=1e-6)
    assert accumulate(ours, frames).log_likelihood == pytest.approx(theirs.score(frames), rel=1e-6)


def test_a_round_trip_keeps_the_model(topology, rng, random_model):
    model, frames = random_model(topology, 3), rng.normal(size=(30, 2))
    again = from_hmmlearn(to_hmmlearn(model), final=topology.final.nonzero()[0])
    assert_array_equal(decode(again, frames).states, decode(model, frames).states)
    assert accumulate(again, frames).log_likelihood == pytest.approx(accumulate(model, frames).log_likelihood)


def test_a_baum_welch_iteration_agrees_with_hmmlearn(rng, random_model):
    theirs = to_hmmlearn(random_model(Topology.left_right(3), 2)).set_params(n_iter=1)
    before, takes = from_hmmlearn(theirs), rng.normal(size=(8, 40, 2))
    ours, _ = reestimate(before, list(takes), method="baum-welch")
    theirs.fit(np.concatenate(takes), [40] * 8)
    assert_allclose(ours.topology.as_matrix(), theirs.transmat_, atol=1e-4)
    assert_allclose(ours.mixtures.weights, theirs.weights_, atol=1e-4)
    assert_allclose(ours.mixtures.means, theirs.means_, atol=1e-4)
    # hmmlearn takes the variance about the mean that the iteration began with.
    moved = ours.mixtures.means - before.mixtures.means
    assert_allclose(ours.mixtures.variances + moved**2, theirs.covars_, atol=1e-3)


@pytest.mark.parametrize("kind", ["diag", "spherical"])
def test_a_model_that_hmmlearn_fitted_is_read(kind, rng):
    frames = rng.normal(size=(200, 3)) + np.arange(200)[:, None] // 20 % 2 * 4
    theirs = GMMHMM(2, 2, covariance_type=kind, n_iter=2, random_state=0).fit(frames)
    assert accumulate(from_hmmlearn(theirs), frames).log_likelihood == pytest.approx(theirs.score(frames))


def test_rows_that_do_not_sum_to_one_are_made_to(random_mixtures):
    graph = Topology.from_arcs([0, 1], [1, 0], [False, True], {(0, 0): 0.3, (0, 1): 0.1})
    assert_allclose(to_hmmlearn(Hmm(random_mixtures(2, 1, 2), graph)).transmat_, [[0.75, 0.25], [0, 1]])


def test_what_cannot_be_converted_is_refused(random_model):
    fitted = to_hmmlearn(random_model(Topology.left_right(2), 1))
    with pytest.raises(SettingError, match="fitted"):
        from_hmmlearn(GMMHMM())
    with pytest.raises(SettingError, match="2 states"):
        from_hmmlearn(fitted, final=[2])
    with pytest.raises(SettingError, match="full covariances"):
        from_hmmlearn(fitted.set_params(covariance_type="full"))
