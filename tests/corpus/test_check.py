"""The copies and the mistyped texts that `corpus check` finds."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from picasso.audio import load
from picasso.audio.codecs import through_codec
from picasso.corpus import Utterance, check_corpus, copies, read_corpus


def found(takes, kind):
    return {problem.utterance: problem.detail for problem in check_corpus(takes) if problem.kind == kind}


def test_re_encoded_copies_are_found_under_any_label_and_honest_takes_are_not(corpora, tmp_path):
    takes = list(read_corpus(corpora / "words").select(speaker="wrd01", text=["open", "close"]).values())
    wanted = {}
    for take, form, speaker in zip(
        takes[:4], ("gsm", "mp3", "opus", "trim"), ("other", "", "other", "wrd01"), strict=True
    ):
        samples = take.load().samples
        samples = samples[1000:-1000] if form == "trim" else np.pad(through_codec(samples, form), (777, 0))
        soundfile.write(tmp_path / f"{form}.wav", soxr.resample(samples / 2, 8000, 44100), 44100)
        takes.append(Utterance(form, tmp_path / f"{form}.wav", speaker, take.text))
        wanted[form] = f"the same recording as {take.id!r}"
    assert found(takes, "copy") == wanted


def test_sounds_that_are_not_speech_are_not_compared(demo, tmp_path):
    soundfile.write(tmp_path / "soft.wav", load(demo("client-1")).samples / 2, 8000)
    for columns, wanted in ({}, ["b"]), ({"sound": "radio"}, []):
        takes = [
            Utterance("a", demo("client-1"), columns=columns),
            Utterance("b", tmp_path / "soft.wav", columns=columns),
        ]
        assert list(found(takes, "copy")) == wanted


def test_near_signatures_are_found_with_work_that_grows_as_the_corpus_does(monkeypatch):
    rng, work, tril = np.random.default_rng(0), [], np.tril
    monkeypatch.setattr(copies, "LEAF", 128)
    monkeypatch.setattr(np, "tril", lambda pairs, k: work.append(pairs.size) or tril(pairs, k))
    compared = []
    for count in (500, 2000):
        vectors = rng.standard_normal((count, 600), np.float32)
        vectors[-100:] += 1.3 * vectors[:100]  # a likeness of 0.8, as after GSM
        pairs = set(
            copies.suspects(dict(enumerate(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))))
        )
        assert pairs <= {(count - 100 + n, n) for n in range(100)} and len(pairs) >= 98
        compared.append(sum(work) - sum(compared))
    assert compared[1] == 4 * compared[0]


@pytest.mark.parametrize(
    ("texts", "wanted"),
    [
        (["open"] * 20 + ["Open", "opne"], ["no other take has the text 'opne'; 'open' occurs 21 times"]),
        (["open"] * 4 + ["xyz"], ["no other take has the text 'xyz'"]),
        (["yes"] * 20 + [f"sentence {number}" for number in range(20)], []),
        (["one", "two", ""], []),
    ],
)
def test_a_text_is_rare_only_among_many_repeats(texts, wanted):
    takes = [Utterance(str(number), Path("absent.wav"), text=text) for number, text in enumerate(texts)]
    assert list(found(takes, "rare-text").values()) == wanted
