"""Audio that has no header to say what it is."""

import re

from picasso.audio.files import Window
from picasso.audio.limits import check_layout
from picasso.audio.recording import RATE
from picasso.errors import AudioError

RAW_FORMATS = ("ulaw", "mulaw", "alaw", "u8", "s8", "s16le", "s16be", "s24le", "s32le", "f32le")
GSM_FRAME = 33

_SIGNATURE = re.compile(
    rb"RIF[FX]|RF64|riff|FORM|fLaC|NIST|\.snd|caff|OggS|\x1aE\xdf\xa3|ID3[\2-\4]\0|#!AMR|\0...ftyp", re.DOTALL
)


def headerless_format(file: Window, raw_format: str | None) -> tuple[str | None, dict[str, str]]:
    """FFmpeg's name for the file's format and its options, or None to let FFmpeg find the format."""
    if raw_format is None:
        return "gsm" if _is_gsm(file) else None, {}
    parts = re.fullmatch(r"(\w+)(?::(\d{1,9}))?", raw_format.strip().lower().replace("-", ""))
    if not parts or parts[1] not in RAW_FORMATS:
        raise AudioError(
            f"the raw format {raw_format[:50]!r} is unknown; use one of {', '.join(RAW_FORMATS)}, "
            "with the rate after a colon if it is not 8000, as in s16le:16000",
            settings=["raw_format"],
        )
    rate = int(parts[2] or RATE)
    check_layout(rate, 1)
    if _SIGNATURE.match(file.at(0, 8)):
        return None, {}  # A header knows better than the setting, which may be meant for another take.
    return "mulaw" if parts[1] == "ulaw" else parts[1], {"sample_rate": str(rate)}


def _is_gsm(file: Window) -> bool:
    """Whether a file is whole GSM frames, each of which starts with the nibble D.

    FFmpeg's own test misses takes under 0.64 s, and passes quiet A-law, in which most bytes start with D.
    """
    if file.size % GSM_FRAME:
        return False
    marked = [byte >> 4 == 0xD for byte in file.at(0, 200 * GSM_FRAME)]
    return all(marked[::GSM_FRAME]) and sum(marked) < 0.4 * len(marked)
