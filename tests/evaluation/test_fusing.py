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


@pytest.fixture
def system(tmp_path):
    """Writes the scores of a system whose classes lie `gap` deviations apart."""
    rng = np.random.default_rng(0)

    def write(name, gap, scale=1, shift=0, targets=0.2):
        target = np.arange(500) < 500 * targets
        scores = rng.normal(gap * (target - 0.5)) * scale + shift
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"m u{n} {scores[n]} {int(target[n])}\n" for n in range(500)))
        return path

    return write


@pytest.mark.parametrize(
    ("trained", "given", "other"),
    [
        (("p.txt", "q.txt"), ("r.txt", "s.txt"), (2, 0.1, 0.3)),  # only the scores tell
        (("ours-dev.txt", "xv-dev.txt"), ("ours.txt", "xv-eval.txt"), (4, 1, 0)),  # only the names tell
        (("ours/dev.txt", "xv/dev.txt"), ("ours/eval.txt", "xv/eval.txt"), (4, 1, 0)),
    ],
)
def test_files_in_each_others_places_are_refused(command, system, tmp_path, trained, given, other):
    weights, out = tmp_path / "weights", tmp_path / "out"
    command("fuse", "train", system(trained[0], 4), system(trained[1], *other), "--out", weights)
    # These trials are harder, and nearly all are targets.
    first = system(given[0], 3, targets=0.9)
    second = system(given[1], other[0] * 0.75, *other[1:], targets=0.9)
    status, _, errors = command("fuse", "apply", weights, second, first, "--out", out)
    assert (status, out.exists()) == (2, False)
    assert f"give {first} {second}" in errors
    assert command("fuse", "apply", weights, first, second, "--out", out)[0] == 0
    assert command("fuse", "apply", weights, second, first, "--out", out, "--as-given")[0] == 0


def test_another_systems_file_and_one_file_twice_are_refused(command, system, tmp_path):
    weights, out, ours = tmp_path / "weights", tmp_path / "out", system("ours", 4)
    command("fuse", "train", ours, "--out", weights)
    for stranger in (system("cosines", 4, 0.02), system("distances", 4, 1, 50)):
        assert "nowhere near" in command("fuse", "apply", weights, stranger, "--out", out)[2]
    assert "same scores" in command("fuse", "train", ours, ours, "--out", weights)[2]


def test_weights_of_release_0_2_are_read_and_their_names_are_checked(command, system, tmp_path):
    weights, out, files = tmp_path / "weights", tmp_path / "out", [system("a.txt", 4), system("b.txt", 2)]
    weights.write_text('{"picasso": "score fusion", "systems": ["a", "b"], "weights": [1, 2], "offset": 0}')
    assert command("fuse", "apply", weights, *files, "--out", out)[0] == 0
    assert "another order" in command("fuse", "apply", weights, *files[::-1], "--out", out)[2]
