"""Recordings that are made up from a corpus's takes: joined, in noise, or among other sounds and words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from picasso.audio import RATE, Recording, disturbances, simulate
from picasso.audio.codecs import through_codec
from picasso.audio.editing import edited, joined, padded, scaled
from picasso.audio.recording import Samples
from picasso.corpus import Utterance
from picasso.training.speech import seeded

# Sounds that a line may put into every take, and the level of each in dB from the speech.
LINE_SOUNDS = {"beep": (-12, 3), "key": (-10, 3), "chime": (-12, 3), "echo": (-15, -10)}
# The speed at which a take is heard if its file states another rate.
WRONG_RATES = {"twice the rate": 2.0, "half the rate": 0.5}
# The range of levels of other people's speech that goes on through a take.
TALK_DB = {"television": (-15, -15), "talk": (-30, -18)}


@dataclass(frozen=True)
class Rendition:
    """One or more utterances with pauses between them, and what happens to them on the way."""

    parts: tuple[Utterance, ...]
    snr_db: float | None = None
    tight: bool = False  # with its quiet ends cut off, as by a noise gate or an eager endpointer
    fluent: bool = False  # whether its parts follow each other with no pause, as in a sentence
    machine: bool = False  # whether the noise is a machine's
    disturbance: str = ""  # see `_disturbed`
    line: str = ""  # renditions on one line get the very same sound
    others: tuple[Utterance, ...] = ()  # the speech that a disturbance is made from

    def load(self, crowd: Samples) -> Recording:
        name = "+".join(part.id for part in self.parts)
        if self == Rendition(self.parts[:1]):
            return replace(self.parts[0].load(), name=name)
        rng = seeded(name, self.snr_db)
        parts = [part.load() for part in self.parts]
        heard = _run_together(parts) if self.fluent else _joined(parts, rng)
        if self.tight:
            heard = _trimmed(heard, rng.uniform(25, 35))
            heard = padded(heard, 0, max(0, RATE // 4 - len(heard.samples)))
        if self.disturbance:
            heard = self._disturbed(heard, crowd, seeded(self.line or name, self.disturbance), rng)
        if self.snr_db is not None:
            steady = simulate.machine_noise if self.machine else simulate.coloured_noise
            noise = steady(len(heard.samples), rng) if self.machine or rng.random() < 0.25 else crowd
            heard = edited(heard, simulate.add_noise(heard.samples, noise, self.snr_db, rng))
        return Recording(np.ascontiguousarray(heard.samples, np.float32), name, wide=heard.wide)

    def _disturbed(
        self, speech: Recording, crowd: Samples, line: np.random.Generator, rng: np.random.Generator
    ) -> Recording:
        """What a telephone line does leaves no wide band, and all else keeps it."""
        others, samples = [_trimmed(each.load(), 30) for each in self.others], speech.samples
        match self.disturbance:
            case "beep" | "key" | "chime" | "echo" | "music":
                return _beside(speech, self.disturbance, [each.samples for each in others], line, rng)
            case "words" | "guesses" | "twice":
                # Other takes come at the same level, and at a natural distance.
                power, place = simulate.active_power(samples), rng.integers(len(others) + 1)
                said = [scaled(each, (power / simulate.active_power(each.samples)) ** 0.5) for each in others]
                return padded(
                    _joined([*said[:place], _trimmed(speech, 30), *said[place:]], rng), RATE // 5, RATE // 5
                )
            case "television" | "talk":
                speech, talk = padded(speech, RATE // 2, RATE // 2), joined(others).samples
                level_db = line.uniform(*TALK_DB[self.disturbance])
                return edited(speech, simulate.add_noise(speech.samples, talk, -level_db, rng))
            case "late start":
                return speech.part(len(samples) - len(disturbances.start_late(samples, rng)), len(samples))
            case "lost packets":
                return Recording(disturbances.lose_packets(samples, rng))
            case "backwards":
                return Recording(
                    samples[::-1], wide=None if speech.wide is None else speech.wide[::-1].copy()
                )
            case "call":
                return Recording(simulate.another_call(samples, crowd, line, rng))
        return Recording(simulate.change_speed(samples, WRONG_RATES[self.disturbance]))


def _beside(
    speech: Recording,
    kind: str,
    others: Sequence[Samples],
    line: np.random.Generator,
    rng: np.random.Generator,
) -> Recording:
    """The `line` draws the sound, its level and its side. In a third of the takes it overlaps speech."""
    before = line.random() < (0.2 if kind == "key" else 0.9)
    level_db = line.uniform(*LINE_SOUNDS.get(kind, (-12, 0)))
    if kind == "echo":
        sound = simulate.handset(np.concatenate(others)[: int(line.uniform(0.7, 2) * RATE)], line)
    elif kind == "key":
        sound = disturbances.key(rng, (disturbances.KEY_ROWS[-1], disturbances.KEY_COLUMNS[-1]))
    else:
        sound = getattr(disturbances, kind)(line)
    gap = rng.uniform(0.02, 0.6) if rng.random() < 2 / 3 else -rng.uniform(0, min(0.3, len(sound) / RATE))
    placed, sound = disturbances.beside(speech.samples, sound, gap, level_db, before=before)
    if line.random() < 0.25:
        return Recording(through_codec(placed + sound, "gsm"))
    shift = int((placed != 0).argmax() - (speech.samples != 0).argmax())
    return edited(padded(speech, shift, len(placed) - len(speech.samples) - shift), placed + sound)


def _joined(parts: Sequence[Recording], rng: np.random.Generator) -> Recording:
    return joined([parts[0], *(padded(part, int(rng.uniform(0, 0.3) * RATE), 0) for part in parts[1:])])


def _run_together(parts: Sequence[Recording]) -> Recording:
    """The silence before the first part and after the last one stays."""
    spans = [_loud_span(part, 25) for part in parts]
    spans[0][0], spans[-1][1] = 0, len(parts[-1].samples)
    return joined([part.part(*span) for part, span in zip(parts, spans, strict=True)])


def _trimmed(recording: Recording, range_db: float) -> Recording:
    return recording.part(*_loud_span(recording, range_db))


def _loud_span(recording: Recording, range_db: float) -> list[int]:
    power = np.convolve(recording.samples**2, np.ones(RATE // 50), "same")
    loud = np.flatnonzero(power >= power.max() * 10 ** (-range_db / 10))
    return [loud[0], loud[-1] + 1]
