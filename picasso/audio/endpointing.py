"""Cuts a live stream into takes: it listens until a speaker has started, and then until they have stopped."""

import numpy as np
from numpy.typing import ArrayLike

from picasso.audio.listening import BINS, FRAME_SECONDS, TRAITS, describe, find_speech
from picasso.audio.loading import load
from picasso.audio.recording import RATE, Recording, Samples
from picasso.audio.waveform import to_float
from picasso.errors import AudioError, SettingError

MIN_RATE, MAX_RATE = 8000, 192_000
# The pause that ends a take, in seconds. People who read digits stop for longer between them.
PASSWORD_PAUSE, PROMPT_PAUSE = 0.6, 1.2
# The front end measures the noise in the pause around a take, so this much is kept at each end.
_MARGIN_SECONDS = 0.4
# A sound at the end of a pause may be the unvoiced start of another word, so it gets this long to prove it.
_GRACE_SECONDS = 0.2


class EndPointer:
    """Takes chunks of mono samples, and gives a recording each time that the speaker has finished.

    What it gives depends only on the samples so far, and not on how they were cut into chunks. It gives up
    after `patience` seconds without speech, or `longest` seconds of speech, and then gives what it heard.

    >>> end_pointer = EndPointer(16000)
    >>> while (take := end_pointer.feed(microphone.read())) is None:
    ...     pass
    """

    def __init__(
        self, rate: int = RATE, *, prompted: bool = False, patience: float = 8.0, longest: float = 20.0
    ) -> None:
        if not MIN_RATE <= rate <= MAX_RATE:
            raise SettingError(f"the stream's rate is {rate} Hz; use one from {MIN_RATE} to {MAX_RATE} Hz")
        if not (0 < patience <= 60 and 0 < longest <= 50):
            raise SettingError("an end-pointer waits for up to 60 s, and listens for up to 50 s more")
        self.rate, self._hop = rate, round(rate * FRAME_SECONDS)
        self._pause = _frames(PROMPT_PAUSE if prompted else PASSWORD_PAUSE)
        self._patience, self._longest = _frames(patience), _frames(longest)
        # A window spans two frames. Padded to four, its bins are 12.5 Hz apart at any rate.
        window = np.hanning(2 * self._hop + 2)[1:-1]
        self._window = (window / window.sum()).astype(np.float32)
        self._magnitudes = np.zeros(BINS, np.float32)
        self._traits = np.zeros((self._patience + self._longest + 1, TRAITS), np.float32)
        self._heard: list[Samples] = []
        self._pending: Samples = np.zeros(0, np.float32)
        self._first = self._last = -1

    @property
    def speaking(self) -> bool:
        """Whether a take has started."""
        return self._first >= 0

    def feed(self, chunk: ArrayLike) -> Recording | None:
        """Hear the next samples, as floats or integers. Those after a take wait for the next call."""
        samples = np.asarray(chunk)
        if samples.ndim != 1 or samples.dtype.kind not in "fiu":
            raise AudioError("a chunk is not a row of numbers; give mono samples, and not bytes")
        self._pending = np.concatenate([self._pending, to_float(samples)])
        while len(self._pending) >= self._hop:
            frame, self._pending = self._pending[: self._hop], self._pending[self._hop :]
            if self._ends_take(frame):
                return self._cut()
        return None

    def finish(self) -> Recording | None:
        """End the take now, as the # key does. Without a take, it gives None and goes on listening."""
        return self._cut() if self.speaking else None

    def _ends_take(self, frame: Samples) -> bool:
        both = np.concatenate([self._heard[-1] if self._heard else frame[::-1], frame])
        self._heard.append(frame)
        count = len(self._heard)
        describe(np.fft.rfft(both * self._window, 4 * self._hop), self._magnitudes, self._traits[count - 1])
        self._first, self._last, sounding = find_speech(self._traits[:count])
        if not self.speaking:
            return count >= self._patience
        pause = self._pause + (_frames(_GRACE_SECONDS) if sounding else 0)
        return (
            count - self._last > pause or count - self._first >= self._longest or count == len(self._traits)
        )

    def _cut(self) -> Recording:
        margin, frames = _frames(_MARGIN_SECONDS), self._heard
        if self.speaking:
            frames = frames[max(self._first - margin, 0) : self._last + 1 + margin]
        self._heard, self._first, self._last = [], -1, -1
        return load((np.concatenate(frames), self.rate), name="stream")


def _frames(seconds: float) -> int:
    return round(seconds / FRAME_SECONDS)
