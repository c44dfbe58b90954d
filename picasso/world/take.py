"""A recording as an extractor hears it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.audio.editing import edited
from picasso.audio.recording import RATE, Recording
from picasso.features import FRAMES_PER_SECOND, Frames, runs, widen
from picasso.features.detail import fine_detail
from picasso.features.quality import repetition
from picasso.hmm import Path
from picasso.lazy import cached_property
from picasso.networks.speech import BACKWARDS, SOUND, SPEECH
from picasso.world.extractor import Extractor
from picasso.world.speaking import Speaking
from picasso.world.units import GARBAGE
from picasso.world.voices import Vector

_NOTHING = Recording(np.zeros(0, np.float32), "take")
# Many clients find their phrases in one stretch of a take, so parts of so many frames in all are kept.
_PART_FRAMES = 2400
# The sound network takes some short words for sounds. They are speech if it gives that at least the first
# probability, and the phone network gives its likeliest states the second.
_DOUBTED, _CLEAR = 0.05, 0.4


@dataclass(frozen=True, eq=False)
class Kept:
    """All of a take that an enrolment needs later. It holds no audio."""

    frames: Frames
    vectors: dict[str, Vector]  # of the voices that need audio
    detail: NDArray[np.float32]
    repetition: float
    whole: bool  # whether the vectors are of all its speech


class Take(Speaking):
    """One recording's frames, and what is made of them. Each is worked out once, for all clients."""

    def __init__(self, extractor: Extractor, frames: Frames, recording: Recording = _NOTHING) -> None:
        super().__init__(extractor, frames, recording)
        self.recording = recording
        self.stale = False  # whether it has vectors of speech that has since been left out
        self._whole = True
        self._parts: dict[bytes, Take] = {}
        self.latest_path: tuple[tuple, Path] | None = None  # kept by `Phrase.decode`

    @staticmethod
    def of(extractor: Extractor, recording: Recording) -> "Take":
        """Hear a recording, without the tones, music and noises that can be told from its speech."""
        settings, analyse = extractor.settings.hearing, extractor.front_end.analyse
        take = heard = Take(extractor, analyse(recording.samples), recording)
        # What is left of music without its steady notes can pass for speech, so the kinds are told first.
        if not heard._sounds_spoken:
            return heard
        sound, foreign = np.exp(heard.kinds[:, SOUND]), np.zeros(len(heard.frames), bool)
        for start, end in runs(sound > 0.5).tolist() if sound.max() > settings.sure else ():
            foreign[start:end] = np.count_nonzero(sound[start:end] > settings.sure) >= settings.sound_frames
        if (samples := settings.tones(recording.samples)) is not recording.samples:
            take = Take(extractor, analyse(samples), recording)
            take._clean = edited(recording, samples)
        if not foreign.any():
            return take
        rest = take.without(
            (widen(foreign, 3) & (heard.spoken < 0.5))[heard.frames.nearest(take.frames.times)]
        )
        # If no speech is left, the network has taken part of a word for a sound.
        return rest if rest.has_speech else take

    @classmethod
    def recall(cls, extractor: Extractor, kept: Kept, name: str) -> Self:
        take = cls(extractor, kept.frames, Recording(_NOTHING.samples, name))
        take.detail, take.repetition, take._whole = kept.detail, kept.repetition, kept.whole
        take._vectors = {name: kept.vectors.get(name) for name in take._needing_audio}
        return take

    def kept(self, part: "Take") -> Kept:
        """An outside network cannot listen again later, so it hears now the `part` that is known to count."""
        vectors = {name: each for name in self._needing_audio if (each := part.vector(name)) is not None}
        return Kept(self.frames, vectors, self.detail, self.repetition, part is self)

    @property
    def _needing_audio(self) -> list[str]:
        return [name for name, voice in self.extractor.voices.items() if voice.needs_audio]

    @property
    def name(self) -> str:
        return self.recording.name

    def without(self, dropped: NDArray[np.bool_]) -> "Take":
        """The take of the other frames alone. `dropped` is (T,)."""
        if (part := self._parts.pop(key := dropped.tobytes(), None)) is None:
            while (
                len(self._parts) > 2 and sum(len(each.frames) for each in self._parts.values()) > _PART_FRAMES
            ):
                del self._parts[next(iter(self._parts))]  # the one that was asked for longest ago
            part = Take(
                self.extractor, self.extractor.front_end.without(self.frames, dropped), self.recording
            )
            part._clean = self._clean
            if not len(self._clean.samples):  # it was recalled, and an outside network cannot listen again
                part._vectors = {name: self._vectors.get(name) for name in self._needing_audio}
                part.stale = self._whole and bool(part._vectors)
        self._parts[key] = part
        return part

    @cached_property
    def detail(self) -> NDArray[np.float32]:
        """(T, D): see `fine_detail`. It is 0 in pauses."""
        return fine_detail(self._clean.samples, self.frames.times) * self.frames.speech[:, None]

    @property
    def tracks(self) -> dict[str, NDArray[np.float32]]:
        """By name, the rows (T, H) that a client's template averages by state."""
        tracks = {"sounds": self.sounds, "cepstra": self.frames.cepstra}
        for voice in self.extractor.voices.values():
            tracks |= voice.tracks(self)
        return tracks

    @cached_property
    def repetition(self) -> float:
        """See `quality.repetition`. It is of the samples from the first frame to the last, without tones."""
        first, last = (self.frames.times[[0, -1]] * RATE).astype(int) if len(self.frames) else (0, 0)
        return repetition(self._clean.samples[first:last])

    @cached_property
    def weights(self) -> NDArray[np.float32]:
        """(T,): each frame's share in its speech, by how loud it is."""
        weights = np.minimum(self.energy, 1) * self.frames.speech
        return weights / weights.sum()

    @cached_property
    def energy(self) -> NDArray[np.float32]:
        """(T,): each frame's, where speech has a level of 1."""
        return np.exp(self.frames.spectrum).sum(axis=1)

    @cached_property
    def level_db(self) -> NDArray[np.float32]:
        """(T,): the energy of each 30 ms, from the level of speech."""
        energy = np.pad(self.energy, 1, "edge")
        return 10 * np.log10((energy[:-2] + energy[1:-1] + energy[2:]) / 3)

    @cached_property
    def kinds(self) -> NDArray[np.float32]:
        """(T, 4): the log probability of each kind of frame. With no sound network, all are speech."""
        network = self.extractor.sound_network
        if network is None or not len(self.frames):
            return np.tile(np.where(np.arange(4) == SPEECH, 0, -40).astype(np.float32), (len(self.frames), 1))
        return network.log_posteriors(self.inputs)

    @cached_property
    def spoken(self) -> NDArray[np.float32]:
        """(T,): the probability that each frame is speech, forwards or backwards."""
        return np.exp(self.kinds[:, SPEECH]) + np.exp(self.kinds[:, BACKWARDS])

    @cached_property
    def loud_speech(self) -> NDArray[np.float64]:
        """(T,): how far each frame is both loud and like speech, from 0 to 1."""
        settings = self.extractor.settings.hearing
        loudness = np.interp(np.log(self.energy), (settings.faint, settings.loud), (0, 1))
        return loudness * self.frames.speech * (1 - self.pause)

    @cached_property
    def depth_db(self) -> float:
        """How far the bands fall below the level of speech while it lasts, on average.

        Noise fills those valleys, in as many bands as it masks. Unlike the SNR it needs no pauses, and a
        loud rumble that leaves most bands clear counts for little.
        """
        spectrum = np.sort(self.frames.spectrum[self.frames.speech], axis=0)
        return -10 / math.log(10) * float(spectrum[len(spectrum) // 10].mean())

    @cached_property
    def quiet_db(self) -> float:
        """How far its quietest quarter second lies below speech. Babble fills that, as steady noise does.

        It is a time and not a share, since a longer take need not have longer pauses.
        """
        return -10 * math.log10(np.sort(self.energy)[min(FRAMES_PER_SECOND, len(self.energy)) // 4])

    @cached_property
    def speech_seconds(self) -> float:
        """How long it is both loud and like speech."""
        if not len(self.frames) or self.frames.snr_db < self.extractor.settings.hearing.steady_snr_db:
            return 0.0
        return int(np.count_nonzero(self.frames.speech & (self.pause < 0.5))) / FRAMES_PER_SECOND

    @property
    def has_speech(self) -> bool:
        return self.speech_seconds >= self.extractor.settings.hearing.least_seconds

    @cached_property
    def surely_speech(self) -> bool:
        """False for music and machines, and for speech that is labelled with a wrong rate."""
        return self.has_speech and (self._sounds_spoken or self._has_clear_phones)

    @property
    def _has_clear_phones(self) -> bool:
        best = self.softened[:, GARBAGE + 1 :].max(axis=1) ** 4
        return bool(self.spoken @ self.weights > _DOUBTED and best @ self.weights > _CLEAR)

    @property
    def _sounds_spoken(self) -> bool:
        settings = self.extractor.settings.hearing
        needed = settings.noisy_frames if self.frames.snr_db < settings.noisy_db else settings.speech_frames
        return bool(np.count_nonzero(self.frames.speech & (self.spoken > 0.5)) >= needed)
