import json
import re

import numpy as np
import pytest

from picasso.corpus import read_corpus, read_htk, read_scp, write_table
from picasso.corpus.textgrid import write_textgrid
from picasso.world.htk import read_hmms

INTERVAL = re.compile(r'xmin = (\S+)\s+xmax = (\S+)\s+text = "(.*)"')


def test_every_format_holds_what_the_engine_hears(command, demo, hear, shipped, tmp_path):
    corpus, take = tmp_path / "corpus.tsv", hear("client-1")
    write_table(corpus, ["utterance", "path"], [("../one", demo("client-1")), ("lost", "lost.wav")])
    for format in ("numpy", "kaldi", "htk"):
        said = json.loads(
            command("extract", corpus, "--out", tmp_path / format, "--format", format, "--json")[1]
        )
        assert (said["utterances"], said["skipped"]) == (1, {"lost": "unreadable"})
    arrays, states = np.load(tmp_path / "numpy/..%2Fone.npz"), take.free_path("neural").states
    for name, archive, heard in (
        ("features", "feats", take.frames.cepstra),
        ("times", "times", take.frames.times),
        ("voice", "voices", shipped.calibration.back_ends["voice"].place(take.vector("voice"))),
    ):
        assert arrays[name] == pytest.approx(heard, abs=1e-5)
        assert np.array_equal(dict(read_scp(tmp_path / f"kaldi/{archive}.scp"))["../one"], arrays[name])
    assert np.array_equal(read_htk(tmp_path / "htk/..%2Fone.htk").frames, arrays["features"])
    assert np.array_equal(arrays["states"], states)
    assert (tmp_path / "kaldi/ali.txt").read_text().split() == ["../one", *map(str, states)]
    assert "--replace" in command("extract", corpus, "--out", tmp_path / "numpy")[2]


def test_units_are_written_for_htk_with_no_corpus(command, shipped, tmp_path):
    assert command("extract", "--out", tmp_path / "htk", "--format", "htk", "--transcriber", "alisp")[0] == 0
    units, models = shipped.extractor.units["alisp"], read_hmms(tmp_path / "htk/hmmdefs")
    assert tuple(models) == units.names
    last, states = models[units.names[-1]], list(units.states(len(models) - 1))
    used = units.mixtures.weights[states] > 0
    assert last.mixtures.means[last.mixtures.weights > 0] == pytest.approx(
        units.mixtures.means[states][used], abs=1e-4
    )
    loops = last.topology.sources == last.topology.targets
    assert last.topology.probabilities[loops] == pytest.approx(units.stay[states], abs=1e-4)


def test_a_forced_alignment_spells_the_text(command, corpora, tmp_path):
    path = next(iter(read_corpus(corpora / "words").select(text="speech").values())).path
    write_table(tmp_path / "c.tsv", ["utterance", "path", "text"], [("a", path, "speech"), ("b", path, "")])
    printed = command("extract", tmp_path / "c.tsv", "--out", tmp_path, "--format", "textgrid", "--forced")[1]
    labels = [label for _, _, label in INTERVAL.findall((tmp_path / "a.TextGrid").read_text())]
    assert [label.upper() for label in labels if label.isalpha()] == ["S", "P", "IY", "CH"]
    assert "1 unknown-text" in printed


def test_a_textgrid_has_no_gaps_and_ends_with_the_recording(tmp_path):
    write_textgrid(tmp_path / "t", {"tier": [('a"', 0.1, 0.2), ("b", 0.2, 0.3), ("c", 0.5, 1.1)]}, 1.0)
    assert [" ".join(each) for each in INTERVAL.findall((tmp_path / "t").read_text())] == [
        *("0.0 0.1 ", '0.1 0.2 a""', "0.2 0.3 b", "0.3 0.5 ", "0.5 1.0 c")
    ]
