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
# A sound may reach the other channel this many frames later or sooner, and dies away by this much in each.
DELAY, DECAY_DB = 5, 2
# A channel has speech of its own if it is this much louder than the other explains, for this many frames.
OWN_DB, OWN_FRAMES = 15, 5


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
        if _take_turns(lead, other) or not (in_phase or similarity(lead, other) >= SAME_SOUND):
            one, two = sorted((live[0] + 1, index + 1))
            raise AudioError(
                f"channels {one} and {two} hold different speech; choose one",
                code="different-channels",
                settings=["channel"],
            )
        if in_phase:
            parts.append(other if correlation > 0 else -other)
    return np.mean(parts, axis=0), live[0]


def _take_turns(one: Samples, two: Samples) -> bool:
    """Whether either has speech that the other lacks. An echo makes the two sides of a call look alike."""
    levels = [10 * np.log10(_power(each[:, None])[:, 0] + 1e-12) for each in (one, two)]
    return _has_own_speech(*levels) or _has_own_speech(*levels[::-1])


def _has_own_speech(levels: np.ndarray, others: np.ndarray) -> bool:
    """Both are in dB for each frame. Where the other channel is loud shows how much of it arrives here."""
    near = sliding_window_view(np.pad(others, DELAY, "edge"), 2 * DELAY + 1).max(axis=1)
    slope = DECAY_DB * np.arange(len(near))
    reach = np.maximum.accumulate(near + slope) - slope
    here = sliding_window_view(np.pad(levels, DELAY, "edge"), 2 * DELAY + 1).max(axis=1)
    gain = np.median((here - near)[others >= others.max() - 10])
    speaking = levels > max(levels.max() - DEAD_DB, np.quantile(levels, 0.1) + OWN_DB)
    return int(np.sum(speaking & (levels > reach + gain + OWN_DB))) >= OWN_FRAMES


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
