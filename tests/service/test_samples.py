import io

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from picasso.errors import AudioError
from picasso.service.samples import SampleReader, is_coded

SAMPLES = np.random.default_rng(0).integers(-32768, 32767, 600).astype("<i2")
SAMPLES[100:102] = np.frombuffer(b"RIFF", "<i2")  # which samples may spell by chance
SAMPLES[-1] = 0  # An "R" would wait for the next message.


def saved(samples, rate=8000, **options):
    soundfile.write(file := io.BytesIO(), samples, rate, **{"format": "WAV"} | options)
    return file.getvalue()


def tagged(samples):
    body = saved(samples)[8:] + b"LIST\x0c\0\0\0INFOISFT\0\0\0\0"
    return b"RIFF" + len(body).to_bytes(4, "little") + body


def unsized(filler):
    return lambda samples: b"RIFF" + filler + saved(samples)[8:40] + filler + samples.tobytes()


FORMS = [np.ndarray.tobytes, saved, tagged, unsized(bytes(4)), unsized(b"\xff" * 4)]
FORMS.append(lambda samples: saved(samples, format="WAVEX"))


@pytest.mark.parametrize("form", FORMS)
@given(st.sampled_from([50, 200, 600]), st.sampled_from([1, 3, 7]) | st.integers(1, 1500))
def test_only_the_samples_are_heard_wherever_messages_are_cut(form, each, size):
    data, reader = b"".join(form(SAMPLES[at : at + each]) for at in range(0, 600, each)), SampleReader()
    heard = [reader.read(data[at : at + size], 8000) for at in range(0, len(data), size)]
    assert np.array_equal(np.concatenate(heard), SAMPLES)


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (saved(SAMPLES, 16000), "at 16000 Hz"),
        (saved(SAMPLES.reshape(-1, 2)), "2 channels"),
        (saved(SAMPLES, subtype="FLOAT"), "32-bit float"),
        (saved(SAMPLES, subtype="ULAW"), "µ-law"),
        (saved(SAMPLES, format="OGG"), "is Ogg"),
        (saved(SAMPLES)[:12] + b"\xff" * 20, "damaged WAV header"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_heard_as_samples_is_named(data, named):
    with pytest.raises(AudioError, match=named):
        SampleReader().read(data, 8000)


@pytest.mark.parametrize("gain", [0.01, 1, 3, 10, 100])
def test_speech_is_not_taken_for_a_codec_however_loud(spoken, gain):
    samples = np.clip(spoken("client-4", "impostor-1") * float(gain), -32768, 32767).astype("<i2")
    assert not any(is_coded(samples[at : at + 2000]) for at in range(0, len(samples) - 2000, 500))
