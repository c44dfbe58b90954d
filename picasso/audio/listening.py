"""The end-pointer's kernels: what one frame sounds like, and where the speech is in the frames so far.

Speech is told from other sounds by its vowels. They stand above the noise, they have the harmonics of a
voice, which a click or a breath has not, and they keep changing, which a beep or a key's tone does not.
"""

import math

import numpy as np
from numpy.typing import NDArray

from picasso.numerics.kernel import kernel

FRAME_SECONDS = 0.02
# Bins are 12.5 Hz apart. Those from 200 to 3400 Hz are heard, and harmonics are sought below 2000 Hz.
_LOW, _HARMONIC, BINS = 16, 160, 272
TRAITS = 4
LEVEL, _VOICING, _TONAL, _DRONE = range(TRAITS)
# A comb for each period of a voice, from 400 down to 65 Hz, in steps of 1/8000 s.
_COMBS = np.cos(2 * np.pi * np.outer(np.arange(20, 124) / 8000, 12.5 * np.arange(_HARMONIC))).astype("f4")
# A steady tone's power lies within this many bins of its peak.
_LOBE = 4
# A frame is a tone if two peaks hold this share of its power, or if its spectrum is this like the last.
_PURE, _STEADY = 0.97, 0.99
# A low or creaky voice shows few harmonics, so a frame that is far above the noise needs less voicing.
_VOICED, _CREAKY, _CREAKY_DB = 0.3, 0.2, 13.0
# A vowel lies this far above the noise and this near the loudest vowel. Any other sound needs less.
_VOWEL_DB, _SOUND_DB, _RANGE_DB = 8.0, 6.0, 22.0
# In dB of full scale: a breath is seldom louder than the first, and noise counts as at least the second.
_BREATH_DB, _QUIETEST_DB = -42.0, -60.0
# The noise is the quietest five frames in a row, among this many of the latest.
_NOISE_FRAMES = 150
# Noise also starts and stops. This many frames are noise, however loud, if their level keeps this steady
# and they have less voicing than a held vowel.
_DRONE_FRAMES, _DRONE_DB, _HELD = 20, 2.0, 0.35
# Speech whose loudest vowel is below this many dB of full scale may be talk in the room, and not the caller.
_FAINT_DB = -30.0
# Vowels this near the loudest are the caller's. Those so many frames before them are talk in the room, which
# may grow this much louder.
_OWN_DB, _APART, _TALK_DB = 10.0, 25, 5.0
# Speech needs this many frames of vowel, with gaps of no more than `_GAP` frames between them.
_MIN_VOWEL, _GAP = 3, 4
# A consonant reaches at most this many frames from its vowel.
_CONSONANT = 12


@kernel
def follow(
    spectra: NDArray, magnitudes: NDArray, traits: NDArray, count: int, limits: tuple[int, ...]
) -> tuple[int, int, int, bool]:
    """Add frames to the `count` in `traits` until one ends the take. `limits` are in frames.

    Speech that ends after the frame `since` needs the short pause, and any other the long or faint one.
    It returns the new count, the first and last frame of speech or -1 and -1, and whether the take ended.
    """
    short, long, faint, since, grace, patience, longest = limits
    first = last = -1
    for t in range(len(spectra)):
        _describe(spectra[t], magnitudes, traits[count])
        count += 1
        first, last, loudest, sounding = _find_speech(traits[:count], short < long)
        if first < 0:
            ended = count >= patience
        else:
            pause = short if last > since else long if loudest > _FAINT_DB else faint
            ended = count - last > pause + grace * sounding or count - first >= longest
        if ended or count == len(traits):
            return count, first, last, True
    return count, first, last, False


@kernel(reorder=True)
def _describe(spectrum: NDArray, magnitudes: NDArray, traits: NDArray) -> None:
    """Fill `traits` from a complex `spectrum`. `magnitudes` are the last frame's, and are renewed."""
    power, now, before, shared = 1e-20, 0.0, 0.0, 0.0
    for k in range(_LOW, BINS):
        new, old = float(spectrum[k].real) ** 2 + float(spectrum[k].imag) ** 2, float(magnitudes[k]) ** 2
        power, now, before, shared = power + new, now + new * new, before + old * old, shared + new * old
        magnitudes[k] = math.sqrt(new)
    traits[LEVEL] = 10 * math.log10(power)
    traits[_VOICING], traits[_DRONE] = _voicing(magnitudes), False
    traits[_TONAL] = shared > _STEADY * math.sqrt(now * before) or _two_peaks(magnitudes) > _PURE * power


@kernel(reorder=True)
def _voicing(magnitudes: NDArray) -> float:
    """How well the best comb fits, from 0 for a smooth spectrum to 1 for harmonics alone."""
    total, best = 1e-20, 0.0
    for k in range(_LOW, _HARMONIC):
        total += magnitudes[k]
    for period in range(len(_COMBS)):
        fit = np.float32(0)
        for k in range(_LOW, _HARMONIC):
            fit += magnitudes[k] * _COMBS[period, k]
        best = max(best, float(fit))
    return best / total


@kernel
def _two_peaks(magnitudes: NDArray) -> float:
    """The power in the two strongest peaks, or 0 if the stronger is low enough to be a voice's pitch."""
    first = second = 0
    for k in range(_LOW, BINS):
        if magnitudes[k] > magnitudes[first]:
            first = k
    for k in range(_LOW, BINS):
        if magnitudes[k] > magnitudes[second] and abs(k - first) > _LOBE:
            second = k
    power = 0.0
    for k in range(_LOW, BINS):
        if min(abs(k - first), abs(k - second)) <= _LOBE:
            power += magnitudes[k] ** 2
    return power if first >= 27 else 0.0


@kernel
def _find_speech(traits: NDArray, in_a_room: bool) -> tuple[int, int, float, bool]:
    """The first and last frame of speech in `traits` (T, 4), or -1 and -1; its level; and if a sound goes on.

    All frames are judged anew each time, since the noise may only show after the speech. `in_a_room`,
    nothing counts that is hardly louder than the talk before the speech.
    """
    count, noise = len(traits), math.inf
    if count >= _DRONE_FRAMES:
        _mark_drone(traits[count - _DRONE_FRAMES :])
    for t in range(max(count - _NOISE_FRAMES, 0), count - 4):
        total = 0.0
        for later in range(t, t + 5):
            total += traits[later, LEVEL]
        noise = min(noise, max(total / 5, _QUIETEST_DB))
    first, last, loudest = _find_vowels(traits, noise, noise + _VOWEL_DB)
    if first < 0:
        return -1, -1, loudest, False
    room = -math.inf
    if in_a_room:
        before = _find_vowels(traits, noise, loudest - _OWN_DB)[0] - _APART
        talk = _find_vowels(traits[: max(before, 0)], noise, noise + _VOWEL_DB)[2]
        room = min(talk + _TALK_DB, loudest - _OWN_DB)
    first, last, _ = _find_vowels(traits, noise, max(noise + _VOWEL_DB, loudest - _RANGE_DB, room))
    if first < 0:
        return -1, -1, loudest, False
    audible = max(noise + _SOUND_DB, loudest - _RANGE_DB - 5, room)
    start, end = first, last
    for t in range(first, max(first - _CONSONANT, 0) - 1, -1):
        if traits[t, LEVEL] > audible and not traits[t, _DRONE]:
            start = t
    for t in range(last, min(last + _CONSONANT + 1, count)):
        if traits[t, LEVEL] > audible and not traits[t, _DRONE]:
            end = t
    return start, end, loudest, traits[count - 1, LEVEL] > audible and not traits[count - 1, _DRONE]


@kernel
def _mark_drone(traits: NDArray) -> None:
    """Mark all of these frames as noise, if their level is steady and they are not one long vowel."""
    mean = square = voicing = 0.0
    for t in range(len(traits)):
        mean += traits[t, LEVEL] / len(traits)
        square += traits[t, LEVEL] ** 2 / len(traits)
        voicing += traits[t, _VOICING] / len(traits)
    if square - mean**2 < _DRONE_DB**2 and voicing < _HELD:
        for t in range(len(traits)):
            traits[t, _DRONE] = True


@kernel
def _find_vowels(traits: NDArray, noise: float, threshold: float) -> tuple[int, int, float]:
    """The first and last frame of the vowels that are louder than `threshold`, and their highest level."""
    first = last = start = latest = -1
    length, peak, loudest = 0, -math.inf, -math.inf
    for t in range(1, len(traits) - 2):
        level = traits[t, LEVEL]
        needed = _CREAKY if level > max(noise + _CREAKY_DB, _BREATH_DB) else _VOICED
        if level <= threshold or traits[t, _VOICING] < needed or traits[t, _DRONE]:
            continue
        if start < 0 or t - latest > _GAP + 1:
            start, length, peak = t, 0, -math.inf
        latest = t
        # A held vowel can pass for a tone, so tones belong to a vowel but do not prove one. A tone's edges
        # are neither pure nor steady, and reach two frames before it is seen to be steady.
        if not (traits[t - 1, _TONAL] or traits[t, _TONAL] or traits[t + 1, _TONAL] or traits[t + 2, _TONAL]):
            length, peak = length + 1, max(peak, level)
        if length >= _MIN_VOWEL:
            first, last, loudest = start if first < 0 else first, t, max(loudest, peak)
    return first, last, loudest
