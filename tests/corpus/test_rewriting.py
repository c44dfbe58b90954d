"""`corpus degrade` and `corpus export`."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
import soundfile

from picasso.audio import load, same_recording
from picasso.audio.codecs import CODECS, through_codec
from picasso.audio.simulate import active_power
from picasso.corpus import read_corpus, read_enrolments, read_trials, write_table

CLEAN = ("--no-line", "--codec", "none")


@pytest.fixture
def speech(tmp_path, demo):
    """Synthetic takes with awkward names. The last is a segment."""
    folder = tmp_path / "speech"
    rows = [
        ("../z take", "client-1", "ann", "1", "f", "eval", "", ""),
        ("y", "client-2", "ann", "1", "f", "eval", "", ""),
        ("é", "impostor-1", "ann b", "1", "m", "eval", "", ""),
        ("a", "impostor-2", "ann-b", "1", "m", "train", "0.5", "1.5"),
    ]
    columns = ("utterance", "path", "speaker", "session", "gender", "split", "start", "end", "text")
    write_table(
        folder / "utterances.tsv", columns, [(r[0], f"{r[1]}.flac", *r[2:], "my voice") for r in rows]
    )
    for row in rows:
        shutil.copy(demo(row[1]), folder)
    write_table(folder / "enrol.tsv", ("model", "utterance"), [("ann 1", "../z take")])
    trials = [("ann 1", "y", "target"), ("ann 1", "é", "nontarget")]
    write_table(folder / "trials.tsv", ("model", "utterance", "label"), trials)
    return folder


@pytest.fixture
def degrade(command, speech, tmp_path):
    def run(name, *options):
        status, _, errors = command("corpus", "degrade", speech, "--out", tmp_path / name, *options)
        assert status == 0, errors
        return read_corpus(tmp_path / name)

    return run


def test_degrading_follows_the_seed_and_keeps_names_lengths_and_lists(degrade, speech, tmp_path):
    first, again, other = (
        degrade("first", "--room"),
        degrade("again", "--room"),
        degrade("other", "--room", "--seed", 1),
    )
    for name, take in read_corpus(speech).items():
        assert first[name].load().digest == again[name].load().digest != other[name].load().digest
        assert (first[name].load().seconds, first[name].speaker) == (take.load().seconds, take.speaker)
        assert first[name].path.parent == tmp_path / "first" / "audio"
    assert (tmp_path / "first/trials.tsv").read_bytes() == (speech / "trials.tsv").read_bytes()


def test_noise_is_added_at_the_stated_snr_even_from_a_mostly_silent_file(degrade, speech, tmp_path):
    hum = 0.1 * np.sin(np.arange(8000) * 2 * np.pi * 1000 / 8000 + 1)
    soundfile.write(tmp_path / "hum.wav", np.pad(hum, (0, 400_000)), 8000)
    noisy = degrade("noisy", *CLEAN, "--noise", tmp_path / "hum.wav", "--snr", "12")["y"]
    clean, heard = read_corpus(speech)["y"].load().samples, noisy.load().samples
    voice = clean * (heard @ clean) / (clean @ clean)
    assert 10 * np.log10(active_power(voice) / np.mean((heard - voice) ** 2)) == pytest.approx(12, abs=0.2)
    assert (noisy.columns["noise"], noisy.columns["snr_db"]) == ("hum", "12.0")


def test_a_response_is_convolved(degrade, speech, tmp_path):
    (tmp_path / "devices").mkdir()
    soundfile.write(tmp_path / "devices/slope.wav", [0, 0, 0.5, -0.5, 0], 8000)
    heard = degrade("out", *CLEAN, "--snr", "none", "--responses", tmp_path / "devices")["y"].load().samples
    assert np.corrcoef(heard[1:], np.diff(read_corpus(speech)["y"].load().samples))[0, 1] > 0.999


def test_a_session_can_be_one_call(degrade):
    calls = [take.columns["snr_db"] for take in degrade("sessions", "--per-session").values()]
    assert calls[0] == calls[1] != calls[2]
    takes = [take.columns["snr_db"] for take in degrade("takes").values()]
    assert takes[0] != takes[1]


@pytest.mark.parametrize("codec", CODECS)
def test_a_codec_changes_the_samples_but_not_the_recording(demo, codec):
    original = load(demo("client-1"))
    coded = through_codec(original.samples, codec)
    assert len(coded) == len(original.samples) and np.abs(coded - original.samples).max() > 1e-3
    assert same_recording(original, load((coded, 8000)))


def test_nothing_is_overwritten_and_bad_settings_are_named(command, degrade, speech, tmp_path):
    degrade("out")
    before = (speech / "utterances.tsv").read_bytes()
    for options, message in [
        (("--out", tmp_path / "out"), "--replace"),
        (("--out", speech, "--replace"), "is an input too"),
        (("--out", tmp_path / "new", "--codec", "g729"), "choose from ulaw"),
        (("--out", tmp_path / "new", "--snr", "30:10"), "--snr"),
        (("--out", tmp_path / "new", "--snr", "loud"), "--snr"),
        (("--out", tmp_path / "new", "--noise", tmp_path / "absent"), "absent"),
    ]:
        status, _, errors = command("corpus", "degrade", speech, *options)
        assert status == 2 and message in errors
    assert (speech / "utterances.tsv").read_bytes() == before and not (tmp_path / "new").exists()


def test_an_export_is_sorted_as_kaldi_demands_and_reads_back(command, speech, tmp_path):
    import kaldiio

    data = tmp_path / "data"
    files = json.loads(command("corpus", "export", speech, "--kaldi", data, "--json")[1])["files"]
    assert {"wav.scp", "utt2spk", "spk2utt", "text", "spk2gender", "utt2dur"} < set(files)
    for name, key in [*((name, "-k1,1") for name in files), ("utt2spk", "-k2")]:
        subprocess.run(["sort", "-c", key, data / name], check=True, env=os.environ | {"LC_ALL": "C"})
    assert all(len(line.split()) == 2 for line in (data / "utt2spk").read_text("utf-8").splitlines())

    exported, originals = read_corpus(data), read_corpus(speech)
    rate, samples = kaldiio.load_mat(str(exported["ann-b!a"].path))
    assert rate == 8000 and np.abs(samples / 32768 - originals["a"].load().samples).max() < 1e-4
    enrolments = read_enrolments(data / "enrollments", exported)
    trials = read_trials(data / "trials", corpus=exported, enrolments=enrolments)
    assert [(exported[trial.utterance].speaker, trial.label) for trial in trials] == [
        ("ann", "target"),
        ("ann_b", "nontarget"),
    ]


def test_an_export_of_one_split_leaves_no_stale_lists(command, speech, tmp_path):
    call = ("corpus", "export", speech, "--kaldi", "--out", tmp_path / "data")
    assert command(*call)[0] == 0
    assert "--replace" in command(*call, "--split", "train")[2]
    assert command(*call, "--split", "train", "--replace")[0] == 0
    assert list(read_corpus(tmp_path / "data")) == ["a"] and not (tmp_path / "data/trials").exists()
    assert "is an input too" in command("corpus", "export", tmp_path / "data", *call[3:], "--replace")[2]
