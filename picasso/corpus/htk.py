"""HTK parameter files: a 12-byte big-endian header, then one vector a frame."""

import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.errors import FormatError, SettingError, reading
from picasso.output import StrPath, write_whole

_HEADER = struct.Struct(">iihH")  # frames, period in 100 ns, bytes a frame, kind
_TICKS = 10_000_000  # a second
# The kinds of parameter, in the order of their codes.
_KINDS = "WAVEFORM LPC LPREFC LPCEPSTRA LPDELCEP IREFC MFCC FBANK MELSPEC USER DISCRETE PLP"
_BASES = dict(enumerate(_KINDS.split()))
_BITS = {letter: 0o100 << bit for bit, letter in enumerate("ENDACZK0VT")}
_INTEGER = {"WAVEFORM": 1, "IREFC": 32767, "DISCRETE": 1}  # kinds held in 16 bits, and their scales


@dataclass(frozen=True, eq=False)
class HtkFeatures:
    frames: NDArray[np.float32]  # (frames, coefficients)
    period: float  # seconds from one frame to the next
    kind: str  # such as "MFCC_E_D_A"; never with _C or _K, which describe only the file


def read_htk(path: StrPath) -> HtkFeatures:
    """Read plain or compressed (_C) parameters. A checksum (_K) is skipped, not verified."""
    with reading(path):
        data = Path(path).read_bytes()
    count, ticks, size, code = _HEADER.unpack(data[: _HEADER.size].ljust(_HEADER.size, b"\0"))
    base, qualifiers = _BASES.get(code & 0o77), [letter for letter, bit in _BITS.items() if code & bit]
    compressed = "C" in qualifiers and base not in _INTEGER
    dtype = np.dtype(">i2" if compressed or base in _INTEGER else ">f4")
    length = _HEADER.size + count * size + 2 * ("K" in qualifiers)
    if (
        not base
        or min(ticks, size) <= 0
        or size % dtype.itemsize
        or count < 4 * compressed
        or len(data) != length
    ):
        raise FormatError(f"{path}: truncated, or not a big-endian HTK parameter file; write it with HCopy")

    width = size // dtype.itemsize
    frames = np.frombuffer(data, dtype, count * width, _HEADER.size).reshape(count, width)
    with np.errstate(all="ignore"):
        if compressed:  # short = A·x − B, and the float vectors A and B take the room of four frames
            scale, offset = np.frombuffer(data, ">f4", 2 * width, _HEADER.size).reshape(2, width)
            frames = (frames[4:] + offset) / scale
        values = np.divide(frames, _INTEGER.get(base, 1), dtype=np.float32)
    if not np.isfinite(values).all():
        raise FormatError(f"{path}: holds NaN or infinite values; write it again")
    return HtkFeatures(values, ticks / _TICKS, "_".join([base, *(q for q in qualifiers if q not in "CK")]))


def write_htk(path: StrPath, frames: ArrayLike, *, period: float = 0.01, kind: str = "USER") -> None:
    """Write (frames, coefficients) as float32. `period` is in seconds; `kind` is such as "MFCC_0_D"."""
    values = np.asarray(frames, ">f4")
    base, *qualifiers = kind.upper().split("_")
    codes = {name: code for code, name in _BASES.items() if name not in _INTEGER}
    if base not in codes or not set(qualifiers) <= set("ENDAZ0T"):
        raise SettingError(f"the kind {kind!r} cannot be written; use one such as USER or MFCC_E_D_A")
    if values.ndim != 2 or not 0 < values.shape[1] < 2**13 or not np.isfinite(values).all():
        raise SettingError(f"{path}: give finite (frames, coefficients), with 1 to 8191 coefficients")
    if not 1 <= period * _TICKS < 2**31 - 1:
        raise SettingError(f"the period {period} is impossible; give it in seconds, such as 0.01")
    code = codes[base] + sum(_BITS[letter] for letter in set(qualifiers))
    header = _HEADER.pack(len(values), round(period * _TICKS), 4 * values.shape[1], code)
    write_whole(path, header + values.tobytes())
