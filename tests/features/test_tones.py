"""Tones are taken out of speech, and frames out of a take, against what the speech alone gives."""

import numpy as np
import pytest

from picasso.audio import RATE, load
from picasso.features import FrontEnd
from picasso.features.tones import ToneRemover


@pytest.mark.parametrize(("hertz", "decay"), [((1000,), 0), ((941, 1477), 0), ((1234.5,), 5)])
def test_a_tone_is_subtracted_from_under_the_speech(demo, hertz, decay):
    speech, times = load(demo("client-4")).samples, np.arange(RATE // 3) / RATE
    tone = (
        np.sin(2 * np.pi * np.outer(hertz, times) + 1).sum(axis=0) * np.exp(-decay * times) * 2 * speech.std()
    )
    tone = np.pad(tone, (RATE // 2, len(speech) - len(tone) - RATE // 2)).astype(np.float32)
    left = ToneRemover()(speech + tone) - speech
    assert left @ left < 0.05 * (tone @ tone)


def test_speech_and_silence_are_left_as_they_are(demo):
    for samples in (load(demo("client-4")).samples, np.zeros(RATE, np.float32), np.ones(10, np.float32)):
        assert ToneRemover()(samples) is samples


def test_frames_without_a_louder_word_are_those_of_the_rest_alone(demo):
    front_end, (loud, ours) = (
        FrontEnd(),
        (load(demo(name)).samples[: 2 * RATE] for name in ("impostor-1", "client-4")),
    )
    both, alone = front_end.analyse(np.concatenate([2 * loud, ours])), front_end.analyse(ours)
    rest = front_end.without(both, both.times < 2)
    np.testing.assert_allclose(rest.times[rest.speech] - 2, alone.times[alone.speech], atol=1e-4)
    np.testing.assert_allclose(rest.cepstra[rest.speech], alone.cepstra[alone.speech], atol=0.02)
