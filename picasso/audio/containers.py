"""What a file's own structure says about its kind and length. Decoders read a cut file without complaint."""

import re
from collections.abc import Callable
from typing import BinaryIO, Literal

from picasso.errors import AudioError

TRUNCATED = "is truncated: it holds less audio than its header promises; copy or record it again"

# Lengths that programs write when they stream to a pipe and cannot come back to the header.
UNKNOWN_LENGTHS = {0, 0x7FFF0000, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 0x7F000008}
SLACK_BYTES = 64  # hand-written WAV encoders often count the header into the data's length
GSM_FRAME = 33
ID3V1_BYTES = 128
MAX_CHUNKS = 1000
MAX_OGG_PAGE = 27 + 255 + 255 * 255


def check_whole(file: BinaryIO, size: int) -> None:
    """Refuse a file of `size` bytes that ends before its header says it does."""
    opening = read_at(file, 0, 12)
    for magic, promised_end in _PROMISED_END.items():
        if re.match(magic, opening, re.DOTALL):
            if promised_end(file, size) > size:
                raise AudioError(TRUNCATED)
            return


def is_gsm(file: BinaryIO, size: int) -> bool:
    """Whether a file is headerless GSM: whole frames, each of which starts with the nibble D.

    FFmpeg's own test misses takes under 0.64 s, and passes quiet A-law, in which most bytes start with D.
    """
    marked = [byte >> 4 == 0xD for byte in read_at(file, 0, 200 * GSM_FRAME)]
    return size % GSM_FRAME == 0 and all(marked[::GSM_FRAME]) and sum(marked) < 0.4 * len(marked)


def read_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)


def _chunk_end(file: BinaryIO, size: int, name: bytes, order: Literal["little", "big"]) -> int:
    """Where the audio chunk of a RIFF or AIFF file should end; 0 if it does not say."""
    offset = 12
    for _ in range(MAX_CHUNKS):
        if offset + 8 > size:
            return offset + 8
        header = read_at(file, offset, 8)
        length = int.from_bytes(header[4:], order)
        if header[:4] == name:
            # sox rounds its stand-in length down to whole frames.
            unknown = any(0 <= stand_in - length < 256 for stand_in in UNKNOWN_LENGTHS)
            return 0 if unknown else offset + 8 + length - SLACK_BYTES
        offset += 8 + length + length % 2
    return 0


def _caf_end(file: BinaryIO, size: int) -> int:
    offset = 8
    for _ in range(MAX_CHUNKS):
        header = read_at(file, offset, 12)
        length = int.from_bytes(header[4:], "big", signed=True)  # -1 when streamed
        offset += 12 + max(length, 0)
        if header[:4] == b"data" or offset >= size:
            return offset
    return 0


def _au_end(file: BinaryIO, size: int) -> int:
    start, length = (int.from_bytes(read_at(file, offset, 4), "big") for offset in (4, 8))
    return 0 if length in UNKNOWN_LENGTHS else start + length


def _wave64_end(file: BinaryIO, size: int) -> int:
    return int.from_bytes(read_at(file, 16, 8), "little", signed=True)


def _rf64_end(file: BinaryIO, size: int) -> int:
    return int.from_bytes(read_at(file, 20, 8), "little", signed=True) - SLACK_BYTES


def _sphere_end(file: BinaryIO, size: int) -> int:
    header = read_at(file, 0, 1024)
    if b"embedded-" in header:  # compressed, so the length in bytes is not stated
        return 0
    length = 1
    for field in (b"sample_count", b"sample_n_bytes", b"channel_count"):
        found = re.search(field + rb" -\w+ (\d+)", header)
        length *= int(found[1]) if found else 1
    return 1024 + length


def _ogg_end(file: BinaryIO, size: int) -> int:
    """Where the last page should end. Its segment table gives its length."""
    start = max(0, size - MAX_OGG_PAGE)
    tail = read_at(file, start, MAX_OGG_PAGE)
    page = tail.rfind(b"OggS\0")
    if page < 0:
        return 0
    table = page + 27
    segments = tail[table - 1] if table <= len(tail) else 0
    return start + table + segments + sum(tail[table : table + segments])


def _matroska_end(file: BinaryIO, size: int) -> int:
    """Past two elements, the header and the segment. A length's leading zeros give its own width."""
    offset = 0
    for _ in range(2):
        field = read_at(file, offset + 4, 8).ljust(8, b"\0")
        width = min(9 - field[0].bit_length(), 8)
        streamed = (1 << 7 * width) - 1
        length = int.from_bytes(field[:width], "big") & streamed
        if length == streamed:
            return 0
        offset += 4 + width + length
    return offset


def _mp4_end(file: BinaryIO, size: int) -> int:
    offset = 0
    for _ in range(MAX_CHUNKS):
        header = read_at(file, offset, 16)
        length = int.from_bytes(header[:4], "big")
        offset += int.from_bytes(header[8:], "big") if length == 1 else length
        if offset >= size:  # some phones append data of their own, which is no box
            return offset if header[4:8] in (b"mdat", b"moov", b"moof") else 0
    return 0


def _mp3_end(file: BinaryIO, size: int) -> int:
    """The count of bytes in a Xing header, if there is one. Some writers count the tags too."""
    tag = read_at(file, 0, 10)
    start = 10 + sum(byte << 7 * place for place, byte in enumerate(tag[:5:-1])) if tag[:3] == b"ID3" else 0
    found = re.search(rb"(?:Xing|Info)\0\0\0[\3\7\x0b\x0f].{4}(.{4})", read_at(file, start, 56), re.DOTALL)
    return int.from_bytes(found[1], "big") - ID3V1_BYTES if found else 0


_PROMISED_END: dict[bytes, Callable[[BinaryIO, int], int]] = {
    rb"RIFF....WAVE": lambda file, size: _chunk_end(file, size, b"data", "little"),
    rb"RIFX....WAVE": lambda file, size: _chunk_end(file, size, b"data", "big"),
    rb"FORM....AIF": lambda file, size: _chunk_end(file, size, b"SSND", "big"),
    rb"RF64": _rf64_end,
    rb"riff": _wave64_end,
    rb"caff": _caf_end,
    rb"\.snd": _au_end,
    rb"NIST": _sphere_end,
    rb"OggS": _ogg_end,
    rb"\x1aE\xdf\xa3": _matroska_end,
    rb"\0...ftyp": _mp4_end,
    rb"ID3|\xff[\xe2-\xfb]": _mp3_end,
}
