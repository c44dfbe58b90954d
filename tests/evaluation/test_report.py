import base64
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt
from matplotlib.image import imread
from typer.testing import CliRunner

from picasso.cli import app
from picasso.corpus import Scores
from picasso.errors import FormatError, SettingError
from picasso.evaluation import assess, comparison_markdown, eer
from picasso.evaluation.alignment import plot_alignment
from picasso.evaluation.report import write_report

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

AWKWARD = r"_<b>$\x{$ | *語* &"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.sources = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href") and value[0] != "#"]

    def handle_data(self, data):
        self.text.append(data)


@pytest.fixture(scope="module")
def systems(make_scores):
    scores = make_scores()
    columns = {
        **scores.columns,
        "speaker": scores.columns["speaker"].renamed(lambda name: f"$\\{name}$\x01<b>"),
    }
    return {
        name: assess(Scores(scores.llr + gain * scores.target, scores.target, columns), resamples=50)
        for name, gain in (("plain", 0), (AWKWARD, 1))
    }


def run(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False).stdout


def test_the_report_is_self_contained_and_users_text_stays_text(systems, tmp_path):
    write_report(tmp_path / "r.html", {AWKWARD: systems, "b": {"plain": systems["plain"]}}, title=AWKWARD)
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert not page.tags & {"b", "script", "link"}
    assert AWKWARD in page.text
    assert f"{100 * systems[AWKWARD].overall['eer'].value:.2f}" in page.text
    assert f"{systems['plain'].scores.llr[systems['plain'].scores.target].min():.4g}" in page.text
    assert all(source.startswith("data:image/svg+xml") for source in page.sources)
    drawings = [ElementTree.fromstring(base64.b64decode(source.split(",")[1])) for source in page.sources]
    assert AWKWARD in "".join(drawings[0].itertext())


def test_markdown_renders_names_and_differences_as_they_are(systems):
    page = Page(MarkdownIt().enable("table").render(comparison_markdown({"words": systems})))
    gain = systems[AWKWARD].overall["eer"].value - systems["plain"].overall["eer"].value
    assert page.text.count(AWKWARD) == 2
    assert f"{100 * gain:+.2f}" in page.text
    with pytest.raises(SettingError, match="baseline"):
        comparison_markdown({"words": systems}, baseline="plian")


def test_systems_on_other_trials_are_not_paired(systems, make_scores):
    other = assess(make_scores(speakers=6), resamples=50)
    assert "not paired" in comparison_markdown({"words": {**systems, "other": other}})


@pytest.mark.parametrize(
    ("llr", "target", "said"),
    [
        ([1, 2], [True, True], "no nontarget trials"),
        ([-np.inf, -np.inf], [True, False], "Cllr is infinite"),
        ([1e300, -1e300], [True, False], "no intervals"),
    ],
)
def test_odd_scores_still_make_a_report(llr, target, said, tmp_path):
    write_report(tmp_path / "r.html", {"c": {"s": assess(Scores(np.array(llr, float), np.array(target)))}})
    assert said in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_command_needs_only_label_and_llr(tmp_path):
    (tmp_path / "s.tsv").write_text("label\tllr\ntarget\t1\ntarget\t3\nnontarget\t0\nnontarget\t2\n")
    result = json.loads(run(tmp_path / "s.tsv", "--json"))
    assert (result["eer"], result["min_dcf"], result["act_dcf"], result["by_kind"]) == (0.25, 0.5, 0.5, {})
    assert json.loads(run(tmp_path / "s.tsv", "--json", "--cost-fa", 1.1))["act_dcf"] == pytest.approx(0.55)
    assert re.search(r"all +2 +2 +25.00 +0.500", run(tmp_path / "s.tsv"))
    with pytest.raises(SettingError, match=r"\.html"):
        run(tmp_path / "s.tsv", "--report", tmp_path / "r.tsv")


def test_the_command_joins_a_manifest_and_saves_plots(corpora, tmp_path):
    trials = corpora / "telephone" / "trials.tsv"
    rows = [line.split("\t") for line in trials.read_text().splitlines()[1:]]
    target = np.array([row[2] == "target" for row in rows])
    llr = np.random.default_rng(0).normal(np.where(target, 2, -2), 2)
    (tmp_path / "s").write_text("".join(f"{row[0]} {row[1]} {x}\n" for row, x in zip(rows, llr, strict=True)))
    arguments = [tmp_path / "s", "--trials", trials, "--json", "--resamples", 20, "--corpus"]
    result = json.loads(run(*arguments, corpora / "telephone", "--plots", tmp_path / "plots"))
    assert result["eer"] == eer(llr[target], llr[~target])
    assert (result["resampled"], list(result["by_gender"])) == ("speakers", ["f", "m"])
    assert sum(each["targets"] for each in result["by_handset"].values()) == target.sum()
    assert (tmp_path / "plots" / "det.pdf").read_bytes().startswith(b"%PDF")
    assert imread(tmp_path / "plots" / "clients.png").std() > 0
    with pytest.raises(FormatError, match="is not in"):
        run(*arguments, corpora / "words")


@pytest.mark.parametrize("frames", [0, 1, 60])
def test_the_alignment_is_drawn_with_the_sign_of_each_ratio(frames, tmp_path):
    picture = {
        "samples": np.sin(np.arange(8000 * bool(frames))),
        "frame_times": 0.2 + 0.01 * np.arange(frames),
        "states": np.arange(frames) // 5,
        "units": [(AWKWARD, 0.2, 0.5)] if frames else [],
        "ratios": -np.ones(frames),
        "similarities": np.ones(frames),
        "title": AWKWARD,
    }
    plot_alignment(tmp_path / "a.png", **picture)
    pixels = imread(tmp_path / "a.png")
    red = np.mean(pixels[..., 0] - pixels[..., 2] > 0.5)
    assert (red > 0.05) == (frames == 60)
    with pytest.raises(SettingError, match=r"\.png"):
        plot_alignment(tmp_path / "a.wav", **picture)
