"""Several channels to one."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from picasso.audio.recording import RATE, Samples
from picasso.audio.similarity import similarity
from picasso.errors import AudioError

FRAME = RATE // 25
DEAD_DB = 30  # a channel this far below the liveliest holds only crosstalk or converter noise
STEADY_DB = 8  # hiss and hum stay within this range from frame to frame, and speech does not
IN_PHASE = 0.9  # channels less alike than this, sample for sample, would comb-filter when added
SAME_SOUND = 0.3  # the least `similarity` of two microphones that hear one voice
IDENTICAL = 0.9995  # what is left over then is as faint as a dead channel
# The edges of the bands in which channels are compared each half frame, in bins of 25 Hz.
BANDS = np.geomspace(10, 136, 17).astype(int)
# A sound may reach the other channel this many steps later or sooner, and dies away by this much in each.
DELAY, DECAY_DB = 20, 2
# A channel has speech of its own if it is this much louder than the other explains, in this many bands and
# steps of a word.
OWN_DB, OWN_CELLS, WORD = 9, 12, 25


def mix(channels: Samples) -> tuple[Samples, int]:
    """One signal from (frames, channels) at 8 kHz with no DC offset, and the index of its leading channel.

    Dead channels are left out, inverted ones are turned over, and different speech is an error.
    """
    live = _live(channels)
    lead = channels[:, live[0]]
    parts = [lead]
    for index in live[1:]:
        other = channels[:, index]
        correlation = float(lead @ other) / float(np.linalg.norm(lead) * np.linalg.norm(other))
        in_phase = abs(correlation) >= IN_PHASE
        alike = in_phase or similarity(lead, other) >= SAME_SOUND
        if not alike or (abs(correlation) < IDENTICAL and _either_has_own_speech(lead, other)):
            one, two = sorted((live[0] + 1, index + 1))
            raise AudioError(
                f"channels {one} and {two} hold different speech; choose one",
                code="different-channels",
                settings=["channel"],
            )
        if in_phase:
            parts.append(other if correlation > 0 else -other)
    return np.mean(parts, axis=0), live[0]


def _either_has_own_speech(one: Samples, two: Samples) -> bool:
    """An echo makes the two sides of a call look alike, and one side may speak only over the other."""
    ours, theirs = _levels(one), _levels(two)
    loud = [np.maximum(each, each.max() - DEAD_DB) for each in (ours, theirs)]
    first, second = (each - each.mean(axis=0) for each in loud)
    lag = max(range(-DELAY, DELAY + 1), key=lambda lag: np.vdot(first, np.roll(second, lag, 0)))
    theirs = np.roll(theirs, lag, 0)
    return _has_own_speech(ours, theirs) or _has_own_speech(theirs, ours)


def _levels(samples: Samples) -> np.ndarray:
    """(steps, bands) in dB."""
    frames = sliding_window_view(samples, FRAME)[:: FRAME // 2] * np.hanning(FRAME).astype(np.float32)
    power = np.square(np.abs(np.fft.rfft(frames)[:, : BANDS[-1]]))
    return 10 * np.log10(np.add.reduceat(power, BANDS[:-1], axis=1) + 1e-12)


def _has_own_speech(levels: np.ndarray, others: np.ndarray) -> bool:
    """Where the other channel is loud shows how much of it arrives here, in each band and on the whole."""
    here, near = (np.max([np.roll(each, n, 0) for n in range(-2, 3)], axis=0) for each in (levels, others))
    slope = DECAY_DB * np.arange(len(near))[:, None]
    reach = np.maximum.accumulate(near + slope) - slope
    by_band = np.nanmedian(np.where(others >= others.max(axis=0) - 10, here - near, np.nan), axis=0)
    gains = np.maximum(by_band, np.median((here - near)[others >= others.max() - 10]))
    speaking = levels > np.maximum(levels.max() - DEAD_DB, np.quantile(levels, 0.1, axis=0) + STEADY_DB * 2)
    own = (speaking & (levels > reach + gains + OWN_DB)).sum(axis=1)
    return bool(np.convolve(own, np.ones(WORD)).max() >= OWN_CELLS)


def _power(channels: Samples) -> np.ndarray:
    """(frames of 40 ms, channels)."""
    frames = channels[: len(channels) // FRAME * FRAME].reshape(-1, FRAME, channels.shape[1])
    return np.einsum("ijk,ijk->ik", frames, frames) / FRAME


def _live(channels: Samples) -> list[int]:
    """The channels whose level varies as speech does, liveliest first; or else the loudest alone."""
    if len(power := _power(channels)) >= 2:
        floor, peak = np.quantile(power, 0.1, axis=0), power.max(axis=0)
        swing = np.where(peak > floor * 10 ** (STEADY_DB / 10), peak - floor, 0)
        if swing.max() > 1e-12:
            order = np.argsort(-swing, kind="stable")
            return [int(index) for index in order if swing[index] > swing.max() / 10 ** (DEAD_DB / 10)]
    return [int(np.square(channels).sum(axis=0).argmax())]
