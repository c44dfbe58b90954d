import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import norm

from picasso.decision import Network
from picasso.errors import SettingError
from picasso.experiment.crossing import crossing_threshold


@pytest.fixture(scope="module")
def rows(simulate):
    rows = simulate(3, 3000)
    return rows.llr[:, 0], rows.snr_db[:, 0], rows.target, rows.llr[:, 0] > 0.5


def enumerated(rows, cid, sc, qm, prior=None):
    """P(MR = 1 | evidence), by summing the joint distribution of a network fitted to these rows by scipy."""
    score, quality, target, accepted = rows
    right = target == accepted
    joint = {False: 0.0, True: 0.0}
    for tid, mr, decision in itertools.product([False, True], repeat=3):
        cell = (target == tid) & (right == mr) & (accepted == decision)
        if decision != cid or not cell.any():
            continue
        term = 0.25 if prior is None else (1 - prior if tid else prior) * cell.sum() / (target == tid).sum()
        if sc is not None:
            term *= norm.pdf(sc, *norm.fit(score[cell]))
        if qm is not None:
            # Repeating each class's rows by the other's count balances them exactly.
            clients, impostors = quality[(right == mr) & target], quality[(right == mr) & ~target]
            balanced = np.concatenate([np.tile(clients, len(impostors)), np.tile(impostors, len(clients))])
            term *= norm.pdf(qm, *norm.fit(balanced))
        joint[mr] += term
    return joint[True] / (joint[True] + joint[False])


@pytest.mark.parametrize("prior", [None, 0.2])
@pytest.mark.parametrize(
    "evidence", [(True, 1.5, 12), (False, -0.3, 40), (False, -4, 7), (True, None, 20), (False, -2, None)]
)
def test_inference_equals_enumeration_of_the_joint(rows, evidence, prior):
    accepted, score, quality = evidence
    posterior = Network.fit(*rows).posterior(
        accepted, score=score, quality=quality, impostor_prior=prior, monotone=False
    )
    assert posterior == pytest.approx(enumerated(rows, *evidence, prior), rel=1e-9)


def test_holding_the_posterior_changes_nothing_where_it_rises(rows):
    assert Network.fit(*rows).posterior(True, score=3, quality=20) == pytest.approx(
        enumerated(rows, True, 3, 20)
    )


@given(st.lists(st.tuples(st.integers(-5, 5), st.sampled_from([1e-6, 0.5, 1, 9])), min_size=6, max_size=6))
def test_stronger_evidence_is_never_less_reliable_whatever_the_gaussians(gaussians):
    gaussians = np.array(gaussians, dtype=float)
    network = Network(gaussians[:4].reshape(2, 2, 2), gaussians[4:], np.full((2, 2), 0.5))
    rising = np.concatenate([np.linspace(-30, 30, 241), [1e3, 1e17, 1e200, np.inf]])
    with np.errstate(over="raise", invalid="raise"):
        for posterior in (
            network.posterior(True, score=rising, quality=1e6),
            network.posterior(False, score=-rising, quality=2),
            network.posterior(True, quality=rising),
        ):
            assert (np.diff(posterior) >= -1e-12).all()


def test_rows_that_lack_an_outcome_are_refused():
    with pytest.raises(SettingError, match="false acceptances"):
        Network.fit(np.arange(6), np.ones(6), [1, 1, 1, 1, 0, 0], [1, 1, 0, 0, 0, 0])


@pytest.mark.parametrize("spread", [0.1, 1, 3])
def test_the_threshold_is_where_the_two_densities_cross(spread):
    rng = np.random.default_rng(0)
    client, impostors = rng.normal(9, 0.5, 6), rng.normal(0, spread, 100)
    own, other = norm.fit([*client, *sorted(impostors)[-2:]]), norm.fit(impostors)
    crossing = brentq(lambda x: norm.logpdf(x, *own) - norm.logpdf(x, *other), other[0], own[0])
    assert crossing_threshold(client, impostors) == pytest.approx(crossing)


def test_crossing_with_equal_variances_or_a_hopeless_client():
    assert crossing_threshold([4, 6], [-1, 1], borrowed=0) == pytest.approx(2.5)
    assert crossing_threshold([-9, -8], [-1, 0, 1]) == 1
