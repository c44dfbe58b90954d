import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.cllr import cllr as reference_cllr
from llreval.cllr import min_cllr as reference_min_cllr
from llreval.pav_rocch import PAV, ROCCH
from scipy.stats import norm

from picasso.decision import Risk
from picasso.errors import SettingError
from picasso.evaluation.metrics import (
    act_dcf,
    cllr,
    eer,
    expected_calibration_error,
    min_cllr,
    min_dcf,
    pass_rate,
    prior_weights,
)

tied_scores = st.lists(st.sampled_from([-np.inf, -2.0, 0.0, 0.5, 3.0, np.inf]), min_size=1, max_size=12)


@pytest.mark.parametrize("decimals", [0, 1, 8])
@pytest.mark.parametrize("sizes", [(300, 2000), (900, 200)])
def test_metrics_agree_with_llreval(decimals, sizes):
    rng = np.random.default_rng(decimals)
    targets = rng.normal(3, 3, sizes[0]).round(decimals)
    nontargets = rng.normal(-4, 2.5, sizes[1]).round(decimals)
    pav = PAV(np.concatenate([targets, nontargets]), np.repeat([1, 0], sizes))
    assert eer(targets, nontargets) == pytest.approx(ROCCH(pav).EER(), abs=1e-6)
    assert cllr(targets, nontargets) == pytest.approx(reference_cllr(targets, nontargets))
    assert min_cllr(targets, nontargets) == pytest.approx(reference_min_cllr(pav))
    assert min_dcf(targets, nontargets) == pytest.approx(11 * ROCCH(pav).Bayes_error_rate(-np.log(10)))


@pytest.mark.parametrize("risk", [Risk(), Risk(0.5, 1, 1), Risk(0.1, 1, 2)])
def test_calibrated_gaussians_give_the_closed_forms(risk):
    targets = norm.ppf((np.arange(20_000) + 0.5) / 20_000, 4.5, 3)
    miss, false_accept = norm.cdf(risk.threshold, 4.5, 3), norm.sf(risk.threshold, -4.5, 3)
    cost = (miss + risk.ratio * false_accept) / min(1, risk.ratio)
    assert eer(targets, -targets) == pytest.approx(norm.cdf(-1.5), abs=1e-4)
    assert act_dcf(targets, -targets, risk) == pytest.approx(cost, abs=1e-3)
    assert min_dcf(targets, -targets, risk) == pytest.approx(cost, abs=1e-3)
    assert min_cllr(targets, -targets) == pytest.approx(cllr(targets, -targets), abs=1e-3)


@given(tied_scores, tied_scores)
def test_ties_and_infinities_match_every_threshold_tried(targets, nontargets):
    points = [(0.0, 1.0)] + [
        (np.mean(np.array(targets) <= level), np.mean(np.array(nontargets) > level))
        for level in targets + nontargets
    ]
    # The hull's EER is the lowest crossing of the diagonal by a chord between two operating points.
    crossings = [
        m if m == f else m + (m2 - m) * (f - m) / (f - m + m2 - f2)
        for m, f in points
        for m2, f2 in points
        if m <= f and m2 >= f2
    ]
    assert eer(targets, nontargets) == pytest.approx(min(crossings))
    assert min_dcf(targets, nontargets) == pytest.approx(min(m + 10 * f for m, f in points))
    assert min_cllr(targets, nontargets) <= min(1, cllr(targets, nontargets)) + 1e-12


def test_scores_that_say_nothing_or_everything():
    assert (eer([0, 0], [0]), min_dcf([0, 0], [0]), min_cllr([0, 0], [0]), cllr([0], [0])) == (0.5, 1, 1, 1)
    assert (eer([1, 2], [0]), min_dcf([1, 2], [0]), min_cllr([1, 2], [0])) == (0, 0, 0)


def test_an_unscored_trial_is_a_rejection():
    assert cllr([-np.inf, 5], [-5]) == np.inf
    assert cllr([0], [-np.inf]) == 0.5
    assert act_dcf([-np.inf, 5], [-np.inf]) == 0.5


def test_a_score_on_the_threshold_does_not_pass():
    assert pass_rate([Risk().threshold, 3.0]) == 0.5


@pytest.mark.parametrize("metric", [eer, min_dcf, act_dcf, cllr, min_cllr])
def test_an_empty_class_or_a_nan_is_named(metric):
    with pytest.raises(SettingError, match="no nontarget trials"):
        metric([1.0], [])
    with pytest.raises(SettingError, match="target score is NaN"):
        metric([np.nan], [0.0])


def test_calibration_error_weights_each_bin_by_the_prior():
    probability, right = [0.95, 0.95, 0.55, 1.0], [True, False, True, True]
    assert expected_calibration_error(probability, right) == pytest.approx((0.9 + 0.45) / 4)
    weights = prior_weights([False, False, True, False], Risk(impostor_prior=0.3))
    assert expected_calibration_error(probability, right, weights=weights) == pytest.approx(0.09 + 0.7 * 0.45)
