"""Edits of a recording that keep its wide band."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import soxr

from picasso.audio.recording import RATE, WIDE_RATE, Recording, Samples

_STEP = WIDE_RATE // RATE


def edited(recording: Recording, samples: Samples) -> Recording:
    """The recording with as many other `samples`. What lies above their band stays as it is."""
    if recording.wide is None:
        return replace(recording, samples=samples)
    change = soxr.resample(samples - recording.samples, RATE, WIDE_RATE)
    return replace(recording, samples=samples, wide=_wide(recording) + change)


def padded(recording: Recording, before: int, after: int) -> Recording:
    """With so many samples of silence at each end."""
    wide = None if recording.wide is None else np.pad(_wide(recording), (_STEP * before, _STEP * after))
    return replace(recording, samples=np.pad(recording.samples, (before, after)), wide=wide)


def scaled(recording: Recording, gain: float) -> Recording:
    wide = None if recording.wide is None else recording.wide * np.float32(gain)
    return replace(recording, samples=recording.samples * np.float32(gain), wide=wide)


def joined(parts: Sequence[Recording]) -> Recording:
    """One after another. It has the wide band if they all do."""
    wide = None if any(part.wide is None for part in parts) else np.concatenate([*map(_wide, parts)])
    return replace(parts[0], samples=np.concatenate([part.samples for part in parts]), wide=wide)


def _wide(recording: Recording) -> Samples:
    """Resampling rounds a length, so it may be a sample off."""
    assert recording.wide is not None
    return np.resize(recording.wide, _STEP * len(recording.samples))
