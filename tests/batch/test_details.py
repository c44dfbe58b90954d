import csv

import pytest

from picasso import Verifier
from picasso.corpus import read_corpus, write_table


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def test_a_score_file_explains_its_ratios_and_keeps_the_lists_own_columns(command, demo, shipped, tmp_path):
    corpus, enrol, trials, out = (tmp_path / f"{name}.tsv" for name in ("corpus", "enrol", "trials", "out"))
    takes = ["client-1", "client-2", "client-3"]
    write_table(corpus, ["utterance", "path"], [(id, demo(id)) for id in [*takes, "impostor-1", "lost"]])
    write_table(enrol, ["model", "utterance"], [("alice", id) for id in takes])
    write_table(
        trials, ["model", "utterance", "snr_db"], [("alice", "impostor-1", "loud"), ("alice", "lost", "")]
    )
    command("score", corpus, "--enrol", enrol, "--trials", trials, "--out", out, "--measurements")
    row, lost = rows_of(out)
    with Verifier.open(tmp_path / "s.db", guarded=False) as verifier:
        verifier.enroll("alice", list(map(demo, takes)))
        result = verifier.verify("alice", demo("impostor-1"))
    columns = "speaker_llr", "phrase_llr", "picasso_snr_db", "speech_seconds"
    expected = result.speaker_llr, result.phrase_llr, result.snr_db, result.speech_seconds
    assert [float(row[name]) for name in columns] == pytest.approx(expected, abs=1e-3)
    fusion = shipped.calibration.fusion(shipped.calibration.transcriber)
    rebuilt = fusion({name: float(row[f"m_{name}"]) for name in fusion.reads})
    assert rebuilt.speaker.item() == pytest.approx(result.speaker_llr, abs=1e-2)
    assert (row["snr_db"], lost["speaker_llr"], lost["m_voice"]) == ("loud", "", "")

    command("score", corpus, "--enrol", enrol, "--trials", out, "--out", tmp_path / "again.tsv")
    assert rows_of(tmp_path / "again.tsv")[0] == {n: v for n, v in row.items() if not n.startswith("m_")}


def test_a_model_that_enroll_would_refuse_is_scored_and_marked(command, demo, tmp_path):
    corpus, enrol, trials, out = (tmp_path / f"{name}.tsv" for name in ("corpus", "enrol", "trials", "out"))
    models = {
        "": ["client-1", "client-2", "client-3"],
        "other-phrase": ["client-1", "client-2", "client-wrong-phrase"],
        "other-voice": ["client-1", "client-2", "impostor-1"],
        "too-few": ["client-1"],
    }
    ids = sorted({"client-4"}.union(*models.values()))
    write_table(corpus, ["utterance", "path"], [(id, demo(id)) for id in ids])
    write_table(enrol, ["model", "utterance"], [(f"m{code}", id) for code in models for id in models[code]])
    write_table(trials, ["model", "utterance"], [(f"m{code}", "client-4") for code in models])
    command("score", corpus, "--enrol", enrol, "--trials", trials, "--out", out)
    assert [(row["refusal"], float(row["llr"]) > 0) for row in rows_of(out)] == [(c, True) for c in models]


def test_the_measurements_of_a_prompt_give_its_ratio(command, corpora, shipped, tmp_path):
    first, *_, last = read_corpus(corpora / "digits-ar").select(speaker="ara15", text="3")
    write_table(tmp_path / "trials.tsv", ["model", "utterance", "prompt"], [(first, last, "3")])
    files = "--trials", tmp_path / "trials.tsv", "--out", tmp_path / "out.tsv"
    command("score", corpora / "digits-ar", *files, "--mode", "prompted", "--measurements")
    (row,), fusion = rows_of(tmp_path / "out.tsv"), shipped.calibration.prompts.answer
    rebuilt = fusion({name: float(row[f"m_{name}"]) for name in fusion.reads})
    assert rebuilt.total.item() == pytest.approx(float(row["llr"]), abs=1e-2)


def test_a_trace_shows_where_the_phrase_is_and_how_like_it_each_frame_sounds(demo, tmp_path):
    with Verifier.open(tmp_path / "s.db", guarded=False) as verifier:
        verifier.enroll("alice", [demo(f"client-{number}") for number in (1, 2, 3)])
        right, wrong = (verifier.trace("alice", demo(name)) for name in ("client-4", "client-wrong-phrase"))
        result = verifier.verify("alice", demo("client-4"))
    assert (*right.stretch, *right.llrs) == (result.start, result.end, result.speaker_llr, result.phrase_llr)
    assert right.similarities.shape == right.frame_times.shape
    likeness = [each.similarities[each.similarities != 0].mean() for each in (right, wrong)]
    assert likeness[0] > likeness[1] + 0.2
