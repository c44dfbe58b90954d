import csv
import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile

KEYS = {
    "decision",
    "reason",
    "llr",
    "threshold",
    "speaker_llr",
    "phrase_llr",
    "reliability",
    "snr_db",
    "speech_seconds",
}


@pytest.fixture
def alice(command, demo):
    assert command("enroll", "alice", *(demo(f"client-{number}") for number in (1, 2, 3)))[0] == 0


def test_a_real_speaker_is_enrolled_and_verified_in_new_processes(corpora, tmp_path):
    def picasso(name, *takes):
        paths = [corpora / "words/audio" / take[:5] / f"{take}.flac" for take in takes]
        call = [sys.executable, "-m", "picasso", name, "--json", "--store", "clients.db", "--", "-x", *paths]
        done = subprocess.run(call, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, json.loads(done.stdout)

    assert picasso("enroll", *(f"wrd01-project-0{number}" for number in (1, 2, 3)))[0] == 0
    status, result = picasso("verify", "wrd01-project-05")
    assert (status, result["decision"], result["threshold"]) == (0, "accept", pytest.approx(np.log(10)))
    assert result.keys() >= KEYS
    assert picasso("verify", "wrd02-project-04")[0] == 1
    assert picasso("verify", "wrd01-open-04")[1]["reason"] == "phrase-mismatch"


def test_help_imports_neither_numba_nor_scipy():
    done = subprocess.run(
        [sys.executable, "-Ximporttime", "-m", "picasso", "--help"], capture_output=True, text=True
    )
    assert "verify" in done.stdout
    assert "typer" in done.stderr
    assert not any(name in done.stderr for name in ("numba", "scipy", "numpy"))


def test_silence_exits_with_3(command, alice, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(8000), 8000)
    status, output, _ = command("verify", "alice", tmp_path / "silence.wav", "--json")
    assert (status, json.loads(output)["llr"]) == (3, None)


def test_a_mistake_is_one_line_and_status_2(command, alice, demo):
    take = demo("client-4")
    for arguments in (
        ["verify", "bob", take],
        ["verify", "alice", take, "missing.wav"],
        ["verify", "alice", __file__],
        ["verify", "alice", take, "--impostor-prior", "nan"],
        ["verify", "alice", take, "--cost-fa", "-1"],
        ["verify", "alice", take, "--limit", "0"],
        ["verify", "alice", take, "--plot", "alignment.xyz"],
        ["enroll", "alice", take, demo("client-5")],
        ["enroll", "bob", take, demo("client-5"), "--transcriber", "magic"],
        ["enroll", "bob", take, demo("client-5"), "--world", take],
        ["clients", "import", take],
    ):
        status, output, errors = command(*arguments)
        assert (status, output, errors.count("\n")) == (2, "", 1), arguments


def test_a_bug_is_neither_an_acceptance_nor_a_rejection(command, alice, demo, monkeypatch):
    monkeypatch.setattr("picasso.engine.judge.Judge.hear", lambda *_: 1 / 0)
    assert command("verify", "alice", demo("client-4"))[:2] == (2, "")


def test_clients_are_listed_exported_deleted_and_imported(command, alice, demo, tmp_path):
    before = command(
        "verify", "alice", demo("client-4"), "--json", "--unguarded", "--plot", tmp_path / "alignment.png"
    )
    assert (tmp_path / "alignment.png").read_bytes().startswith(b"\x89PNG")
    assert command("clients", "list")[1] == "alice\n"
    assert json.loads(command("clients", "show", "alice", "--json")[1])["takes"] == 3
    assert command("clients", "export", "alice", tmp_path / "alice.client")[0] == 0
    assert command("clients", "delete", "alice")[0] == 0
    assert command("clients", "list", "--json")[1] == "[]\n"
    assert command("clients", "import", tmp_path / "alice.client")[0] == 0
    assert command("verify", "alice", demo("client-4"), "--json") == before


@pytest.mark.parametrize("mode", ["password", "fixed"])
def test_score_gives_the_llr_of_verify_and_keeps_every_row(command, demo, tmp_path, mode):
    names = ["client-1", "client-2", "client-3", "impostor-1", "client-4"]
    soundfile.write(tmp_path / "silence.wav", np.zeros(8000), 8000)
    paths = {name: demo(name) for name in names} | {"silence": "silence.wav", "lost": "lost.wav"}
    files = {
        "utterances": [
            "utterance\tpath\ttext",
            *(f"{n}\t{p}\tseven yellow lemons" for n, p in paths.items()),
        ],
        "enrol": ["model\tutterance", *(f"007\t{name}" for name in [*names[:3], "silence"]), "mute\tsilence"],
        "trials": [
            "model\tutterance\tnote",
            *(f"007\t{n}\tNA" for n in list(paths)[3:]),
            "mute\tclient-4\t1e3",
        ],
    }
    for name, lines in files.items():
        (tmp_path / f"{name}.tsv").write_text("\n".join(lines))
    lists = ["--enrol", tmp_path / "enrol.tsv", "--trials", tmp_path / "trials.tsv", "--mode", mode]
    status, summary, _ = command(
        "score", tmp_path / "utterances.tsv", *lists, "--out", tmp_path / "scores.tsv"
    )
    assert (status, "5 trials, 3 not scored" in summary) == (0, True)

    header, *rows = csv.reader((tmp_path / "scores.tsv").read_text().splitlines(), delimiter="\t")
    assert header[:7] == ["model", "utterance", "note", "llr", "decision", "reliability", "reason"]
    assert [row[:7] for row in rows[2:]] == [
        ["007", "silence", "NA", "-inf", "reject", "", "no-speech"],
        ["007", "lost", "NA", "-inf", "reject", "", "unreadable"],
        ["mute", "client-4", "1e3", "-inf", "reject", "", "no-enrolment"],
    ]
    command("enroll", "007", *map(demo, names[:3]), *["--text", "seven yellow lemons"] * (mode == "fixed"))
    for row in rows[:2]:
        result = json.loads(command("verify", "007", demo(row[1]), "--json")[1])
        assert (float(row[3]), row[4], row[6]) == (
            pytest.approx(result["llr"], abs=1e-5),
            result["decision"],
            result["reason"],
        )
    assert command("score", tmp_path / "utterances.tsv", *lists, "--out", tmp_path / "trials.tsv")[0] == 2
