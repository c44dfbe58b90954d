"""The audio files that `corpus` commands write: mono, in 16 bits."""

import io
import re
from pathlib import Path

import numpy as np
import soundfile

from picasso.audio.recording import RATE, Samples
from picasso.errors import PicassoError


def write_audio(path: Path, samples: Samples, rate: int = RATE) -> None:
    """Write FLAC or WAV, by the suffix. Samples beyond full scale are clipped."""
    content = io.BytesIO()
    steps = np.clip(np.round(samples * 32768), -32768, 32767).astype(np.int16)
    soundfile.write(content, steps, rate, format=path.suffix[1:].upper())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.getvalue())
    except OSError as error:
        raise PicassoError(f"{path}: cannot be written: {error.strerror}") from error


def file_name(number: int, utterance: str, suffix: str) -> str:
    """A name of its own on any system, whatever the utterance's identifier holds."""
    return f"{number:06}_{re.sub(r'[^A-Za-z0-9_-]', '_', utterance)[-100:]}{suffix}"
