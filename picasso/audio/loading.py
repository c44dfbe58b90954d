"""Any source of audio to a `Recording`."""

import hashlib
import numbers
import os
from dataclasses import replace
from typing import IO, TypeAlias

import numpy as np
import soxr
from numpy.typing import ArrayLike

from picasso.audio.channels import mix
from picasso.audio.files import Window, opened
from picasso.audio.limits import MAX_CHANNELS, Segment
from picasso.audio.recording import RATE, WIDE_RATE, Recording, Samples
from picasso.audio.waveform import clipped_share, remove_offset, to_float, to_full_scale
from picasso.errors import AudioError

Source: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | tuple[ArrayLike, float] | Recording

MAX_NAME = 200  # A longer name is cut in the middle. It may be audio that was given as text.


def load(
    source: Source | Window,
    *,
    channel: int | None = None,
    raw_format: str | None = None,
    segment: tuple[float, float | None] | None = None,
    name: str | None = None,
) -> Recording:
    """Read a path, bytes, an open file or (samples, rate) as mono audio at 8 kHz, or raise `AudioError`.

    Samples are floats or integers, shaped (frames,), (frames, channels) or (channels, frames). `channel`
    counts from 1; without it, channels are mixed. `raw_format` describes headerless audio, as in "ulaw" or
    "s16le:16000". `segment` is (start, end) in seconds, and only that part is read. `name` is for messages.

    >>> load((np.zeros(24000), 48000)).seconds
    0.5
    """
    if isinstance(source, Recording):
        if segment is None:
            return replace(source, name=name) if name else source
        part = load((source.samples, RATE), segment=segment, name=name or source.name)
        first = round(segment[0] * RATE)
        return replace(part, clipped=source.clipped, wide=source.part(first, first + len(part.samples)).wide)
    name = name or (os.fsdecode(source) if isinstance(source, str | os.PathLike) else "recording")
    name = name if len(name) <= MAX_NAME else f"{name[:40]}…{name[-100:]}"
    try:
        samples, rate, sha256 = _read(source, Segment(*segment or ()), raw_format)
        return replace(_to_recording(_choose(samples, channel), rate, name), file_sha256=sha256)
    except AudioError as error:
        raise error.about(name if name.isprintable() else repr(name)) from error.__cause__


def _read(source: object, segment: Segment, raw_format: str | None) -> tuple[Samples, float, str | None]:
    if isinstance(source, tuple | list) and len(source) == 2 and isinstance(source[1], numbers.Real):
        return *_read_array(source[0], float(source[1]), segment), None
    if not (
        isinstance(source, str | os.PathLike | bytes | bytearray | memoryview) or hasattr(source, "read")
    ):
        raise AudioError(
            f"cannot be read from a {type(source).__name__}; give a path, bytes, a file or (samples, rate)"
        )
    from picasso.audio.decoding import decode  # FFmpeg loads only when there is a file to decode.

    with opened(source) as file:
        samples, rate = decode(file, segment, raw_format)
        sha256 = _sha256(file) if segment == Segment() else None
    return to_float(samples), rate, sha256


def _sha256(file: Window) -> str:
    digest, block = hashlib.sha256(), 1 << 20
    for offset in range(0, file.size, block):
        digest.update(file.at(offset, block))
    return digest.hexdigest()


def _read_array(samples: ArrayLike, rate: float, segment: Segment) -> tuple[Samples, float]:
    if isinstance(samples, bytes | bytearray) or (isinstance(samples, memoryview) and samples.format == "B"):
        raise AudioError(
            "bytes do not say how wide a sample is; give (numpy.frombuffer(data, 'int16'), rate), "
            "or the bytes alone with a raw format such as s16le:16000"
        )
    unusable = AudioError(
        "the samples are not an array of real numbers; give (frames,) or (frames, channels)"
    )
    try:
        values = np.asarray(samples)
    except (ValueError, TypeError, RuntimeError) as error:
        raise unusable from error
    if values.dtype.kind not in "fiu" or values.ndim not in (1, 2):
        raise unusable
    if values.ndim == 1:
        values = values[:, None]
    elif len(values) <= MAX_CHANNELS < values.shape[1] or len(values) == 1:
        values = values.T
    first, last = segment.within(len(values), rate, values.shape[1])
    return to_float(values[first:last]), rate


def _choose(samples: Samples, channel: int | None) -> Samples:
    count = samples.shape[1]
    if channel is None:
        return samples
    if not 1 <= channel <= count:
        choice = "1" if count == 1 else f"1 to {count}"
        raise AudioError(
            f"has no channel {channel}; choose channel {choice}", code="no-channel", settings=["channel"]
        )
    return samples[:, channel - 1 : channel]


def _to_recording(samples: Samples, rate: float, name: str) -> Recording:
    if samples.size == 0:
        raise AudioError("is empty; record it again")
    samples = to_full_scale(samples)
    # The offset goes first, or the resampler would ring at the step on each end.
    samples = remove_offset(samples)
    resampled = samples if rate == RATE else soxr.resample(samples, rate, RATE)
    mono, lead = (resampled[:, 0], 0) if samples.shape[1] == 1 else mix(resampled)
    wide = None
    if rate > RATE:
        wide = samples[:, lead] if rate == WIDE_RATE else soxr.resample(samples[:, lead], rate, WIDE_RATE)
        length = len(mono) * WIDE_RATE // RATE  # Rounding may leave a sample too many or too few.
        wide = np.pad(wide[:length], (0, max(length - len(wide), 0)))
    return Recording(np.ascontiguousarray(mono), name, clipped_share(samples[:, lead]), wide)
