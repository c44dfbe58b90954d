import json

import pytest


@pytest.fixture
def files(tmp_path):
    """100 impostors and 10 clients say each of three phrases. Only on "on" do impostors score high."""
    scores, manifest = ["model,utterance,kind,label,llr,Room,refusal"], ["utterance,path,text"]
    for text in ("seven lemons", "on", "<b>gate"):
        trials = [("TC", 5 if number else -9) for number in range(10)] + [("TW", 4)] * 5
        trials += [("IC", 3 if text == "on" and number < 3 else -5) for number in range(100)]
        for number, (kind, llr) in enumerate(trials):
            refusal = "noisy" if (text, number % 2) == ("on", 0) else ""
            label = "target" if kind == "TC" else "nontarget"
            scores.append(f"{text}{number % 2},{text}-{number},{kind},{label},{llr},r{number % 60},{refusal}")
            manifest.append(f"{text}-{number},{text}-{number}.wav,{text}")
    for name, lines in (("scores.csv", scores), ("manifest.csv", manifest)):
        (tmp_path / name).write_text("\n".join(lines))
    return tmp_path / "scores.csv", "--corpus", tmp_path / "manifest.csv"


def test_a_weak_phrase_shows_at_the_threshold_of_all_phrases(command, files, tmp_path):
    values = json.loads(command("evaluate", *files, "--by", "Text", "--by", "room", "--json")[1])
    by_text = values["operating_point"]["by_column"]["text"]
    rates = [(text, each["false_accept_rate"], each["miss_rate"]) for text, each in by_text.items()]
    assert rates == [("on", 0.03, 0.1), ("<b>gate", 0, 0.1), ("seven lemons", 0, 0.1)]
    assert values["by_text"]["on"]["nontarget_pass_rate"] == pytest.approx(8 / 105)
    assert (values["by_room"], len(values["operating_point"]["by_column"]["room"])) == ({}, 60)

    text = command("evaluate", *files, "--by", "text", "--report", report := tmp_path / "report.html")[1]
    assert "on 3.00 3 of 100 10.00 1 of 10" in " ".join(text.split())
    assert all(part in report.read_text() for part in ("3 of 100", "&lt;b&gt;gate", "would refuse 16.7%"))
    assert "no column 'text' to go by" in command("evaluate", files[0], "--by", "text")[2]


def test_the_models_that_enrolment_would_refuse_are_counted_once_each(command, files):
    assert json.loads(command("evaluate", *files, "--json")[1])["refusals"] == {"noisy": 1 / 6}
    assert "would refuse 16.7% of the models (16.7% noisy)" in command("evaluate", *files)[1]
