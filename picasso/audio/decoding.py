"""A file's bytes to samples. FFmpeg finds the format and decodes it, and no stated length is believed."""

import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import av
import numpy as np
import soxr
from av.container import InputContainer

from picasso.audio.files import Window
from picasso.audio.headerless import headerless_format
from picasso.audio.limits import MAX_KEPT_VALUES, Segment, check_layout, check_length
from picasso.audio.recording import WIDE_RATE
from picasso.audio.waveform import to_float, to_full_scale
from picasso.errors import AudioError

# Only containers that hold their own audio, and no protocol at all: a playlist or a URL leads nowhere.
DEMUXERS = "aac,aiff,amr,asf,au,caf,flac,matroska,mov,mp3,nistsphere,ogg,shn,w64,wav,wv"
SEEKABLE = {"flac", "matroska", "mov", "mp3", "ogg", "wav"}  # Any uncompressed audio is seekable too.
PREROLL_SECONDS = 2  # A lossy decoder needs some audio before the segment to settle.
MAX_BAD_PACKETS = 2  # A tag, or the packet in which a file was cut off, cannot be decoded.
# Phones replace each 20 ms of a pause by a frame of one of the last types, which FFmpeg cannot decode.
AMR_FIRST_PAUSE_TYPE = {"amr_nb": 8, "amr_wb": 9}
MAX_PLANES = 7  # PyAV reads past the end of its list of planes if there are more, and may crash.
MAX_TRACKS = 8
LARGE_VALUES = 4_000_000  # A recording with more samples is resampled as it is decoded.
DAMAGED = "is damaged; copy or record it again"

_DTYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
# Before release 19, PyAV refuses a file whose tags are not UTF-8 unless it is told to ignore them.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


class _Block(NamedTuple):
    samples: np.ndarray  # (frames, channels)
    rate: int
    time: float  # seconds from the start of the stream


class _UnreadAudioError(AudioError):
    """Audio goes on after the point at which its header says that it ends."""


class _NoAudioError(AudioError):
    """A track holds nothing to hear. Another may."""


class _Kept:
    """Blocks of samples. Once they are large they are kept at 16 kHz, the most that anything uses."""

    def __init__(self, empty: np.ndarray, rate: int) -> None:
        self._blocks, self._rate, self._values = [empty], rate, 0
        self._resampler: soxr.ResampleStream | None = None

    def add(self, samples: np.ndarray) -> None:
        if self._resampler:
            samples = self._resampler.resample_chunk(_for_soxr(samples))
        self._blocks.append(samples)
        self._values += samples.size
        if self._values > LARGE_VALUES and self._rate > WIDE_RATE:
            blocks, self._blocks, self._values = self._blocks, [], 0
            dtype = _for_soxr(samples[:1]).dtype
            self._resampler = soxr.ResampleStream(self._rate, WIDE_RATE, samples.shape[1], dtype)
            self._rate = WIDE_RATE
            for block in blocks[1:]:
                self.add(block)
        _check_kept(self._values)

    def whole(self) -> tuple[np.ndarray, int]:
        if self._resampler:
            self._blocks.append(self._resampler.resample_chunk(self._blocks[-1][:0], last=True))
        return np.concatenate(self._blocks), self._rate


def _for_soxr(samples: np.ndarray) -> np.ndarray:
    # The scale of 32-bit integers depends on all of them, so it cannot be found block by block.
    return np.ascontiguousarray(samples if samples.dtype == np.int32 else to_float(samples))


def _check_kept(values: int) -> None:
    if values > MAX_KEPT_VALUES:
        raise AudioError("has too many channels for its length; save the speaker's channel alone")


def decode(file: Window, segment: Segment, raw_format: str | None) -> tuple[np.ndarray, int]:
    """The segment as (frames, channels), in any number type, and its rate. Each track adds its channels."""
    if file.size == 0:
        raise AudioError("is empty; record it again")
    try:
        try:
            return _decode(file, segment, *headerless_format(file, raw_format))
        except _UnreadAudioError:
            if file.at(8, 4) != b"WAVE":
                raise
            return _decode(file, segment, "wav", {"ignore_length": "1"})
    except av.FFmpegError as error:
        raise AudioError(DAMAGED) from error
    except (AudioError, OSError):
        raise
    except Exception as error:
        raise AudioError(
            f"the decoder failed ({error!r:.200}); if the file plays elsewhere, report this as a bug",
            code="decoder-failed",
        ) from error


def _decode(
    file: Window, segment: Segment, demuxer: str | None, options: dict[str, str]
) -> tuple[np.ndarray, int]:
    tracks: list[tuple[np.ndarray, int]] = []
    number, count, lacking = 0, 1, []
    while number < min(count, MAX_TRACKS):
        with _open(file, demuxer, options) as container:
            if not (count := len(container.streams.audio)):
                raise AudioError("has no audio track; give a sound recording")
            try:
                tracks.append(_decode_track(file, container, container.streams.audio[number], segment))
            except _NoAudioError as error:
                lacking.append(error)
        _check_kept(sum(samples.size for samples, _ in tracks))
        number += 1
    if not tracks:
        raise lacking[0]
    return tracks[0] if len(tracks) == 1 else _side_by_side(tracks)


def _side_by_side(tracks: list[tuple[np.ndarray, int]]) -> tuple[np.ndarray, int]:
    rate = min(max(rate for _, rate in tracks), WIDE_RATE)
    parts = [soxr.resample(to_full_scale(to_float(samples)), own, rate) for samples, own in tracks]
    frames, channels = max(map(len, parts)), sum(each.shape[1] for each in parts)
    check_layout(rate, channels)
    check_length(frames - 1, rate, channels)  # Resampling may round up.
    _check_kept(frames * channels)
    return np.hstack([np.pad(each, ((0, frames - len(each)), (0, 0))) for each in parts]), rate


def _open(file: Window, demuxer: str | None, options: dict[str, str]) -> InputContainer:
    options = {"format_whitelist": demuxer or DEMUXERS, "protocol_whitelist": "none", **options}
    options["max_probe_packets"] = "1"  # FFmpeg would spend milliseconds looking for DTS inside each WAV.
    file.seek(0)
    try:
        return av.open(cast(Any, file), "r", demuxer, container_options=options, **_ANY_TAGS)
    except av.FFmpegError as error:
        raise AudioError(
            "is not audio in a known format, or is truncated or damaged; "
            "if it is headerless telephone audio, give its raw format",
            settings=["raw_format"],
        ) from error


def _decode_track(
    file: Window, container: InputContainer, stream: av.AudioStream, segment: Segment
) -> tuple[np.ndarray, int]:
    if stream.codec_context is None:
        tool = " with sph2pipe" if _demuxer(container) == "nistsphere" else ""
        raise _NoAudioError(f"uses a codec that cannot be decoded; convert it to WAV{tool}")
    sought = _seek(container, stream, segment.start)
    return _gather(_blocks(file, container, stream), segment, sought=sought)


def _gather(blocks: Iterator[_Block], segment: Segment, *, sought: bool) -> tuple[np.ndarray, int]:
    """Keep what lies in the segment, and stop as soon as that is past a limit."""
    opening = next(blocks, None)
    if opening is None:
        raise _NoAudioError(
            "ends before the segment does; correct its times"
            if sought
            else "is empty: it has a header but no audio; record it again"
        )
    rate, channels = opening.rate, opening.samples.shape[1]
    first, last = segment.bounds(rate)
    position = round(opening.time * rate) if sought else 0  # the frames that come before the next block
    kept = _Kept(opening.samples[:0], rate)
    for samples, block_rate, _ in itertools.chain([opening], blocks):
        if (block_rate, samples.shape[1]) != (rate, channels):
            raise AudioError("changes its rate or channels part of the way through; convert it to WAV")
        if position + len(samples) > first:
            kept.add(samples[max(first - position, 0) : max(int(min(last - position, len(samples))), 0)])
        position += len(samples)
        check_length(int(min(position, last)) - first, rate, channels)
        if position >= last:
            break
    segment.within(position, rate, channels)
    return kept.whole()


def _seek(container: InputContainer, stream: av.AudioStream, start: float) -> bool:
    """Jump to a little before `start`, if that is far enough to matter and the format allows it."""
    seekable = _demuxer(container) in SEEKABLE or stream.codec_context.name.startswith("pcm_")
    if start < 2 * PREROLL_SECONDS or not stream.time_base or not seekable:
        return False
    ticks = (stream.start_time or 0) + int((start - PREROLL_SECONDS) / stream.time_base)
    try:
        container.seek(ticks, stream=stream)
    except av.FFmpegError:  # FLAC's search fails in long silences, and past the end.
        container.seek(stream.start_time or 0, stream=stream)
    return True


def _blocks(file: Window, container: InputContainer, stream: av.AudioStream) -> Iterator[_Block]:
    codec, tick = stream.codec_context.codec.canonical_name, float(stream.time_base or 0)
    origin, pause_type = stream.start_time or 0, AMR_FIRST_PAUSE_TYPE.get(codec)
    bad = end = 0  # the packets in a row that could not be decoded, and the byte after the last one
    packer: av.AudioResampler | None = None
    for packet in container.demux(stream):
        end = max(end, packet.pos or 0) + packet.size
        if pause_type and packet.size and bytes(packet)[0] >> 3 & 15 >= pause_type:
            rate, channels = stream.codec_context.sample_rate, stream.codec_context.layout.nb_channels
            yield _Block(np.zeros((rate // 50, channels), np.float32), rate, 0.0)
            continue
        try:
            frames = packet.decode()
        except av.FFmpegError:
            if (bad := bad + 1) > MAX_BAD_PACKETS:
                raise
            continue
        if bad and packet.size and codec != "mp3":  # Only MP3 has tags between its packets.
            raise AudioError(DAMAGED)
        bad = 0
        for frame in frames:
            assert isinstance(frame, av.AudioFrame)
            check_layout(frame.rate, frame.layout.nb_channels)
            time = ((frame.pts or 0) - origin) * tick
            if frame.format.is_planar and frame.layout.nb_channels > MAX_PLANES:
                packer = packer or av.AudioResampler(frame.format.packed)
                (frame,) = packer.resample(frame)
            yield _Block(_samples(frame), frame.rate, time)
    if end and len(container.streams) == 1:
        _check_rest(file, end, _demuxer(container))


def _samples(frame: av.AudioFrame) -> np.ndarray:
    """(frames, channels). PyAV's own `to_ndarray` does not know 64-bit integers."""
    dtype, channels = _DTYPES[frame.format.name.removesuffix("p")], frame.layout.nb_channels
    planes: Any = frame.planes
    if frame.format.is_planar:
        return np.stack([np.frombuffer(plane, dtype, frame.samples) for plane in planes], axis=1)
    return np.frombuffer(planes[0], dtype, frame.samples * channels).reshape(-1, channels)


def _check_rest(file: Window, end: int, demuxer: str) -> None:
    """Refuse a file that holds far more than was decoded. Only tags and padding may follow byte `end`."""
    rest = file.at(end, 65_536)
    if demuxer in ("aiff", "mov", "wav") and file.at(8, 8) in rest:  # These bytes name the file's type.
        raise AudioError("is several files joined end to end; join their samples, and save those as one file")
    chunk = re.match(rb"\0?[\w ]{4}(.{4})", rest, re.DOTALL)
    fits = (
        chunk and min(int.from_bytes(chunk[1], "little"), int.from_bytes(chunk[1], "big")) < file.size - end
    )
    tags = fits or rest.startswith((b"ID3", b"TAG", b"APETAGEX")) or not any(rest)
    if demuxer in ("aiff", "wav", "w64") and not tags and file.size - end > end / 20:
        raise _UnreadAudioError("holds far more audio than its header says; save it again")


def _demuxer(container: InputContainer) -> str:
    return container.format.name.split(",")[0]
