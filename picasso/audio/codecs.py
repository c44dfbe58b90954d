"""Speech through a lossy codec and back, at its own level and length."""

import io
from typing import Any

import numpy as np
import soundfile

from picasso.audio.recording import RATE, Samples

CODECS: dict[str, dict[str, Any]] = {
    "ulaw": {"format": "WAV", "subtype": "ULAW"},
    "alaw": {"format": "WAV", "subtype": "ALAW"},
    "g726": {"format": "WAV", "subtype": "G721_32"},
    "gsm": {"format": "WAV", "subtype": "GSM610"},
    "opus": {"format": "OGG", "subtype": "OPUS", "compression_level": 0.976},  # 12 kbit/s
    "mp3": {"format": "MP3", "compression_level": 0.9},
}


def through_codec(samples: Samples, codec: str) -> Samples:
    gain = np.float32(0.5 / max(float(np.abs(samples).max()), 1e-6))
    coded = io.BytesIO()
    soundfile.write(coded, samples * gain, RATE, **CODECS[codec])
    coded.seek(0)
    return soundfile.read(coded, len(samples), dtype="float32", fill_value=0)[0] / gain
