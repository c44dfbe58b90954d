import csv
import itertools
from collections import defaultdict
from pathlib import Path

import numpy as np
from audio.conftest import TAKES
from audio.encoders import LOSSY, ffmpeg, sndfile

from picasso.audio import load, same_recording
from picasso.audio.fingerprints import find_copies
from picasso.audio.simulate import change_speed


def test_copies_are_the_same_recording(speech):
    room = np.random.default_rng(0).normal(0, 1e-3, len(speech) + 160_000)
    copies = [
        (speech * -0.01, 8000),
        (speech[2001:-2000], 8000),
        (np.pad(speech, (130_000, 30_000)) + room, 8000),
        (change_speed(speech, 1.07), 8000),
        sndfile(speech, rate=44100),
        sndfile(speech, subtype="GSM610"),
        Path(__file__).with_name("synthetic.amr"),
        *(ffmpeg(speech, *settings) for settings in LOSSY.values()),
    ]
    original = load((speech, 8000))
    for copy in map(load, copies):
        assert same_recording(original, copy) and same_recording(copy, original)


def test_each_copy_names_its_original(speech, other_speech):
    takes = [other_speech, speech, change_speed(speech, 0.97), other_speech[100:]]
    assert list(find_copies(load((each, 8000)) for each in takes)) == [(2, 1), (3, 0)]


def test_honest_takes_differ(corpora):
    takes = defaultdict(list)
    with (corpora / "words" / "utterances.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            if row["split"] == "train":
                takes[row["speaker"], row["text"]].append(corpora / "words" / row["path"])
    pairs = [paths[:2] for paths in takes.values() if len(paths) > 1]
    assert len(pairs) > 100
    assert not any(same_recording(load(a), load(b)) for a, b in pairs)


def test_the_demo_takes_differ():
    takes = [load(path) for path in TAKES.glob("*.flac")]
    assert len(takes) == 9 and not any(same_recording(a, b) for a, b in itertools.combinations(takes, 2))


def test_silence_is_no_copy_of_speech(speech):
    for length in (1, 200, 8000):
        assert not same_recording(load((np.zeros(length), 8000)), load((speech, 8000)))


def test_takes_that_share_an_echo_are_no_copies(corpora, speech):
    folder = corpora / "digits-ar/audio/ara01"
    takes = [load(folder / f"ara01-7-{take:02}.flac").samples for take in (1, 2)]
    echo = np.tile(speech, 2) * 0.3 * np.abs(takes[0]).max() / np.abs(speech).max()
    first, second = (load((np.concatenate([echo, take]), 8000)) for take in takes)
    assert not same_recording(first, second)
