"""Which part of a recording is read, and how large that part may be.

Like the decoder, these raise errors that give the cause alone: `load` adds the recording's name.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from picasso.audio.recording import MAX_SECONDS
from picasso.errors import AudioError

MIN_RATE, MAX_RATE = 4000, 384_000
MAX_CHANNELS = 32
MAX_VALUES = 48_000_000  # frames × channels: a take of the greatest length in 8 channels at 48 kHz fits
MAX_KEPT_VALUES = 16_000_000  # the same, for a file that has been brought down to 16 kHz
OVERSHOOT_SECONDS = 0.5  # corpora round their segment times, so one may end a little after its file
BRIEF_SECONDS, BRIEF_VALUES = 30, 2_000_000  # more than any password needs

_brief_only = ContextVar("brief_only", default=False)


class NotBriefError(AudioError):
    code = "not-brief"


@contextmanager
def brief_only() -> Iterator[None]:
    """Inside, reading stops with `NotBriefError` as soon as a recording proves to be costly."""
    before = _brief_only.set(True)
    try:
        yield
    finally:
        _brief_only.reset(before)


def check_layout(rate: float, channels: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(f"the sample rate is {rate} Hz; use one from {MIN_RATE} to {MAX_RATE} Hz")
    if not 1 <= channels <= MAX_CHANNELS:
        raise AudioError(f"has {channels} channels; use 1 to {MAX_CHANNELS}")


def check_length(frames: int, rate: float, channels: int) -> None:
    if frames > MAX_SECONDS * rate:
        raise AudioError(
            f"is longer than the limit of {MAX_SECONDS} s; cut it down to the take", code="too-long"
        )
    if frames * channels > MAX_VALUES:
        raise AudioError(f"holds more than {MAX_VALUES:,} samples; save it in mono or at a lower rate")
    if (frames > BRIEF_SECONDS * rate or frames * channels > BRIEF_VALUES) and _brief_only.get():
        raise NotBriefError("is not brief")


@dataclass(frozen=True)
class Segment:
    """A stretch of a recording, in seconds. Without an `end`, it runs to the end of the recording."""

    start: float = 0.0
    end: float | None = None

    def __post_init__(self) -> None:
        # The bound on the times keeps frame numbers within 64 bits.
        if not (0 <= self.start < 1e9 and (self.end is None or self.start < self.end < 1e9)):
            raise AudioError(
                f"the segment from {self.start} to {self.end} s is impossible; correct its times"
            )

    def bounds(self, rate: float) -> tuple[int, float]:
        """The first frame and the frame after the last, which is infinite for an open end."""
        return round(self.start * rate), math.inf if self.end is None else round(self.end * rate)

    def within(self, frames: int, rate: float, channels: int) -> tuple[int, int]:
        """The bounds in a recording of this size, once they are known to be inside it and the limits."""
        check_layout(rate, channels)
        first, last = self.bounds(rate)
        if (first > 0 and first >= frames) or frames + OVERSHOOT_SECONDS * rate < last < math.inf:
            raise AudioError(f"ends at {frames / rate:.2f} s, before the segment does; correct its times")
        last = int(min(last, frames))
        check_length(last - first, rate, channels)
        return first, last
