import numpy as np
import pytest

from picasso.corpus import read_scores
from picasso.evaluation.fusing import ScoreFusion


def test_independent_ratios_are_added_whatever_their_scale_and_the_share_of_targets():
    target = np.arange(40_000) % 5 == 0
    ratios = np.random.default_rng(0).normal(np.where(target, 2, -2)[:, None], 2, (len(target), 2))
    fusion = ScoreFusion.fit("ab", ratios * [100, -0.1] + [0, 3], target)
    assert (*fusion.weights, fusion.offset) == pytest.approx((0.01, -10, 30), rel=0.05)


def test_files_of_other_forms_and_orders_are_fused_trial_by_trial(command, tmp_path):
    ours, theirs, weights, out = (tmp_path / name for name in ("ours", "theirs", "weights", "out"))
    rows = ["m a target 3 accept", "m b nontarget 1 reject", "m c target 0 reject", "m d nontarget -2 reject"]
    ours.write_text("\n".join(["model utterance label llr decision", *rows, "m e target -inf reject"]))
    theirs.write_text("m e 0.9\nm d 0.2\nm c 0.8\nm b 0.1\nm a 0.7\n")
    assert command("fuse", "train", theirs, ours, "--out", weights)[0] == 0
    for _ in range(2):  # An earlier output is overwritten.
        assert command("fuse", "apply", weights, theirs, ours, "--out", out)[0] == 0
    fusion, fused = ScoreFusion.load(weights), read_scores(out)
    expected = np.array([[0.7, 3], [0.1, 1], [0.8, 0], [0.2, -2]]) @ fusion.weights + fusion.offset
    assert fused.llr.tolist() == pytest.approx([*expected, -np.inf])
    assert (fused.llr[:4] > 0).tolist() == fused.target[:4].tolist() == [True, False, True, False]
    assert "decision" not in fused.columns

    assert "takes 2 score files, not 1" in command("fuse", "apply", weights, ours, "--out", out)[2]
    assert "is not the weights" in command("fuse", "apply", ours, theirs, "--out", out)[2]
    assert "no column 'label'" in command("fuse", "train", theirs, "--out", weights)[2]
    theirs.write_text("m e 0.9\n")
    assert "has no score" in command("fuse", "apply", weights, theirs, ours, "--out", out)[2]
