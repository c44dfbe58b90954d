import json
import os
import shutil

import pytest

from picasso import output
from picasso.errors import SettingError
from picasso.evaluation import PLOT_FILES
from picasso.formats.export import CLIENT_EXPORT
from picasso.output import SCORES, check_writable, whole_file

EARLIER = {
    output.SCORES: b"model\tutterance\tllr\tdecision\treliability\treason\n",
    output.KALDI_SCORES: b"ann take-1 -1.25\n",
    CLIENT_EXPORT: b"PICASSO-CLIENT\r\n\1\0",
    output.WORLD_MODEL: b'{"picasso": "world model", "version": 1',
}
OTHERS = [b"SQLite format 3\0", b"ann take-1 1\n", b"take rec 0.5 1.5\n", b"label\tllr\n", b"RIFF"]
RECIPE = """
resamples = 0
save_frames = true
[corpora.words]
nontargets = 2
[populations]
world = { speaker = ["wrd01", "wrd02"], text = ["open"] }
test = { speaker = ["wrd16", "wrd17"], text = ["open"] }
[systems.hmm]
world.gaussians = 1
"""


@pytest.mark.parametrize("kind", [*EARLIER, output.EDITABLE], ids=lambda kind: kind.name)
def test_an_output_replaces_only_its_own_kind_unless_told_to(tmp_path, kind):
    path = tmp_path / "file"
    for content in [b"", *EARLIER.values(), *OTHERS]:
        path.write_bytes(content)
        check_writable((path, kind), (None, kind), replace=True)
        if content in (b"", EARLIER.get(kind)):
            check_writable((path, kind))
        else:
            with pytest.raises(SettingError, match="exists") as raised:
                check_writable((path, kind))
            assert (raised.value.code, raised.value.settings) == ("output-exists", ("replace",))


def test_an_input_is_never_replaced_under_any_of_its_names(tmp_path):
    read = tmp_path / "read"
    read.write_bytes(EARLIER[SCORES])
    (tmp_path / "soft").symlink_to(read)
    (tmp_path / "hard").hardlink_to(read)
    for name in ("read", "soft", "hard", "new/../read"):
        with pytest.raises(SettingError, match="is an input"):
            check_writable((tmp_path / name, SCORES), inputs=[None, tmp_path / "absent", read], replace=True)


@pytest.mark.parametrize("second", ["out", "OUT", "new/../out", "out/inside"])
def test_two_outputs_never_share_a_name(tmp_path, second):
    with pytest.raises(SettingError, match="two outputs"):
        check_writable((tmp_path / "out", SCORES), (tmp_path / second, CLIENT_EXPORT), replace=True)


def test_a_place_that_cannot_be_written_is_refused_at_once(tmp_path):
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "pipe")
    for name in (".", "pipe", "file/inside", "x" * 300):
        with pytest.raises(SettingError, match="cannot be written"):
            check_writable((tmp_path / name, SCORES), replace=True)
    with pytest.raises(SettingError, match=r"end it with \.png"):
        check_writable((tmp_path / "plot.jpg", output.PLOT))


def test_writing_to_a_link_keeps_the_link(tmp_path):
    (tmp_path / "link").symlink_to("file")
    with whole_file(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "file").read_text() == "new"


def test_evaluate_replaces_its_own_files_and_no_others(command, tmp_path):
    (tmp_path / "s.tsv").write_text(
        "model utterance label llr\nm a target 1\nm b nontarget 0\nm a target 1\n"
    )
    report, plots = tmp_path / "report.html", tmp_path / "plots"
    call = "evaluate", tmp_path / "s.tsv", "--report", report, "--plots", plots
    report.write_text("<!doctype html><p>My own page")
    status, _, errors = command(*call)
    assert (status, "--replace" in errors, plots.exists()) == (2, True, False)
    assert "My own page" in report.read_text()
    assert command(*call, "--replace")[0] == 0
    assert {path.name for path in plots.iterdir()} <= set(PLOT_FILES)
    status, said, _ = command(*call, "--json")
    assert (status, json.loads(said)["repeats"]) == (0, 1)
    (plots / "det.png").write_bytes(b"\x89PNG and then a photograph")
    assert command(*call)[0] == 2


def test_run_replaces_its_own_files_and_no_others(command, corpora, tmp_path):
    (tmp_path / "recipe.toml").write_text(RECIPE)
    call = "run", tmp_path / "recipe.toml", "--corpora", corpora, "--out", tmp_path, "--json"
    (tmp_path / "results.md").write_text("# My notes\n")
    assert (command(*call)[0], (tmp_path / "cache").exists()) == (2, False)
    assert command(*call, "--replace")[0] == 0
    status, said, _ = command(*call)
    (section,) = json.loads(said)["sections"]
    assert (status, section["corpus"], section["systems"]["hmm"]["targets"] > 0) == (0, "words", True)
    next(tmp_path.glob("scores/*/hmm.tsv")).write_text("My notes\n")
    assert "hmm.tsv: exists" in command(*call)[2]


@pytest.fixture
def score(command, demo, tmp_path):
    """Runs `picasso score` on a repeated trial, a take that is no audio, and a name with a blank."""
    shutil.copyfile(demo("client-1"), tmp_path / "a.flac")
    (tmp_path / "bad.wav").write_bytes(b"RIFF\0\0\0\0WAVEfmt ")
    (tmp_path / "utterances.tsv").write_text(
        f"utterance,path\na,a.flac\nb c,{demo('client-2')}\nbad,bad.wav\n"
    )
    (tmp_path / "trials.tsv").write_text("model,utterance\na,b c\na,bad\na,b c\n")
    return lambda *options: command("score", tmp_path, "--trials", tmp_path / "trials.tsv", *options)


def test_score_replaces_its_own_files_and_no_others(score, tmp_path):
    out = tmp_path / "clients.db"
    out.write_bytes(OTHERS[0])
    assert (score("--out", out)[0], out.read_bytes()) == (2, OTHERS[0])
    assert "repeat an earlier trial: 1" in score("--out", out, "--replace")[1]
    summary = json.loads(score("--out", out, "--json")[1])
    assert summary == {"out": str(out), "trials": 3, "unscored": {"unreadable": 1}, "repeats": 1}
    _, first, _, again = out.read_text().splitlines()
    assert first == again
    for name in ("a.flac", "utterances.tsv", "trials.tsv"):
        assert "is an input" in score("--out", tmp_path / name, "--replace")[2]


def test_kaldi_scores_are_refused_before_any_scoring(score, tmp_path, monkeypatch):
    monkeypatch.setattr("picasso.batch.scoring.score_packed", None)
    for name, cause in [("out", "two outputs"), ("a.flac/x", "cannot be written"), ("kaldi", "no blank")]:
        assert cause in score("--out", tmp_path / "out", "--kaldi-scores", tmp_path / name)[2]
    assert not (tmp_path / "out").exists()
