import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from picasso.decision import Reliability, Risk
from picasso.errors import SettingError
from picasso.evaluation.metrics import expected_calibration_error, prior_weights
from picasso.numerics.logistic import fit_logistic

RISKS = [Risk(), Risk(0.5, 1, 1), Risk(0.5, 100, 1), Risk(0.01, 1, 1), Risk(0.9, 3, 1), Risk(0.5, 1e4, 1)]


@pytest.mark.parametrize("noise_shift", [0, 1.2])
def test_it_is_calibrated_at_every_risk_in_quiet_and_in_noise(simulate, noise_shift):
    train, test = (simulate(seed, 20_000, noise_shift=noise_shift) for seed in (1, 2))
    reliability = Reliability.fit(train.llr[:, 0], train.target, train.snr_db[:, 0])
    llr, snr_db, target = test.llr[:, 0], test.snr_db[:, 0], test.target
    for risk in RISKS:
        stated, right = reliability(llr, snr_db, risk), (llr > risk.threshold) == target
        for rows in (snr_db > 0, snr_db < 15, snr_db > 30):
            weights = prior_weights(target[rows], risk)
            assert expected_calibration_error(stated[rows], right[rows], weights=weights) < 0.05


def test_calibrated_scores_give_bayes_rule():
    rng = np.random.default_rng(0)
    target = rng.random(150_000) < 0.5  # enough for about 100 errors at the outer thresholds
    scores, snr_db = rng.normal(np.where(target, 4.5, -4.5), 3), rng.normal(30, 5, len(target))
    reliability = Reliability.fit(scores, target, snr_db)
    llr = np.linspace(-12, 12, 49)
    for risk in RISKS:
        client = expit(llr + np.log((1 - risk.impostor_prior) / risk.impostor_prior))
        expected = np.where(llr > risk.threshold, client, 1 - client)
        assert reliability(llr, 30, risk) == pytest.approx(expected, abs=0.08)


@pytest.mark.parametrize("risk", [*RISKS, Risk(0.5, 1e-200, 1), Risk(0.5, 1e200, 1)])
@pytest.mark.parametrize("snr_db", [-20, 10, 40, np.inf, np.nan])
def test_a_stronger_score_is_never_less_reliable(reliability, risk, snr_db):
    margins = np.geomspace(1e-6, 1e300, 3000)
    for side in (1, -1):
        stated = reliability(risk.threshold + side * margins, snr_db, risk)
        assert (np.diff(stated) >= -1e-12).all()
        assert stated[-1] == pytest.approx(1)


def test_an_unscored_trial_is_rightly_rejected_as_often_as_the_prior_says(reliability):
    assert reliability(-np.inf, np.nan, Risk(impostor_prior=0.2)) == 0.2


def test_its_arrays_restore_it(reliability, tmp_path):
    np.savez(tmp_path / "saved.npz", allow_pickle=False, **dataclasses.asdict(reliability))
    with np.load(tmp_path / "saved.npz") as arrays:
        assert Reliability(**arrays)(3.0, 12.0) == reliability(3.0, 12.0)


def test_trials_without_errors_are_refused():
    with pytest.raises(SettingError, match="add development trials"):
        Reliability.fit(np.arange(-50, 50), np.arange(100) >= 50, np.ones(100))


def test_logistic_regression_agrees_with_sklearn_and_keeps_slopes_from_falling():
    rng = np.random.default_rng(0)
    columns, weights = rng.normal(size=(500, 2)), rng.random(500)
    truth = rng.random(500) < expit(columns @ [2, -1] + 0.5)
    design = np.column_stack([columns[:, 0], np.ones(500)])
    slope, offset = LogisticRegression(fit_intercept=False, tol=1e-9).fit(design, truth, weights).coef_[0]
    assert fit_logistic(
        [np.column_stack([columns, np.ones(500)])], truth, weights, default=[0, 0, 0], rising=[1, 1, 0]
    ) == pytest.approx([slope, 0, offset], 1e-4)


def test_deciding_does_not_import_scipy():
    code = "import sys, picasso.decision; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
