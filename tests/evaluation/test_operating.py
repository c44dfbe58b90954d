import json
import math
from dataclasses import replace

import numpy as np
import pytest

from picasso.corpus import Scores, write_table
from picasso.evaluation import assess
from picasso.evaluation.bootstrap import widening
from picasso.evaluation.operating import det_points, operating_points
from picasso.evaluation.speakers import Speakers


def save(path, scores, column="llr", **more):
    columns = {name: [each[row] for row in range(len(scores))] for name, each in scores.columns.items()}
    columns |= {"label": scores.target.astype(int).tolist(), column: scores.llr.tolist(), **more}
    write_table(path, list(columns), zip(*columns.values(), strict=True))
    return path


def lowest_threshold(nontargets, weights, rate):
    return min(t for t in nontargets if weights[nontargets > t].sum() <= rate * weights.sum() + 1e-9)


@pytest.mark.parametrize("rate", [0.001, 0.05, 0.5])
def test_the_threshold_and_its_resamples_match_a_search_of_every_score(make_scores, rate):
    scores = make_scores(speakers=5)
    scores = replace(scores, llr=scores.llr.round(1))  # with ties
    system = assess(scores, resamples=20)
    point, rivals = operating_points(system, rate)["IC"], system.of_kind("IC")
    targets, nontargets = scores.llr[scores.target], scores.llr[rivals]
    assert point.threshold.value == lowest_threshold(nontargets, np.ones(len(nontargets)), rate)
    assert point.miss_rate.value == np.mean(targets <= point.threshold.value)
    speakers = Speakers.of(scores)
    for draw, weights in enumerate(next(speakers.draws(20, 1))[1][speakers.pair].T):
        threshold = lowest_threshold(nontargets, weights[rivals], rate)
        missed = np.average(targets <= threshold, weights=weights[scores.target])
        for estimate, drawn, bounds in ((point[0], threshold, (-99, 99)), (point[1], missed, (0, 1))):
            widened = np.clip(estimate.value + widening(5) * (drawn - estimate.value), *bounds)
            assert estimate.resampled[draw] == pytest.approx(widened)


def test_det_points_are_the_corners_of_the_curve():
    scores = Scores(np.array([-np.inf, 0, 1, 2, 2, 3, 4, 5]), np.array([1, 0, 0, 1, 0, 1, 0, 0], bool))
    assert list(det_points(assess(scores))) == [
        ("all", -np.inf, 1, 1 / 3),
        ("all", 1, 3 / 5, 1 / 3),
        ("all", 2, 2 / 5, 2 / 3),
        ("all", 5, 0, 1),
    ]


def test_the_printed_threshold_keeps_to_the_rate_and_decisions_are_shared(command, make_scores, tmp_path):
    scores = make_scores()
    decisions = np.array(["reject", "repeat", "accept"])[np.digitize(scores.llr, [0, 3])]
    call = "evaluate", save(tmp_path / "a.tsv", scores, decision=decisions), "--resamples", 20
    line = next(line for line in command(*call)[1].splitlines() if line.startswith("against IC"))
    said = json.loads(command(*call, "--threshold", line.split()[2], "--det", tmp_path / "d", "--json")[1])
    passed = said["by_kind"]["IC"]["nontarget_pass_rate"]
    assert passed == said["operating_point"]["by_kind"]["IC"]["false_accepts"] / 264 == 2 / 264
    assert said["decisions"]["target"]["repeat"] == np.mean(decisions[scores.target] == "repeat")
    assert (tmp_path / "d").read_text().splitlines()[1].startswith("a\tall\t")
    assert "as 0.01 for 1%" in command(*call, "--false-accept-rate", 1)[2]


def test_several_files_are_paired_in_any_order_but_only_on_the_same_trials(command, make_scores, tmp_path):
    scores = make_scores()
    old, new = (
        save(tmp_path / "old", scores),
        save(tmp_path / "new", replace(scores, llr=scores.llr + scores.target)),
    )
    header, *lines = new.read_text().splitlines(keepends=True)
    new.write_text("".join([header, *lines[::-1]]))
    said = json.loads(command("evaluate", old, new, "--resamples", 50, "--json")[1])
    gain = said["differences"]["new"]
    assert gain["eer"] == said["systems"]["new"]["eer"] - said["systems"]["old"]["eer"]
    assert gain["by_kind"]["IC"]["intervals"]["cllr"][1] < 0
    assert "better" in command("evaluate", old, new, "--resamples", 50)[1]
    new.write_text("".join([header, *lines[1:]]))
    assert "cannot be compared" in command("evaluate", old, new, "--resamples", 0)[2]


@pytest.mark.parametrize(
    ("text", "flags", "ratios"),
    [
        ("label LLR\n1 0.9\n0 0.1\n", [], True),
        ("label llr\n1 0.9\n0 0.1\n", ["--no-ratios"], False),
        ("Scores and llr\nlabel score\n1 9\n0 -7\n", [], False),
        ("label score\n1 9\n0 -7\n", ["--ratios"], True),
        ("9.5 target\n-7.5 nontarget\n", [], True),
        ("0.9 target\n-0.1 nontarget\n", [], False),
        ("95.5 target\n12.5 nontarget\n", [], False),
    ],
)
def test_cllr_is_shown_only_for_ratios(command, tmp_path, text, flags, ratios):
    (tmp_path / "s").write_text(text)
    said = json.loads(command("evaluate", tmp_path / "s", *flags, "--json")[1])
    assert (said["eer"], said["cllr"] is not None, said["act_dcf"] is not None) == (0, ratios, ratios)


def test_verify_takes_a_threshold(command, demo):
    command("enroll", "alice", *(demo(f"client-{number}") for number in (1, 2, 3)))
    call = "verify", "alice", demo("client-4"), "--unguarded", "--limit", 1, "--json"
    llr = json.loads(command(*call)[1])["llr"]
    for margin, status in ((-0.01, 0), (0.01, 1)):
        done = command(*call, "--threshold", llr + margin, "--impostor-prior", 0.2)
        assert (done[0], json.loads(done[1])["threshold"]) == (status, pytest.approx(llr + margin))
    assert (
        command(*call, "--threshold", math.nan)[0] == command(*call, "--threshold", 1, "--cost-fa", 5)[0] == 2
    )


def test_it_warns_of_few_trials_and_of_speakers_that_models_are_fitted_on(command, tmp_path):
    (tmp_path / "utterances.tsv").write_text("utterance path split\na a.wav train\nb b.wav eval\n")
    rows = "m a target TC 4\nm b nontarget IC -1\nn b target TC 3\nn a nontarget IC -2\n"
    (tmp_path / "scores.txt").write_text("model utterance label kind llr\n" + rows)
    text = command("evaluate", tmp_path / "scores.txt", "--corpus", tmp_path, "--det", tmp_path / "det.tsv")[
        1
    ]
    assert "2 trials test a speaker of the split train" in text
    assert "3,000 IC trials" in text and "keep the costs' higher threshold, 2.30" in text
    assert text.endswith(f"Written: {tmp_path / 'det.tsv'}\n")
