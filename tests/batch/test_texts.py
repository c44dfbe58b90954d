import json
from dataclasses import replace

from picasso.batch.system import System
from picasso.batch.texts import check_texts
from picasso.corpus import read_corpus, write_table
from picasso.parallel import Workers


def test_score_names_a_fixed_phrase_whose_takes_say_something_else(command, corpora, tmp_path):
    said = list(read_corpus(corpora / "words").select(speaker="wrd16", text="open").values())
    rows = [("right", said[0].path, "open"), ("wrong", said[1].path, "signal"), ("test", said[2].path, "")]
    write_table(tmp_path / "corpus.tsv", ["utterance", "path", "text"], rows)
    write_table(tmp_path / "trials.tsv", ["model", "utterance"], [("right", "test"), ("wrong", "test")])
    call = "score", tmp_path / "corpus.tsv", "--trials", tmp_path / "trials.tsv", "--out", tmp_path / "s.tsv"
    assert json.loads(command(*call, "--mode", "fixed", "--json")[1])["misfit_texts"] == ["wrong"]
    assert "1 of the 2 models" in command(*call, "--mode", "fixed")[1]
    assert "Warning" not in command(*call)[1]


def test_a_prompted_take_with_another_digits_text_is_noticed(corpora, shipped):
    corpus = read_corpus(corpora / "digits-ar").select(speaker="ara15", text=["1", "2", "3"])
    right = [each for each in corpus.values() if int(each.id[-2:]) <= 3]
    takes = {"right": right, "wrong": [replace(right[0], text=right[-1].text), *right[1:]]}
    assert check_texts(System(shipped, "prompted"), takes, workers=Workers()) == (2, ["wrong"])


def test_a_fixed_text_is_read_as_phones_unless_only_whole_words_fit(corpora, shipped):
    takes = list(read_corpus(corpora / "words").select(speaker="wrd01", text="project").values())[:3]
    assert System(shipped, "fixed").voiceprint(takes).transcriber == "neural"
    # As in another language: the whole word was learned under a name that English says otherwise.
    units = shipped.extractor.units
    words = replace(units["words"], names=tuple(n.replace("project", "moon2") for n in units["words"].names))
    system = System(
        replace(shipped, extractor=replace(shipped.extractor, units=units | {"words": words})), "fixed"
    )
    assert system.voiceprint([replace(take, text="moon2") for take in takes]).transcriber == "words"


def test_score_names_the_speakers_that_the_calibration_was_fitted_on(command, demo, shipped, tmp_path):
    rows = [("a", demo("client-1"), "ann"), ("b", demo("impostor-1"), "bob")]
    write_table(tmp_path / "ours.tsv", ["utterance", "path", "speaker"], rows)
    write_table(tmp_path / "trials.tsv", ["model", "utterance"], [("a", "b")])
    call = "score", tmp_path / "ours.tsv", "--trials", tmp_path / "trials.tsv", "--out", tmp_path / "s.tsv"
    assert "fitted on" not in command(*call)[1]
    replace(shipped.calibration, speakers=("ours/ann", "theirs/bob")).save(tmp_path / "calibration")
    call += "--calibration", tmp_path / "calibration"
    assert "fitted on 1 of these speakers, such as 'ann'" in command(*call)[1]
    assert json.loads(command(*call, "--json")[1])["fitted_speakers"] == ["ann"]
