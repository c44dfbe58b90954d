"""A file's bytes to samples, by its content. libsndfile reads the common formats, and FFmpeg the rest."""

import io
import re
from contextlib import suppress
from typing import Any, BinaryIO

import soundfile

from picasso.audio.containers import TRUNCATED, check_whole, is_gsm, read_at
from picasso.audio.limits import Segment, check_layout
from picasso.audio.recording import RATE, Samples
from picasso.errors import AudioError

# libsndfile gets only these. On other input it guesses at formats, and its MP3 decoder prints warnings.
SNDFILE_MAGIC = {b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"fLaC", b"NIST", b".snd", b"caff"}
OTHER_HEADERS = re.compile(rb"OggS|\x1aE\xdf\xa3|ID3[\2-\4]\0|#!AMR|\0...ftyp", re.DOTALL)
SNDFILE_SUBTYPES = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
UNKNOWN_FRAMES = 2**63 - 1  # what libsndfile reports for a streamed FLAC

RAW_FORMATS = {
    "ulaw": ("ULAW", "FILE"),
    "mulaw": ("ULAW", "FILE"),
    "alaw": ("ALAW", "FILE"),
    "u8": ("PCM_U8", "FILE"),
    "s8": ("PCM_S8", "FILE"),
    "s16le": ("PCM_16", "LITTLE"),
    "s16be": ("PCM_16", "BIG"),
    "s24le": ("PCM_24", "LITTLE"),
    "s32le": ("PCM_32", "LITTLE"),
    "f32le": ("FLOAT", "LITTLE"),
}


def decode(file: BinaryIO, segment: Segment, raw_format: str | None) -> tuple[Samples, int]:
    """The segment as (frames, channels) float32, and its rate in Hz."""
    size = file.seek(0, io.SEEK_END)
    if size == 0:
        raise AudioError("is empty; record it again")
    layout = {} if raw_format is None else _raw_layout(raw_format)
    opening = read_at(file, 0, 8)
    for_sndfile = opening[:4] in SNDFILE_MAGIC
    if for_sndfile or OTHER_HEADERS.match(opening):
        layout = {}  # a header knows better than the option, which may be meant for another take
    check_whole(file, size)
    if for_sndfile or layout:
        with suppress(soundfile.LibsndfileError), soundfile.SoundFile(_Unnamed(file), **layout) as sound:
            if sound.subtype.startswith(SNDFILE_SUBTYPES) and 0 < sound.frames < UNKNOWN_FRAMES:
                return _read(sound, segment), sound.samplerate

    from picasso.audio import ffmpeg

    gsm = is_gsm(file, size)
    return ffmpeg.decode(_Unnamed(file), segment, gsm=gsm)


def _raw_layout(raw_format: str) -> dict[str, Any]:
    parts = re.fullmatch(r"(\w+)(?::(\d{1,9}))?", raw_format.strip().lower().replace("-", ""))
    if not parts or parts[1] not in RAW_FORMATS:
        raise AudioError(
            f"--raw-format {raw_format!r} is unknown; use one of {', '.join(RAW_FORMATS)}, "
            "with the rate after a colon if it is not 8000, as in s16le:16000"
        )
    subtype, endian = RAW_FORMATS[parts[1]]
    rate = int(parts[2] or RATE)
    check_layout(rate, 1)
    return {"format": "RAW", "subtype": subtype, "endian": endian, "samplerate": rate, "channels": 1}


def _read(sound: soundfile.SoundFile, segment: Segment) -> Samples:
    first, last = segment.within(sound.frames, sound.samplerate, sound.channels)
    try:
        if first:
            sound.seek(first)
        samples = sound.read(last - first, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise AudioError("is truncated or damaged; copy or record it again") from error
    if len(samples) < last - first:
        raise AudioError(TRUNCATED)
    return samples


class _Unnamed:
    """A file as the decoders see it: from its start, with no name to guess a format from.

    A seek to a damaged header's impossible offset stays put, as an exception cannot cross the C code.
    """

    def __init__(self, file: BinaryIO) -> None:
        file.seek(0)
        self._seek, self.tell, self.read = file.seek, file.tell, file.read

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with suppress(OSError, ValueError, OverflowError):
            self._seek(offset, whence)
        return self.tell()
