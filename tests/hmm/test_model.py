import pickle
from dataclasses import replace

import numpy as np
import pytest

from picasso.errors import SettingError
from picasso.hmm import Hmm, Topology, decode


def test_a_used_model_pickles_as_its_fields_and_stays_frozen(topology, rng, random_model):
    model, frames = random_model(topology, 3), rng.normal(size=(9, 2))
    unused = pickle.dumps(model)
    expected = decode(model, frames).log_likelihood
    assert len(pickle.dumps(model)) == len(unused)
    again = pickle.loads(unused)
    assert decode(again, frames).log_likelihood == expected
    for array in (again.mixtures.means, again.topology.sources):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


@pytest.mark.parametrize(
    "change",
    [
        {"weights": [[0.5, 0.4]]},
        {"weights": [[1.5, -0.5]]},
        {"weights": [[np.nan, 1]]},
        {"weights": [[1]]},
        {"means": [[[0], [np.inf]]]},
        {"variances": [[[1], [0]]]},
        {"variances": [[[1], [np.nan]]]},
        {"variances": [[1, 1]]},
    ],
)
def test_impossible_mixtures_are_refused(change, random_mixtures):
    with pytest.raises(SettingError):
        replace(random_mixtures(1, 2, 1), **change)


@pytest.mark.parametrize(
    "change",
    [
        {"emitters": [0, -1]},
        {"initial": [0, 0]},
        {"initial": [1]},
        {"final": [False, False]},
        {"sources": [0, 0, 2]},
        {"sources": [-1, 0, 1]},
        {"targets": [1, 0, 1]},
        {"targets": [0, 1, 2]},
        {"probabilities": [0.5, 0.5, 1.1]},
        {"probabilities": [0.5, np.nan, 1]},
    ],
)
def test_impossible_topologies_are_refused(change):
    with pytest.raises(SettingError):
        replace(Topology.left_right(2), **change)


def test_every_state_needs_its_mixture(random_mixtures):
    with pytest.raises(SettingError, match="does not have"):
        Hmm(random_mixtures(2, 1, 1), Topology.left_right(3))


def test_arcs_in_any_order_and_a_matrix_give_the_same_topology():
    matrix = [[0.6, 0.3, 0.1], [0, 0.5, 0.5], [0.2, 0, 0.8]]
    arcs = {(2, 2): 0.8, (0, 1): 0.3, (1, 2): 0.5, (2, 0): 0.2, (0, 0): 0.6, (1, 1): 0.5, (0, 2): 0.1}
    states = [0, 1, 2], [1, 0, 0], [False, False, True]
    one, other = Topology.from_arcs(*states, arcs), Topology.from_matrix(*states, matrix)
    assert one.outline == other.outline
    assert one.as_matrix().tolist() == other.as_matrix().tolist() == matrix
