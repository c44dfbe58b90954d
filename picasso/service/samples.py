"""A stream's bytes to samples. The bytes may be cut anywhere, and may come as WAV files."""

import re
import struct

import numpy as np
from numpy.typing import NDArray

from picasso.errors import AudioError

_PCM, _MU_LAW, _EXTENSIBLE = 1, 7, 0xFFFE
_WAV = re.compile(rb"RIFF....WAVE", re.DOTALL)
_PART_OF_WAV = re.compile(rb"R(?:I(?:F(?:F.{0,7})?)?)?\Z", re.DOTALL)
_MAX_HEADER = 8192
_CONTAINERS = {b"OggS": "Ogg", b"\x1aE\xdf\xa3": "WebM", b"fLaC": "FLAC", b"\0\0\0 ftyp": "MP4"}
_CONTAINERS |= {b"\0\0\0\x1cftyp": "MP4", b"\0\0\0\x24ftyp": "MP4", b"ID3\3": "MP3", b"ID3\4": "MP3"}

# G.711 µ-law: each byte is an inverted sign, exponent and mantissa.
_BITS = 255 - np.arange(256)
_MAGNITUDES = ((((_BITS & 15) << 3) + 132) << (_BITS >> 4 & 7)) - 132
MU_LAW = np.where(_BITS & 128, -_MAGNITUDES, _MAGNITUDES).astype(np.int16)


class SampleReader:
    """Reads mono 16-bit little-endian samples, or µ-law. A WAV header would be a click, and is left out."""

    def __init__(self, *, mu_law: bool = False) -> None:
        self._coding, self._width = (_MU_LAW, 1) if mu_law else (_PCM, 2)
        self._held, self._begun = b"", False
        self._left = self._trailer = 0  # of the current WAV's bytes: its samples, and the tags after them

    def read(self, data: bytes, rate: int) -> NDArray[np.int16]:
        if not self._begun and data:
            self._begun = True
            _refuse_containers(data)
        data, at, parts = self._held + data, 0, []
        while True:
            if self._trailer and not self._left:
                skipped = min(self._trailer, len(data) - at)
                at, self._trailer = at + skipped, self._trailer - skipped
            wav = _WAV.search(data, at)
            # What may be the start of a header waits for the next message.
            end = (
                found.start()
                if (found := wav or _PART_OF_WAV.search(data, max(at, len(data) - 11)))
                else len(data)
            )
            tags_next = self._trailer and 0 < self._left <= end - at
            end = at + self._left if tags_next else end
            whole = end - (end - at) % self._width
            parts.append(data[at:whole])
            self._left = max(self._left - (whole - at), 0)
            if tags_next:
                at, self._left = end, 0
            elif wav and (after := self._read_header(data, wav.start(), rate)):
                at = after
            else:
                self._held = data[whole:]
                break
        if self._coding == _MU_LAW:
            return MU_LAW[np.frombuffer(b"".join(parts), np.uint8)]
        return np.frombuffer(b"".join(parts), "<i2")

    def _read_header(self, data: bytes, start: int, rate: int) -> int | None:
        """Where the samples begin, or None if more must arrive first."""
        at = start + 12
        while at + 8 <= len(data):
            name, size = struct.unpack_from("<4sI", data, at)
            at += 8
            if name == b"data":
                trailer = start + 8 + int.from_bytes(data[start + 4 : start + 8], "little") - at - size
                self._left, self._trailer = size, trailer if size and 0 < trailer < _MAX_HEADER else 0
                return at
            if at + size - start > _MAX_HEADER or not name.isascii() or size == 0 == name[0]:
                raise AudioError(
                    "the stream holds a damaged WAV header; send samples alone", code="wrong-codec"
                )
            if name == b"fmt " and at + size <= len(data):
                self._check_format(data[at : at + size].ljust(26, b"\0"), rate)
            at += size + size % 2
        return None

    def _check_format(self, chunk: bytes, rate: int) -> None:
        coding, channels, stated, _, _, bits = struct.unpack_from("<HHIIHH", chunk)
        coding = int.from_bytes(chunk[24:26], "little") if coding == _EXTENSIBLE else coding
        if (coding, channels, stated, bits) != (self._coding, 1, rate, 8 * self._width):
            kind = {_PCM: "PCM", 3: "float", 6: "A-law", _MU_LAW: "µ-law"}
            raise AudioError(
                f"a WAV header in the stream says {bits}-bit {kind.get(coding, 'compressed audio')} in "
                f"{channels} channel{'s' * (channels != 1)} at {stated} Hz; send mono "
                f"{8 * self._width}-bit {kind[self._coding]} at the stream's rate, {rate} Hz",
                code="wrong-codec",
            )


def _refuse_containers(first: bytes) -> None:
    for signature, name in _CONTAINERS.items():
        if first.startswith(signature):
            raise AudioError(f"the stream is {name}; send bare samples, or post the file", code="wrong-codec")


def is_coded(samples: NDArray[np.int16]) -> bool:
    """Whether these are a codec's bytes, taken for 16-bit samples.

    Such "samples" are very loud, and their two bytes are distributed alike. In real sound they are not.
    """
    low, high = (np.bincount(each >> 4, minlength=16) for each in samples.view(np.uint8).reshape(-1, 2).T)
    loud = np.sqrt(np.square(samples, dtype=np.float64).mean()) > 0.1 * 32768
    return bool(loud and np.abs(low - high).sum() < 0.3 * len(samples))
