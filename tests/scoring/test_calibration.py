"""The calibration against its formula, and its fit against ratios that are known."""

import numpy as np
import pytest

from picasso.errors import SettingError
from picasso.scoring import Calibration, Evidence
from picasso.scoring.calibration import Check, Grid
from picasso.scoring.evidence import column
from picasso.scoring.fitting import CAUTION, GRID, fit_calibration


def random_rows(count, rng):
    rows = rng.standard_normal((count, len(Evidence._fields)))
    for name, (low, high) in {"seconds": (0.1, 3), "depth_db": (15, 55), "takes": (2, 8)}.items():
        rows[:, column(name)] = rng.uniform(low, high, count)
    return rows


@pytest.fixture
def calibration():
    rng = np.random.default_rng(0)
    voice, *words = (
        Check(names, rng.standard_normal((len(names) + 1, 6)), rng.standard_normal())
        for names in (("voice", "ratio"), ("misfit",), ("pace", "similarity"))
    )
    return Calibration(
        Grid("depth_db", np.array([20.0, 30.0, 50.0]), np.array([2.0, 3.0, 6.0])), (voice,), tuple(words)
    )


def test_the_ratios_follow_their_formula(calibration):
    def value(check, row):
        each = Evidence(*row)
        corners = np.array([*(getattr(each, name) for name in check.measures), 1]) @ check.weights
        lengths = [np.interp(each.depth_db, [20, 30, 50], corners[start::2]) for start in (0, 1)]
        experience = check.experience * np.interp(each.takes, [2, 3, 6], [0, 0.5, 1])
        return np.interp(np.log(each.seconds), np.log([0.25, 2]), lengths) + experience

    for row in random_rows(50, np.random.default_rng(1)):
        speaker = value(calibration.speaker[0], row)
        phrase = -np.log(sum(np.exp(-value(check, row)) for check in calibration.phrase))
        total = -np.log(0.6 * np.exp(-speaker) + 0.2 * np.exp(-phrase) + 0.2 * np.exp(-speaker - phrase))
        np.testing.assert_allclose(np.ravel(calibration(row)), [total, speaker, phrase], atol=1e-9)


@pytest.mark.parametrize("fault", [np.nan, np.inf, -np.inf])
def test_any_measurement_that_is_not_finite_rejects(calibration, fault):
    rows = random_rows(len(Evidence._fields), np.random.default_rng(2))
    np.fill_diagonal(rows, fault)
    assert (np.array(calibration(rows)) == -np.inf).all()


def test_a_row_of_another_size_is_refused(calibration):
    with pytest.raises(SettingError):
        calibration(np.ones(3))


def test_the_fit_finds_the_true_ratio_and_lets_nothing_count_backwards():
    rng = np.random.default_rng(3)
    kinds, rows = np.tile(["TC", "IC", "TW"], 4000), random_rows(12000, rng)
    # Unit Gaussians at 1 and -1 have a log ratio of 2x.
    rows[:, column("voice")] += np.where(kinds == "IC", -1, 1)
    rows[:, column("similarity")] += np.where(kinds == "TW", -1, 1)
    rows[:, column("timbre")] += kinds == "TC"  # a distance that is, absurdly, greater for the client
    llr = fit_calibration(rows, kinds, np.ones(len(rows)))(rows)
    caution = np.interp(rows[:, column("depth_db")], GRID.knots, CAUTION)
    assert np.abs(llr.speaker + caution - 2 * rows[:, column("voice")]).mean() < 0.25
    assert np.median(np.abs(llr.phrase - 2 * rows[:, column("similarity")])) < 0.25
