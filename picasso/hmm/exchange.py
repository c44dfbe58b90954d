"""Models to and from hmmlearn's `GMMHMM`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from picasso.errors import SettingError
from picasso.hmm.model import Hmm, Mixtures, Topology


def to_hmmlearn(model: Hmm) -> Any:
    """The model as a diagonal `GMMHMM`, whose `fit` goes on from these parameters.

    hmmlearn knows no final states, so its paths may end anywhere. It shares no mixtures, so each state
    gets a copy. Its rows of transitions must sum to 1, so a probability of leaving the model is shared
    among the state's arcs, and a state with no arcs gets a loop.
    """
    from hmmlearn.hmm import GMMHMM

    topology, mixtures = model.topology, model.mixtures.select(model.topology.emitters)
    transitions = topology.as_matrix()
    transitions += np.diag(~transitions.any(axis=1))
    result = GMMHMM(len(topology), mixtures.gaussians, covariance_type="diag", init_params="")
    result.n_features = mixtures.dimensions
    result.startprob_, result.transmat_, result.weights_ = (
        chances / chances.sum(axis=-1, keepdims=True)
        for chances in (topology.initial, transitions, mixtures.weights.astype(np.float64))
    )
    result.means_, result.covars_ = mixtures.means.astype(np.float64), mixtures.variances.astype(np.float64)
    return result


def from_hmmlearn(model: Any, *, final: ArrayLike | None = None) -> Hmm:
    """A fitted `GMMHMM` with diagonal or spherical covariances.

    `final` lists the states in which a path must end, such as `[-1]` for the last. Without it a path
    may end anywhere, and likelihoods are hmmlearn's own.
    """
    if not all(hasattr(model, name) for name in ("startprob_", "transmat_", "weights_", "means_", "covars_")):
        raise SettingError("the model must be a fitted hmmlearn GMMHMM")
    if model.covariance_type not in ("diag", "spherical"):
        raise SettingError(f"{model.covariance_type} covariances cannot be used; fit with diag")
    means = np.asarray(model.means_)
    variances = np.broadcast_to(np.atleast_3d(model.covars_), means.shape)
    ends = np.zeros(len(means), np.bool_)
    try:
        ends[slice(None) if final is None else np.asarray(final)] = True
    except IndexError as error:
        raise SettingError(
            f"final must list some of the model's {len(means)} states, not {final!r}"
        ) from error
    topology = Topology.from_matrix(np.arange(len(means)), model.startprob_, ends, model.transmat_)
    return Hmm(Mixtures(model.weights_, means, variances), topology)
