from types import SimpleNamespace

import numpy as np
import pytest

from picasso.decision import Combination, Presentation, Repair, Risk, fuse
from picasso.errors import SettingError
from picasso.evaluation import act_dcf

SILENCE = Presentation(-np.inf, np.nan, 0)


def take(llr, snr_db=35, seconds=0.8):
    return Presentation(llr, snr_db, seconds)


@pytest.mark.parametrize(
    ("rule", "expected"), [("weighted", 3), ("last", 6), ("most-reliable", 2), ("mean", 4)]
)
def test_each_rule_pools_the_scored_presentations(rule, expected):
    assert Combination(rule)([2, -np.inf, 6, -np.inf], [0.9, 1, 0.3, 1]) == pytest.approx(expected)
    assert Combination(rule)([-np.inf, -np.inf], [0.5, 0.5]) == -np.inf


@pytest.mark.parametrize("correlation", [0, 0.5, 1])
def test_the_fitted_scale_is_the_effective_number_of_takes(correlation):
    rng = np.random.default_rng(0)
    target = rng.random(40_000) < 0.25
    shared, own = rng.normal(size=(40_000, 1)), rng.normal(size=(40_000, 3))
    llr = np.where(target, 2, -2)[:, None] + 2 * (correlation**0.5 * shared + (1 - correlation) ** 0.5 * own)
    fitted = Combination.fit(llr, np.ones_like(llr), target, rule="mean")
    assert fitted.scales == pytest.approx([n / (1 + (n - 1) * correlation) for n in (2, 3)], rel=0.06)
    assert fitted.offsets == pytest.approx([0, 0], abs=0.12)
    assert fitted([1.5, -np.inf], [1, 1]) == 1.5


@pytest.mark.parametrize(
    ("presentations", "decision", "reason"),
    [
        ([take(12)], "accept", None),
        ([take(-12)], "reject", None),
        ([take(1)], "repeat", "unclear"),
        ([take(1, snr_db=6)], "repeat", "noisy"),
        ([take(1, seconds=0.15)], "repeat", "too-short"),
        ([take(1), SILENCE], "repeat", "no-speech"),
        ([SILENCE, take(12)], "accept", None),
        ([SILENCE] * 3, "reject", "no-speech"),
        ([take(np.nan), take(np.inf), take(np.nan)], "reject", "no-speech"),
        ([take(1), take(12)], "accept", None),
        ([take(2.5)] * 3, "accept", None),
        ([take(-12), take(50)], "reject", None),
        ([take(1)] * 3 + [take(50)], "reject", None),
    ],
)
def test_the_sequence(reliability, presentations, decision, reason):
    outcome = Repair(reliability).decide(presentations)
    assert (outcome.decision, outcome.reason) == (decision, reason)


@pytest.mark.parametrize(
    "risk", [Risk(), Risk(0.5, 1000, 1), Risk(0.01, 1, 1), Risk(0.99, 1, 1), Risk(0.5, 1, 50)]
)
def test_it_asks_again_near_any_threshold_and_not_far_from_it(reliability, risk):
    outcomes = [
        Repair(reliability).decide([take(risk.threshold + gap)], risk) for gap in (-12, -0.1, 0.1, 12)
    ]
    assert [outcome.decision for outcome in outcomes] == ["reject", "repeat", "repeat", "accept"]


def test_a_doubt_is_worth_a_repeat_sooner_in_noise(reliability):
    def share_saved(*snrs):
        outcome = Repair(reliability).weigh([take(1, snr_db) for snr_db in snrs])
        return outcome.saving / (2 * (1 - outcome.reliability))  # a false rejection costs 1 / 0.5

    assert [share_saved(snr_db) for snr_db in (np.nan, 5, 20, 40, 60)] == pytest.approx([1, 1, 1, 0.35, 0.35])
    assert share_saved(5, 60) == pytest.approx(1)


def test_only_the_ratio_of_the_costs_matters(reliability):
    for llr in np.linspace(-4, 6, 21):
        small, large = (Repair(reliability).decide([take(llr)], Risk(0.5, 10 * c, c)) for c in (0.01, 100))
        assert small.decision == large.decision


def test_repeats_cut_the_cost_and_beat_asking_at_random(reliability, simulate):
    train, test = simulate(1, 5000, takes=3), simulate(2, 2000, takes=3)
    combination = Combination.fit(train.llr, reliability(train.llr, train.snr_db), train.target)
    repair = Repair(reliability, combination)
    outcomes = [repair.decide(list(map(take, *row))) for row in zip(test.llr, test.snr_db, strict=True)]
    heard = np.array([len(outcome.weights) for outcome in outcomes])
    asked = np.arange(3) < np.random.default_rng(0).permutation(heard)[:, None]
    at_random = combination(np.where(asked, test.llr, -np.inf), reliability(test.llr, test.snr_db))
    repaired, single, random = (
        act_dcf(llr[test.target], llr[~test.target])
        for llr in (np.array([outcome.llr for outcome in outcomes]), test.llr[:, 0], at_random)
    )
    assert heard.mean() < 1.5
    assert repaired < 0.65 * min(single, random)


def test_a_fused_ratio_rises_with_each_input_and_a_neutral_opinion_changes_nothing():
    # A decision is least reliable at the threshold.
    results = [SimpleNamespace(llr=llr, reliability=r) for llr, r in ((0.81, 0.6), (2.24, 0.1), (2.39, 0.9))]
    assert [fuse(result, 0) for result in results] == [0.81, 2.24, 2.39]
    assert fuse(results[1], -1) < fuse(results[1], 1) < fuse(results[2], 1)


def test_fusion_discounts_the_other_ratio_and_fails_closed():
    assert fuse(SimpleNamespace(llr=4, reliability=0.75), -2, other_reliability=0.5) == 3
    assert fuse(SimpleNamespace(llr=-np.inf, reliability=0), 99) == -np.inf
    assert fuse(SimpleNamespace(llr=None, reliability=None), 99) == -np.inf
    with pytest.raises(SettingError, match="other_llr"):
        fuse(SimpleNamespace(llr=4, reliability=0.75), np.inf)


def test_impossible_settings_are_refused(reliability):
    with pytest.raises(SettingError, match="most-reliable"):
        Combination("best")
    with pytest.raises(SettingError, match="limit"):
        Repair(reliability, limit=0)
    with pytest.raises(SettingError, match="no presentation"):
        Repair(reliability).decide([])
