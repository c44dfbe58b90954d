"""Compressed and streamed audio, through PyAV. Imported only when such a file turns up."""

from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from picasso.audio.containers import TRUNCATED
from picasso.audio.limits import Segment, check_layout, check_length
from picasso.audio.recording import Samples
from picasso.audio.waveform import to_float
from picasso.errors import AudioError

# Only containers that hold their own audio, and no protocol at all: a playlist or a URL leads nowhere.
DEMUXERS = "aac,aiff,amr,asf,au,caf,flac,gsm,matroska,mov,mp3,nistsphere,ogg,shn,w64,wav,wv"
OPTIONS = {"format_whitelist": DEMUXERS, "protocol_whitelist": "none"}

SEEKABLE = {"flac", "matroska", "mov", "mp3", "ogg", "wav"}
PREROLL_SECONDS = 2  # a lossy decoder needs some audio before the segment to settle
MISSING_SECONDS = 0.2  # stated lengths count a codec's delay and padding, which are not decoded


def decode(file: Any, segment: Segment) -> tuple[Samples, int]:
    """The segment of a file object's first audio stream as (frames, channels) float32, and its rate."""
    try:
        container = av.open(file, "r", container_options=OPTIONS, metadata_errors="ignore")
    except (av.FFmpegError, OSError) as error:
        raise AudioError(
            "is not audio in a known format, or is truncated or damaged; "
            "if it is headerless telephone audio, give --raw-format"
        ) from error
    with container:
        if not container.streams.audio:
            raise AudioError("has no audio track; give a sound recording")
        stream = container.streams.audio[0]
        if stream.codec_context is None:
            raise AudioError("uses a codec that cannot be decoded; convert it to WAV or FLAC")
        try:
            return _read(container, stream, segment)
        except (av.FFmpegError, OSError) as error:
            raise AudioError("is truncated or damaged; copy or record it again") from error


def _read(container: InputContainer, stream: av.AudioStream, segment: Segment) -> tuple[Samples, int]:
    stated = _stated_seconds(container, stream)
    rate, channels = stream.rate, stream.channels
    if segment.end is None and stated:
        check_length(int((stated - segment.start - MISSING_SECONDS) * rate), rate, 1)
    position = 0  # frames of the recording that come before the next block
    blocks: list[Samples] = []
    for index, (offset, frame) in enumerate(_frames(container, stream, segment.start)):
        if index == 0:
            rate, channels = frame.rate, frame.layout.nb_channels
            check_layout(rate, channels)
            position = round(offset * rate)
            first, last = segment.bounds(rate)
        elif (frame.rate, frame.layout.nb_channels) != (rate, channels):
            raise AudioError("changes its rate or channels part of the way through; convert it to WAV")
        if position + frame.samples > first:
            blocks.append(
                _samples(frame)[max(first - position, 0) : int(min(last - position, frame.samples))]
            )
        position += frame.samples
        check_length(int(min(position, last)) - first, rate, channels)
        if position >= last:
            break
    else:
        if position < (stated - MISSING_SECONDS) * rate:
            raise AudioError(TRUNCATED)
    if position == 0:
        raise AudioError("is empty: it has a header but no audio; record it again")
    segment.within(position, rate, channels)
    return np.concatenate(blocks), rate


def _frames(
    container: InputContainer, stream: av.AudioStream, start: float
) -> Iterator[tuple[float, av.AudioFrame]]:
    """Frames from `start` or before, each with its time if there was a seek, and otherwise with 0."""
    origin, tick = stream.start_time or 0, float(stream.time_base or 0)
    seek = start > 2 * PREROLL_SECONDS and tick > 0 and _demuxer(container) in SEEKABLE
    if seek:
        container.seek(origin + int((start - PREROLL_SECONDS) / tick), stream=stream)
    for frame in container.decode(stream):
        yield ((frame.pts or 0) - origin) * tick if seek else 0.0, frame


def _demuxer(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def _stated_seconds(container: InputContainer, stream: av.AudioStream) -> float:
    """The length that the header gives; 0 where there is none, or FFmpeg only guessed from a bit rate."""
    demuxer = _demuxer(container)
    if demuxer == "matroska" and len(container.streams) == 1:
        return (container.duration or 0) / av.time_base - float(
            (stream.start_time or 0) * (stream.time_base or 0)
        )
    # An MP3 starts after time 0 only if it has a Xing header, which also counts its frames.
    if demuxer in {"flac", "mov", "nistsphere"} or (demuxer == "mp3" and stream.start_time):
        return float((stream.duration or 0) * (stream.time_base or 0))
    return 0.0


def _samples(frame: av.AudioFrame) -> Samples:
    """(frames, channels) with full scale 1."""
    values = frame.to_ndarray()
    return to_float(values.T if frame.format.is_planar else values.reshape(frame.samples, -1))
