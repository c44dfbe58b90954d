"""How closely a sound follows a sketch, and whether that is the voice or the line."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.audio.fingerprints.layout import Kept
from picasso.audio.fingerprints.movement_match import line_sound
from picasso.audio.fingerprints.phase_search import search
from picasso.audio.fingerprints.phases import BANDS, BLOCK, FINE, Sketch, Sound
from picasso.audio.fingerprints.verdict import Verdict

# The thresholds on a `Match` were chosen on `train` speakers: see recipes/replay.
# A higher score than this would miss more of the replays that are good enough to pass as the voice.
_SCORE = 2.3
_LOUD = 0.4  # With less, the match is of something behind the voice.
_RIVAL = 1.7  # If a second remembered take scores this, the two may share a sound of the line's.
_CLEAN = 0.95  # So much of the loud sound is explained only by a copy of the voice itself.
_UNRELATED = 1.3  # Two sketches that score less with each other share no sound.
# A copy explains this much of the loud sound, and at least this share of its mean coherence.
_COPY, _EVEN = 0.55, 0.9
# The search's best few are measured closely, unless chance would give their rough score. One of them
# must also be promising.
_SHORTLIST, _ROUGH, _PROMISING = 4, 1.75, 2.1
# Each band may pass through a filter of its own with this many taps, 1 ms apart, as in a loudspeaker.
_TAPS = 5
# The taps lie somewhere among these delays around the search's answer.
_DELAYS = np.arange(-4, 5)
# Two takes can keep in step for a part of one vowel. So this share, where they fit best, does not count.
_LEFT_OUT = 0.2
# Chance would grow with the length to the power of 0.5. Takes of one speaker agree a little more than that.
_GROWTH = 0.6
# Coherence is averaged over cells of so many steps.
_CELL = 8


class Match(NamedTuple):
    score: float  # how far the coherence stands above that of two takes
    mean: float  # the coherence: about 0.2 by chance, and 1.3 for the very sound that was sketched
    loud: float  # the same, weighted by the sound's power
    cover: float  # the sound's power under the sketch, as a share of the most that so many blocks can have

    @property
    def explained(self) -> float:
        """How much of the loud sound follows the sketch, on the scale of the coherence."""
        return self.loud * self.cover

    @property
    def is_copy(self) -> bool:
        """A codec keeps the loud parts best, but an echo behind two takes shows best in the quiet ones."""
        return self.score > _SCORE and self.explained > max(_COPY, self.mean * _EVEN)


class Found(NamedTuple):
    stretch: int
    sketch: Sketch
    start: int  # the step of the sound at which the sketch starts
    match: Match


def best_matches(sound: Sound, kept: Kept, chosen: NDArray) -> list[Found]:
    """With the few of the chosen stretches that fit best."""
    bounds = kept.sketch_bounds
    scores, starts = search(sound.flat, *kept.sketches, bounds[chosen], bounds[chosen + 1])
    if scores.max(initial=0) < _PROMISING:
        return []
    found = []
    for index in np.argsort(-scores)[:_SHORTLIST]:
        if scores[index] > _ROUGH:
            sketch, start = kept.sketch(chosen[index]), int(starts[index])
            found.append(Found(int(chosen[index]), sketch, start, match(sound, sketch, start)))
    return found


def judge_phases(sound: Sound, kept: Kept, found: list[Found]) -> Verdict:
    suspects = (each for each in found if each.match.score > _SCORE and each.match.loud > _LOUD)
    verdict = Verdict.FRESH
    for each in suspects:
        beside = (_beside(sound, kept, each, other) for other in found if _is_rival(each, other))
        verdict = max(verdict, min(beside, default=Verdict.REPLAYED))
    return verdict


def _is_rival(one: Found, other: Found) -> bool:
    """Whether another sketch explains nearly as much of the sound."""
    nearly = min(other.match.explained + _LOUD, _CLEAN) >= one.match.explained
    return other is not one and other.match.score > _RIVAL and nearly


def _beside(sound: Sound, kept: Kept, one: Found, rival: Found) -> Verdict:
    """The two share a sound of the line's, or are one take that was remembered twice, or were mixed."""
    if line_sound(kept.track(one.stretch), kept.track(rival.stretch)).any():
        return Verdict.FRESH
    mutual = match(_as_sketched(sound, one), rival.sketch, rival.start)
    if mutual.is_copy:
        return Verdict.REPLAYED
    return Verdict.DOUBTFUL if mutual.score < _UNRELATED else Verdict.FRESH


def _as_sketched(sound: Sound, found: Found) -> Sound:
    """The sound, with the sketch's phases in place of its own."""
    steps = np.zeros((BANDS, sound.flat.shape[1] // FINE), np.complex64)
    at = (found.sketch.places[:, None] * BLOCK + found.start + np.arange(BLOCK)).ravel()
    inside = (at >= 0) & (at < steps.shape[1])
    steps[:, at[inside]] = phasors(found.sketch.words)[:, inside]
    finer = np.fft.ifft(np.fft.fft(steps), sound.flat.shape[1])
    return Sound(finer.astype(np.complex64), sound.spectra)


def match(sound: Sound, sketch: Sketch, start: int) -> Match:
    """`start` is the step of the sound at which the sketch starts. Blocks outside the sound are left out."""
    firsts, length = sketch.places * BLOCK + start, sound.flat.shape[1]
    inside = (firsts >= 0) & ((firsts + BLOCK) * FINE <= length)
    points = (firsts[inside, None] + np.arange(BLOCK)).ravel() * FINE
    heard = sound.flat[:, np.clip(points + _DELAYS[:, None], 0, length - 1)]
    heard /= np.sqrt(np.mean(np.abs(heard) ** 2)) + 1e-20
    coherence = _coherence(heard * phasors(sketch.words[inside]).conj()[:, None])
    sums = np.cumsum(np.append(0, coherence.mean(axis=0))) * _CELL
    width = max(1, round(_LEFT_OUT * coherence.shape[1]))
    score = (sums[-1] - (sums[width:] - sums[:-width]).max()) / len(points) ** _GROWTH
    power = (np.abs(sound.plain[:, points]) ** 2).reshape(BANDS, -1, _CELL).sum(axis=2, dtype=float)
    most = np.sort(sound.block_powers)[-len(firsts) :].sum()
    loud = (coherence * power).sum() / (power.sum() + 1e-300)
    cover = min(power.sum() / (most + 1e-300), 1.0)
    return Match(*map(float, (score, coherence.mean(), loud, cover)))


def phasors(words: NDArray[np.uint64]) -> NDArray[np.complex64]:
    """(BANDS, steps), each of magnitude 1."""
    octets = np.ascontiguousarray(words.T, "<u8")[..., None].view(np.uint8)
    signs = (1 - 2 * np.unpackbits(octets, axis=2, bitorder="little").astype(np.float32)) * 0.5**0.5
    return (signs[..., :BLOCK] + 1j * signs[..., BLOCK:]).reshape(BANDS, -1)


def _coherence(products: NDArray[np.complex64]) -> NDArray[np.float32]:
    """(BANDS, delays, steps) to (BANDS, cells), through the filters that fit the whole sketch best."""
    cells = products.reshape(BANDS, len(_DELAYS), -1, _CELL).mean(axis=3)
    gains = cells.sum(axis=2)
    first = np.convolve((np.abs(gains) ** 2).sum(axis=0), np.ones(_TAPS), "valid").argmax()
    cells, gains = cells[:, first : first + _TAPS], gains[:, first : first + _TAPS]
    filters = gains.conj() / (np.linalg.norm(gains, axis=1, keepdims=True) + 1e-20)
    return (cells * filters[..., None]).real.sum(axis=1)
