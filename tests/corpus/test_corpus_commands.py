import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from picasso.cli.corpus import app
from picasso.corpus import read_corpus, read_enrolments, read_trials, scan_folder
from picasso.errors import PicassoError, SettingError

PATTERN = "{text}/{speaker}_nohash_{take}.wav"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def folder(tmp_path):
    """Noise, laid out as a download of Speech Commands is."""
    rng = np.random.default_rng(0)
    names = [
        f"{t}/{s}_nohash_{n}.wav"
        for t in ("go", "no")
        for s in ("007", "1e3", "ab", "é")
        for n in (0, 1, 2, 10)
    ]
    for name in [*names, "_background_noise_/pink_noise.wav", "go/._ab_nohash_0.wav", "stray.wav"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / name, rng.normal(0, 0.1, 800), 8000)
    (tmp_path / "README.md").touch()
    return tmp_path


def test_from_folders_to_trials(folder):
    scanned = run("scan", folder, "--pattern", PATTERN, "--eval-share", 0.5)
    assert "32 utterances, 4 speakers, 2 texts" in scanned.stdout
    assert "Left out 1 that do not fit, such as 'stray.wav'" in scanned.stderr
    corpus = read_corpus(folder)
    assert (
        sorted(split for _, split in {(u.speaker, u.split) for u in corpus.values()})
        == ["eval"] * 2 + ["train"] * 2
    )
    assert run("check", folder).exit_code == 0

    assert "16 trials: 4 TC, 4 IC, 4 TW, 4 IW" in run("trials", folder).stdout
    enrolments = read_enrolments(folder / "enrol.tsv", corpus)
    tests = [
        corpus[t.utterance] for t in read_trials(folder / "trials.tsv", corpus=corpus, enrolments=enrolments)
    ]
    assert {(take.split, take.columns["take"]) for take in tests} == {("eval", "10")}

    for command in ("scan", folder, "--pattern", PATTERN), ("trials", folder):
        with pytest.raises(SettingError, match="replace it"):
            run(*command)
    assert "8 models" in run("trials", folder, "--replace", "--split", "all").stdout


def test_check_finds_each_kind_of_problem(folder):
    run("scan", folder, "--pattern", PATTERN, "--eval-share", 0)
    (folder / "go/ab_nohash_0.wav").unlink()
    (folder / "go/ab_nohash_1.wav").write_text("not audio")
    soundfile.write(folder / "go/ab_nohash_2.wav", np.zeros(800), 8000)
    soundfile.write(
        folder / "no/ab_nohash_0.wav", *soundfile.read(folder / "go/007_nohash_0.wav"), format="FLAC"
    )
    manifest = folder / "utterances.tsv"
    manifest.write_bytes(manifest.read_bytes().replace(b"train\t10\nno/ab", b"eval\t10\nno/ab"))
    checked = run("check", folder)
    assert checked.exit_code == 1
    assert [line.split(": ")[:2] for line in checked.stdout.splitlines()[:-1]] == [
        ["missing", "'go/ab_nohash_0'"],
        ["unreadable", "'go/ab_nohash_1'"],
        ["silent", "'go/ab_nohash_2'"],
        ["conflict", "'no/007_nohash_10'"],
        ["duplicate", "'no/ab_nohash_0'"],
    ]


def test_scan_makes_identifiers_that_kaldi_accepts(write, tmp_path):
    for name in ("zoom in/Ann Lee", "zoom in/Ann_Lee", "zoom\u00a0out/Ann Lee"):
        write("", f"{name}.wav")
    corpus = scan_folder(tmp_path, "{text}/{speaker}.wav").corpus
    assert [(take.id, take.speaker, take.text) for take in corpus.values()] == [
        ("zoom_in/Ann_Lee", "Ann_Lee_", "zoom in"),
        ("zoom_in/Ann_Lee_", "Ann_Lee", "zoom in"),
        ("zoom_out/Ann_Lee", "Ann_Lee_", "zoom out"),
    ]
    assert corpus.resolve("zoom in/Ann Lee") == "zoom_in/Ann_Lee"  # so a list of paths still works


def test_patterns(write, tmp_path):
    write("", "a/b/Male/mary_ann_1.WAV")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    found = scan_folder(tmp_path, "**/{Gender}/{speaker}_{take}.wav")
    assert [(u.speaker, u.gender) for u in found.corpus.values()] == [("mary_ann", "m")]
    assert found.ambiguous == ("a/b/Male/mary_ann_1",)
    for pattern, message in ("{speaker.wav", "no field"), ("{speaker}.wav", "one of its files is 'a/b/Male"):
        with pytest.raises(PicassoError, match=message):
            scan_folder(tmp_path, pattern)
