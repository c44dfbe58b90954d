"""The calibration against its formula, and its fit against ratios that are known."""

import numpy as np
import pytest

from picasso.scoring import Axis, Check, Evidence, Fusion, Regression
from picasso.training.calibration.fitting import PHRASE, VOICE_AXES, Prior, fit_regression

MEASUREMENTS = Evidence.measurements(("voice", "taught"))


def random_evidence(count, rng):
    ranges = {"seconds": (0.1, 3), "depth_db": (15, 55)}
    normal = {name: rng.standard_normal(count) for name in MEASUREMENTS}
    return normal | {name: rng.uniform(low, high, count) for name, (low, high) in ranges.items()}


@pytest.fixture
def fusion():
    rng = np.random.default_rng(0)
    axes = Axis("seconds", (0.25, 2), logarithmic=True), Axis("depth_db", (20, 30, 50))
    voice, *words = (
        Check(names, rng.standard_normal((len(names) + 1, 6)))
        for names in (("voice", "capped_ratio"), ("misfit",), ("pace", "similarity"))
    )
    return Fusion(Regression((voice,), axes), Regression(tuple(words), axes))


def test_the_ratios_follow_their_formula(fusion):
    def value(check, row):
        corners = np.array([*(row[name] for name in check.measures), 1]) @ check.weights
        lengths = [np.interp(row["depth_db"], [20, 30, 50], corners[start::2]) for start in (0, 1)]
        return np.interp(np.log(row["seconds"]), np.log([0.25, 2]), lengths)

    evidence = random_evidence(50, np.random.default_rng(1))
    for n, ratios in enumerate(zip(*fusion(evidence), strict=True)):
        row = {name: values[n] for name, values in evidence.items()}
        speaker = value(fusion.speaker.checks[0], row)
        phrase = -np.log(sum(np.exp(-value(check, row)) for check in fusion.phrase.checks))
        total = -np.log(0.6 * np.exp(-speaker) + 0.2 * np.exp(-phrase) + 0.2 * np.exp(-speaker - phrase))
        np.testing.assert_allclose([ratios, np.ravel(fusion(row))], [[total, speaker, phrase]] * 2, atol=1e-9)


@pytest.mark.parametrize("fault", [np.nan, np.inf, -np.inf])
def test_a_measurement_that_is_not_finite_rejects_only_if_it_is_read(fusion, fault):
    row = random_evidence(1, np.random.default_rng(2))
    for name in MEASUREMENTS:
        expected = -np.inf if name in fusion.reads else fusion(row).total
        assert fusion(row | {name: np.array([fault])}).total == expected, name


def test_the_fit_finds_the_true_ratio_and_lets_nothing_count_backwards():
    kinds, evidence = np.tile(["TC", "IC", "TW"], 4000), random_evidence(12000, np.random.default_rng(3))
    # Unit Gaussians at 1 and -1 have a log ratio of 2x.
    evidence["voice"] += np.where(kinds == "IC", -1, 1)
    evidence["similarity"] += np.where(kinds == "TW", -1, 1)
    evidence["misfit"] += kinds == "TC"  # a misfit that is, absurdly, greater for the client
    start = Fusion(
        Regression.blank(("capped_ratio", "voice", "misfit", "taught_ratio"), axes=VOICE_AXES),
        PHRASE,
    )
    speaker, phrase = (
        fit_regression(each, evidence, kinds == "TC", 1.0 * (kinds != other))
        for each, other in ((start.speaker, "TW"), (start.phrase, "IC"))
    )
    llr = Fusion(speaker, phrase)(evidence)
    assert np.abs(llr.speaker - 2 * evidence["voice"]).mean() < 0.25
    assert np.median(np.abs(llr.phrase - 2 * evidence["similarity"])) < 0.25


def test_a_stiff_fit_stays_at_its_start():
    evidence, start = random_evidence(100, np.random.default_rng(4)), Regression.trusting("voice")
    fitted = fit_regression(start, evidence, np.arange(100) < 50, np.ones(100), Prior(1e5))
    np.testing.assert_allclose(fitted.checks[0].weights, start.checks[0].weights, atol=1e-3)
