"""Telephone speech is never taken for wide-band speech, whatever rate it was saved at."""

import numpy as np
import pytest
import soundfile
import soxr

from picasso.audio import load
from picasso.audio.bandwidth import is_wide
from picasso.corpus import read_corpus


def steps(samples):
    return np.round(np.clip(samples, -1, 1) * 32767).astype(np.int16)


SAVED = {
    "as it is": lambda x: (x, 8000),
    "resampled": lambda x: (steps(soxr.resample(x, 8000, 48000)), 48000),
    "faint": lambda x: (steps(soxr.resample(x, 8000, 16000) / 30), 16000),
    "interpolated": lambda x: (np.interp(np.arange(6 * len(x)) / 6, np.arange(len(x)), x), 48000),
    "repeated": lambda x: (np.repeat(x, 2), 16000),
    "with a hiss": lambda x: (
        soxr.resample(x, 8000, 16000) + np.random.default_rng(0).normal(0, 1e-3, 2 * len(x)),
        16000,
    ),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_call_is_narrow(corpora, saved):
    calls = list(read_corpus(corpora / "telephone").values())[::100]
    assert not any(is_wide(load(SAVED[saved](call.load().samples))) for call in calls)


def test_a_sound_is_wide_if_it_reaches_7_khz(tmp_path):
    syllables = np.sin(np.arange(48000) / 4000) ** 4 * np.random.default_rng(0).normal(0, 0.1, 48000)
    for rate, wide in (48000, True), (16000, True), (12000, False), (11025, False):
        soundfile.write(tmp_path / "take.wav", soxr.resample(syllables, 48000, rate), rate)
        assert is_wide(load(tmp_path / "take.wav")) == wide
    assert not is_wide(load((syllables[:2000], 48000)))
