"""Sample values: their scale, and how many of them are clipped."""

import numpy as np

from picasso.audio.recording import Samples
from picasso.errors import AudioError

MAX_OVERLOAD = 16  # floats may pass full scale; far beyond it, they are integer samples stored as floats
FLAT = 1e-4  # a sample this close to the peak, as a share of the waveform's range, is at the peak


def to_float(values: np.ndarray) -> Samples:
    """Float32 from any number type. Integers of up to 32 bits are scaled by their type's range.

    An int32 may instead hold 16 or 24-bit samples in its low bits. Had they been scaled up to 32 bits, its
    lowest byte would be empty. Such values get the smallest of those ranges that holds them.
    """
    if values.dtype.kind == "i" and values.dtype.itemsize == 4 and (values & 0xFF).any():
        peak = max(int(values.max()), -int(values.min()))
        return values.astype(np.float32) / np.float32(next(2.0**n for n in (15, 23, 31) if peak <= 2**n))
    if values.dtype.kind == "f" or values.dtype.itemsize > 4:
        with np.errstate(over="ignore"):
            return values.astype(np.float32)
    half = 2.0 ** (8 * values.dtype.itemsize - 1)
    scaled = np.multiply(values, 1 / half, dtype=np.float32)
    return scaled - 1 if values.dtype.kind == "u" else scaled


def to_full_scale(samples: Samples) -> Samples:
    """Check that the values are sound, and scale down those that count in 16, 24 or 32-bit steps."""
    peak = max(samples.max(), -samples.min())
    if peak <= MAX_OVERLOAD:
        return samples
    for full_scale in (2.0**15, 2.0**23, 2.0**31):
        if peak <= full_scale * 2:
            return samples / np.float32(full_scale)
    raise AudioError("holds samples that are NaN, infinite or absurdly large; record or export it again")


def remove_offset(samples: Samples) -> Samples:
    """Centre each channel of (frames, channels). Digital silence that was added at the ends has no offset."""
    sounding = samples != 0
    first, cut = int(sounding.argmax()), int(sounding.ravel()[::-1].argmax())
    frames, channels = samples.shape
    centred = samples.copy()
    sound = centred[first // channels : frames - cut // channels]
    sound -= sound.mean(axis=0, dtype=np.float64).astype(np.float32)
    return centred


def clipped_share(samples: Samples) -> float:
    """The share of one channel's samples, with no DC offset, in runs of two or more at either peak."""
    top, bottom = float(samples.max()), float(samples.min())
    span = top - bottom
    count = 0
    for peak in (top, bottom):
        if abs(peak) > 0.1 * span > 0:  # else this side is only the resting level, as beside a click
            at = np.flatnonzero(samples >= top - FLAT * span if peak > 0 else samples <= bottom + FLAT * span)
            if (joined := at[1:] - at[:-1] == 1).any():
                count += int(2 * joined.sum() - (joined[:-1] & joined[1:]).sum())
    return min(count / len(samples), 1.0)
