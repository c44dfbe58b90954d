"""Cuts a live stream into takes: it listens until a speaker has started, and then until they have stopped."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from picasso.audio.listening import BINS, FRAME_SECONDS, LEVEL, TRAITS, follow
from picasso.audio.loading import load
from picasso.audio.recording import RATE, Recording, Samples
from picasso.audio.waveform import to_float
from picasso.errors import AudioError, SettingError

MIN_RATE, MAX_RATE = 8000, 192_000
# The pause that ends a take, in seconds. People who read digits stop for longer between them.
PASSWORD_PAUSE, PROMPT_PAUSE = 0.6, 1.2
# A take that was not accepted after the short pause goes on until this one, whatever was said.
# After faint speech it goes on for longer, since the caller may be yet to speak.
LONG_PAUSE, FAINT_PAUSE = 1.8, 3.6
# The front end measures the noise in the pause around a take, so this much is kept at each end.
_MARGIN_SECONDS = 0.4
# A sound at the end of a pause may be the unvoiced start of another word, so it gets this long to prove it.
_GRACE_SECONDS = 0.2
# A sound may be a word if it is this near the loudest, and this far above the quietest.
_FAINTEST_DB, _AUDIBLE_DB = 35.0, 12.0
_NEVER = 2**31
_BATCH = 20  # the most frames that wait to be analysed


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
        self._short = self._long = self._faint = _frames(PROMPT_PAUSE if prompted else PASSWORD_PAUSE)
        self._since = _NEVER  # speech that ends after this frame needs only the short pause
        self._patience, self._longest = _frames(patience), _frames(longest)
        # A window spans two frames. Padded to four, its bins are 12.5 Hz apart at any rate.
        window = np.hanning(2 * self._hop + 2)[1:-1]
        self._window = (window / window.sum()).astype(np.float32)
        self._magnitudes = np.zeros(BINS, np.float32)
        self._traits = np.zeros((self._patience + self._longest + 1, TRAITS), np.float32)
        self._heard: list[Samples] = []  # the take so far
        self._waiting: list[Samples] = []  # not yet analysed
        self._count, self._first, self._last, self._waiting_samples = 0, -1, -1, 0

    @property
    def slack(self) -> float:
        """For how many more seconds of audio the take can be expected to go on, up to 0.4 s."""
        if self._first < 0:
            frames = self._patience - self._count
        else:
            pause = self._short if self._last > self._since else self._long
            frames = min(self._last + pause + 1, self._first + self._longest) - self._count
        return (min(max(frames, 1), _BATCH) * self._hop - self._waiting_samples) / self.rate

    def feed(self, chunk: ArrayLike) -> Recording | None:
        """Hear the next samples, as floats or integers. Those after a take wait for the next call."""
        self._add(chunk)
        # Frames cost far less together than one by one, so they wait for as long as that delays nothing.
        return self._cut() if self.slack <= 0 and self._analyse() else None

    def finish(self) -> Recording | None:
        """End the take now, as the # key does. Without a take, it gives None and goes on listening."""
        return self._cut() if self._analyse() or self._first >= 0 else None

    def _add(self, chunk: ArrayLike) -> None:
        samples = np.asarray(chunk)
        if samples.ndim != 1 or samples.dtype.kind not in "fiu":
            raise AudioError("a chunk is not a row of numbers; give mono samples, and not bytes")
        self._waiting.append(to_float(samples))
        self._waiting_samples += len(samples)

    def _analyse(self) -> bool:
        """Go through the frames that are waiting, until one ends the take."""
        if self._waiting_samples < self._hop:
            return False
        samples, ended = np.concatenate(self._waiting), False
        pauses = self._short, self._long, self._faint
        limits = *pauses, self._since, _frames(_GRACE_SECONDS), self._patience, self._longest
        while len(samples) >= self._hop and not ended:
            frames = samples[: min(len(samples) // self._hop, 50) * self._hop].reshape(-1, self._hop)
            before = self._heard[-1][-self._hop :] if self._heard else frames[0, ::-1]
            windows = np.hstack([np.vstack([before, frames[:-1]]), frames]) * self._window
            spectra, start = np.fft.rfft(windows, 4 * self._hop), self._count
            self._count, self._first, self._last, ended = follow(
                spectra, self._magnitudes, self._traits, start, limits
            )
            used = (self._count - start) * self._hop
            self._heard.append(samples[:used])
            samples = samples[used:]
        self._waiting, self._waiting_samples = [samples], len(samples)
        return ended

    def _cut(self) -> Recording:
        take = self._so_far()
        self._heard, self._count, self._first, self._last = [], 0, -1, -1
        return take

    def _so_far(self) -> Recording:
        margin, samples = _frames(_MARGIN_SECONDS), np.concatenate(self._heard)
        if self._first >= 0:
            first, last = self._extent()
            samples = samples[max(first - margin, 0) * self._hop : (last + 1 + margin) * self._hop]
        return load((samples, self.rate), name="stream")

    def _extent(self) -> tuple[int, int]:
        return self._first, self._last


class Live(NamedTuple):
    take: Recording
    early: bool  # whether it is only the take so far


class Listener(EndPointer):
    """An end-pointer that waits through a pause in the password, and through talk before it.

    A take ends after the long pause. With `early`, the take so far is also offered at each short pause, so
    that it can be accepted at once. When a take ends thus depends on its sound, and never on its words.
    """

    def __init__(self, rate: int = RATE, *, early: bool = True) -> None:
        super().__init__(rate)
        self._long, self._faint, self._early = _frames(LONG_PAUSE), _frames(FAINT_PAUSE), early
        self._since = -1 if early else _NEVER
        self._held: Recording | None = None

    def hear(self, chunk: ArrayLike) -> Iterator[Live]:
        self._add(chunk)
        while self.slack <= 0 and self._analyse():
            room = self._count < min(self._first + self._longest, len(self._traits))
            if self._first >= 0 and self._last > self._since and room:
                # Where speech ends may move by a few frames as the noise becomes known.
                self._since = self._last + _frames(_GRACE_SECONDS / 2)
                if self._held is None:
                    yield Live(self._so_far(), True)
            else:
                yield Live(self._cut(), False)

    def hold(self, take: Recording) -> None:
        """End with this early take, whatever follows it. So one who says the words twice has one try."""
        self._held = take

    def _extent(self) -> tuple[int, int]:
        """With the sounds around its speech, since a faint word, or one as pure as a tone, is missed."""
        start = max(self._first - self._long, 0)
        levels = self._traits[start : min(self._last + self._long, self._count), LEVEL]
        heard = levels[: self._last + self._short - start]  # what the early take knew too
        sounds = start + np.flatnonzero(levels > max(heard.max() - _FAINTEST_DB, heard.min() + _AUDIBLE_DB))
        return int(sounds.min(initial=self._first)), int(sounds.max(initial=self._last))

    def _cut(self) -> Recording:
        take, held = super()._cut(), self._held
        self._since, self._held = -1 if self._early else _NEVER, None
        return held or take


def _frames(seconds: float) -> int:
    return round(seconds / FRAME_SECONDS)
