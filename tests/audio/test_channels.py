import io
import tracemalloc

import av
import numpy as np
import pytest
import soundfile
import soxr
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


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("echo", "delay", "caller"), [(0.3, 900, 1), (0.1, 100, 0.2), (0.5, 0, 0.3)])
def test_an_echo_does_not_make_one_voice_of_a_call(speech, other_speech, echo, delay, caller, order):
    agent = np.pad(other_speech, (0, len(speech)))
    line = caller * np.pad(speech, (len(other_speech), 0)) + echo * np.roll(agent, delay)
    with pytest.raises(AudioError, match="choose one"):
        load((np.stack([agent, line][::order], axis=1), 8000))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("echo", "delay", "caller"), [(0.5, 900, 0.5), (0.5, 0, 0.5), (0.7, 2000, 0.7)])
def test_a_caller_who_speaks_only_over_the_agent_is_noticed(speech, other_speech, echo, delay, caller, order):
    agent = np.tile(np.trim_zeros(other_speech), 4)
    line = caller * np.pad(speech, (8000, len(agent) - len(speech) - 8000)) + echo * np.roll(agent, delay)
    with pytest.raises(AudioError, match="choose one"):
        load((np.stack([agent, line][::order], axis=1), 8000))


def tracks(*parts, container="mp4"):
    """A file with a track for each (samples at 8 kHz, rate)."""
    file = io.BytesIO()
    with av.open(file, "w", container) as output:
        streams = [output.add_stream("aac", rate, layout="mono") for _, rate in parts]
        for stream, (samples, rate) in zip(streams, parts, strict=True):
            frame = av.AudioFrame.from_ndarray(soxr.resample(samples, 8000, rate)[None], "flt", "mono")
            frame.rate, frame.pts = rate, 0
            output.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


@pytest.mark.parametrize("container", ["mp4", "matroska"])
def test_the_tracks_of_a_file_are_its_channels(speech, other_speech, container):
    def power(file, **options):
        return np.square(load(file, **options).samples).sum()

    quiet_first = tracks((0 * speech[:4000], 48000), (speech, 16000), container=container)
    assert power(quiet_first) == pytest.approx(speech @ speech, rel=0.1)
    call = tracks((other_speech, 8000), (0.5 * speech, 44100), container=container)
    with pytest.raises(AudioError, match="channels 1 and 2"):
        load(call)
    assert power(call, channel=2) == pytest.approx(0.25 * speech @ speech, rel=0.1)


@pytest.mark.parametrize(("rate", "channels", "subtype"), [(384_000, 1, "PCM_16"), (96_000, 2, "PCM_24")])
def test_a_long_take_at_a_high_rate_needs_little_memory(speech, rate, channels, subtype):
    loud = np.tile(soxr.resample(speech, 8000, rate)[:, None], channels)
    with soundfile.SoundFile(file := io.BytesIO(), "w", rate, channels, subtype, format="FLAC") as output:
        for block in [loud, *[np.zeros((rate, channels), np.int16)] * 60, loud]:
            output.write(block)
    tracemalloc.start()
    try:
        samples, peak = load(file.getvalue()).samples, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 60e6
    assert len(samples) == 2 * len(speech) + 60 * 8000
    for part in (samples[: len(speech)], samples[-len(speech) :]):
        assert part == pytest.approx(speech, abs=0.01)
