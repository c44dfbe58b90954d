import numpy as np
import pytest
from audio.encoders import sndfile

from picasso.audio import load
from picasso.errors import AudioError

PARTNERS = {
    "same": lambda speech: speech,
    "inverted": lambda speech: -speech,
    "dead": lambda speech: 0 * speech,
    "offset": lambda speech: 0 * speech + 0.4,
    "hiss": lambda speech: np.random.default_rng(0).normal(0, 0.02, len(speech)),
    "loud hum": lambda speech: 0.6 * np.sin(2 * np.pi * 50 * np.arange(len(speech)) / 8000),
    "further away": lambda speech: 0.7 * np.roll(speech, 7) + 0.3 * np.roll(speech, 90),
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("partner", PARTNERS)
def test_stereo_with_one_voice_gives_that_voice(speech, partner, order):
    stereo = np.stack([speech, PARTNERS[partner](speech)][::order], axis=1)
    mono = load(sndfile(stereo, rate=16000)).samples
    assert abs(mono @ speech) / (speech @ speech) == pytest.approx(1, abs=0.01)
    assert mono @ mono == pytest.approx(speech @ speech, rel=0.01)


@pytest.mark.parametrize("gain", [1, 0.1])
def test_two_voices_need_a_choice(speech, other_speech, gain):
    call = sndfile(np.stack([speech, gain * other_speech], axis=1))
    with pytest.raises(AudioError, match=r"channels 1 and 2 .* choose"):
        load(call)
    assert load(call, channel=1).samples == pytest.approx(speech, abs=1e-3)
    assert load(call, channel=2).samples == pytest.approx(gain * other_speech, abs=1e-3)


@pytest.mark.parametrize("channel", [0, -1, 3])
def test_a_channel_that_is_not_there(speech, channel):
    with pytest.raises(AudioError, match="choose channel 1 to 2"):
        load((np.stack([speech, speech]), 8000), channel=channel)
