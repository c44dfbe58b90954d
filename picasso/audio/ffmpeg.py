"""Compressed and streamed audio, through PyAV. Imported only when such a file turns up."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer

from picasso.audio.containers import TRUNCATED
from picasso.audio.limits import Segment, check_layout, check_length
from picasso.audio.recording import Samples
from picasso.audio.waveform import to_float
from picasso.errors import AudioError

# Only containers that hold their own audio, and no protocol at all: a playlist or a URL leads nowhere.
DEMUXERS = "aac,aiff,amr,asf,au,caf,flac,matroska,mov,mp3,nistsphere,ogg,shn,w64,wav,wv"

SEEKABLE = {"flac", "matroska", "mov", "mp3", "ogg", "wav"}
PREROLL_SECONDS = 2  # a lossy decoder needs some audio before the segment to settle
PADDING_SECONDS = 0.25  # a lossy file's stated length may count a delay and padding that are not decoded
# How far the audio may fall short of its stated length. Other formats' lengths are too loose to hold them to.
SHORTFALL_SECONDS = {"flac": 0.001, "nistsphere": 0.001, "wv": 0.001, "mp3": PADDING_SECONDS}
MAX_MP3_TAGS = 2  # a tag at the end of an MP3 reaches the decoder as an invalid packet
# Phones replace each 20 ms of a pause by a frame of one of the last types, which FFmpeg cannot decode.
AMR_FIRST_PAUSE_TYPE = {"amr_nb": 8, "amr_wb": 9}


class _Block(NamedTuple):
    samples: Samples  # (frames, channels)
    rate: int
    time: float  # seconds from the start of the stream


def decode(file: Any, segment: Segment, *, gsm: bool) -> tuple[Samples, int]:
    """The segment of a file object's first audio stream as (frames, channels) float32, and its rate.

    With `gsm`, the file is known to be headerless GSM.
    """
    options = {"format_whitelist": "gsm" if gsm else DEMUXERS, "protocol_whitelist": "none"}
    try:
        container = av.open(
            file, "r", "gsm" if gsm else None, container_options=options, metadata_errors="ignore"
        )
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
            tool = " with sph2pipe" if _demuxer(container) == "nistsphere" else ""
            raise AudioError(f"uses a codec that cannot be decoded; convert it to WAV{tool}")
        try:
            return _read(container, stream, segment)
        except (av.FFmpegError, OSError) as error:
            raise AudioError("is truncated or damaged; copy or record it again") from error


def _read(container: InputContainer, stream: av.AudioStream, segment: Segment) -> tuple[Samples, int]:
    stated = _stated_seconds(container, stream)
    if segment.end is None and stated:
        check_length(int((stated - segment.start - PADDING_SECONDS) * stream.rate), stream.rate, 1)
    sought = _seek(container, stream, segment.start)
    blocks = _blocks(container, stream)
    opening = next(blocks, None)
    if opening is None:
        raise AudioError(TRUNCATED if stated else "is empty: it has a header but no audio; record it again")
    rate, channels = opening.rate, opening.samples.shape[1]
    first, last = segment.bounds(rate)
    position = round(opening.time * rate) if sought else 0  # the frames that come before the next block
    kept = [opening.samples[:0]]
    for samples, block_rate, _ in itertools.chain([opening], blocks):
        if (block_rate, samples.shape[1]) != (rate, channels):
            raise AudioError("changes its rate or channels part of the way through; convert it to WAV")
        if position + len(samples) > first:
            kept.append(samples[max(first - position, 0) : max(int(min(last - position, len(samples))), 0)])
        position += len(samples)
        check_length(int(min(position, last)) - first, rate, channels)
        if position >= last:
            break
    else:
        if position / rate < stated - SHORTFALL_SECONDS.get(_demuxer(container), stated):
            raise AudioError(TRUNCATED)
    segment.within(position, rate, channels)
    return np.concatenate(kept), rate


def _seek(container: InputContainer, stream: av.AudioStream, start: float) -> bool:
    """Jump to a little before `start`, if that is far enough to matter and the format allows it."""
    if start < 2 * PREROLL_SECONDS or not stream.time_base or _demuxer(container) not in SEEKABLE:
        return False
    container.seek(
        (stream.start_time or 0) + int((start - PREROLL_SECONDS) / stream.time_base), stream=stream
    )
    return True


def _blocks(container: InputContainer, stream: av.AudioStream) -> Iterator[_Block]:
    codec, origin = stream.codec_context.codec.canonical_name, _seconds(stream.start_time, stream)
    skipped = 0
    for packet in container.demux(stream):
        if (
            codec in AMR_FIRST_PAUSE_TYPE
            and packet.size
            and bytes(packet)[0] >> 3 & 15 >= AMR_FIRST_PAUSE_TYPE[codec]
        ):
            yield _Block(np.zeros((stream.rate // 50, stream.channels), np.float32), stream.rate, 0.0)
            continue
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            skipped += 1
            if codec != "mp3" or skipped > MAX_MP3_TAGS:
                raise
            continue
        for frame in frames:
            assert isinstance(frame, av.AudioFrame)
            check_layout(frame.rate, frame.layout.nb_channels)
            yield _Block(_samples(frame), frame.rate, _seconds(frame.pts, stream) - origin)


def _samples(frame: av.AudioFrame) -> Samples:
    """(frames, channels) with full scale 1."""
    values = frame.to_ndarray()
    return to_float(values.T if frame.format.is_planar else values.reshape(-1, frame.layout.nb_channels))


def _stated_seconds(container: InputContainer, stream: av.AudioStream) -> float:
    """The length that the header gives; 0 where there is none, or FFmpeg only guessed from a bit rate."""
    demuxer = _demuxer(container)
    if demuxer == "matroska" and len(container.streams) == 1 and container.duration:
        return container.duration / av.time_base - _seconds(stream.start_time, stream)
    # An MP3 starts after time 0 only if it has a Xing header, which also counts its frames.
    if demuxer in {"flac", "mov", "nistsphere", "ogg", "wv"} or (demuxer == "mp3" and stream.start_time):
        return _seconds(stream.duration, stream)
    return 0.0


def _demuxer(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def _seconds(ticks: int | None, stream: av.AudioStream) -> float:
    return float((ticks or 0) * (stream.time_base or 0))
