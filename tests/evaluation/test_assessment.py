import json
from dataclasses import replace

import numpy as np
import pytest

from picasso.corpus import Categories, Scores
from picasso.decision import Risk
from picasso.errors import SettingError
from picasso.evaluation import act_dcf, assess, cllr, difference, eer, min_cllr, min_dcf, pass_rate
from picasso.evaluation.bootstrap import resample
from picasso.evaluation.speakers import Speakers


def rows_of(scores, rows):
    columns = {name: Categories.of(column[row] for row in rows) for name, column in scores.columns.items()}
    return Scores(scores.llr[rows], scores.target[rows], columns)


def values(scores, name):
    return np.array(scores.columns[name].names)[scores.columns[name].codes]


@pytest.mark.parametrize("by_speaker", [True, False])
@pytest.mark.parametrize("decimals", [0, 6])
def test_weighting_equals_copying_the_drawn_speakers_trials(make_scores, by_speaker, decimals):
    scores = make_scores()
    llr = scores.llr.round(decimals)
    llr[np.flatnonzero(~scores.target)[::50]] = -np.inf
    owners = callers = values(scores, "model")
    if by_speaker:
        owners, callers = np.array([model.split("-")[0] for model in owners]), values(scores, "speaker")
    else:
        scores = replace(scores, columns={"model": scores.columns["model"]})
    drawn = resample(llr, scores.target, Speakers.of(scores), Risk(), 10)

    rng, names = np.random.default_rng(0), np.unique(owners)
    for index in range(10):
        chosen = names[rng.integers(len(names), size=len(names))].tolist()
        copies = [
            chosen.count(o) * (1 if o == c else chosen.count(c)) for o, c in zip(owners, callers, strict=True)
        ]
        copied, target = llr.repeat(copies), scores.target.repeat(copies)
        for metric in (eer, min_dcf, act_dcf, cllr, min_cllr):
            assert drawn[metric.__name__][index] == pytest.approx(metric(copied[target], copied[~target]))
        assert drawn["nontarget_pass_rate"][index] == pytest.approx(pass_rate(copied[~target]))


def test_intervals_mostly_hold_the_populations_figure(make_scores):
    rng = np.random.default_rng(0)
    population = rng.normal(3, 2.5, 200_000), rng.normal(-3, 6**0.5, 200_000)
    samples = [make_scores(seed) for seed in range(40)]
    samples = [replace(s, columns={name: s.columns[name] for name in ("model", "speaker")}) for s in samples]
    figures = [assess(sample, resamples=150).overall for sample in samples]
    # Not min Cllr: on so few trials the figure itself is too low, which no interval around it mends.
    for metric in (eer, act_dcf, cllr):
        low, high = np.array([each[metric.__name__].interval for each in figures]).T
        truth, spread = metric(*population), np.std([each[metric.__name__].value for each in figures])
        assert np.mean((low < truth) & (truth < high)) >= 0.8
        assert np.mean(high - low) < 6 * spread


def test_pairing_finds_a_gain_that_the_separate_intervals_hide(make_scores):
    scores = make_scores()
    better = replace(scores, llr=scores.llr + 0.5 * scores.target)
    shuffled = rows_of(better, np.random.default_rng(0).permutation(len(better)))
    baseline, system, reordered = (assess(each, resamples=200) for each in (scores, better, shuffled))
    gain = difference(system, baseline, kind="IC")
    assert system.figures("IC")["eer"].interval[1] > baseline.figures("IC")["eer"].value
    assert gain.interval[0] < gain.value < gain.interval[1] < 0
    assert difference(reordered, baseline, kind="IC").interval == pytest.approx(gain.interval)
    with pytest.raises(SettingError, match="same trials"):
        difference(assess(rows_of(scores, np.arange(1, len(scores))), resamples=200), baseline)


def test_breakdowns_take_the_right_trials(make_scores):
    scores = make_scores()
    result, llr, target = assess(scores, resamples=0).to_dict(), scores.llr, scores.target
    assert list(result["by_kind"]) == ["IC", "TW", "IW"]
    assert result["by_kind"]["TW"]["eer"] == eer(llr[target], llr[values(scores, "kind") == "TW"])
    women = values(scores, "gender") == "f"
    assert result["by_gender"]["f"]["cllr"] == cllr(llr[target & women], llr[~target & women])


def test_errors_are_counted_against_the_client(make_scores):
    scores = make_scores()
    llr = np.where(scores.target, 9.0, -9.0)
    llr[values(scores, "model") == "s3-0"] *= -1
    for summary in assess(replace(scores, llr=llr), resamples=0).to_dict()["by_client"].values():
        assert (summary["worst_client"], summary["worst"], summary["median"]) == ("s3", 0.5, 0)
        assert (summary["clients"], summary["worst_tenth_share"]) == (12, 1)


def test_raw_scores_are_judged_by_their_order_alone(make_scores):
    scores = make_scores()
    raw = assess(replace(scores, llr=scores.llr + 100), resamples=0, calibrated=False)
    assert (raw.to_dict()["act_dcf"], raw.to_dict()["cllr"]) == (None, None)
    for spread in raw.spread.values():
        assert spread.errors.sum() / spread.trials.sum() == pytest.approx(raw.overall["eer"].value, abs=0.02)


def test_an_unscored_target_gives_a_null_cllr_and_says_why(make_scores):
    scores = make_scores()
    scores.llr[0] = -np.inf
    result = json.loads(json.dumps(assess(scores, resamples=50).to_dict(), allow_nan=False))
    assert (result["cllr"], result["intervals"]["cllr"], result["unscored"]) == (None, None, 1)
    assert result["intervals"]["eer"][0] < result["eer"] < result["intervals"]["eer"][1]
    assert "Cllr is infinite: llr is -inf in 1 of the target trials." in result["notes"]


def test_an_empty_class_is_said(make_scores):
    scores = make_scores()
    result = assess(rows_of(scores, np.flatnonzero(~scores.target))).to_dict()
    assert (result["eer"], result["nontarget_pass_rate"]) == (None, pass_rate(scores.llr[~scores.target]))
    assert result["notes"] == ["There are no target trials, so there is no EER, DCF or Cllr."]


def test_too_few_clients_give_no_interval(make_scores):
    assessment = assess(make_scores(speakers=3))
    assert assessment.overall["eer"].interval is None
    assert "no intervals" in assessment.notes[0]
