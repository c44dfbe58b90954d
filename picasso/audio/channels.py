"""Several channels to one."""

import numpy as np

from picasso.audio.recording import RATE, Samples
from picasso.audio.similarity import similarity
from picasso.errors import AudioError

FRAME = RATE // 25
DEAD_DB = 30  # a channel this far below the liveliest holds only crosstalk or converter noise
STEADY_DB = 8  # hiss and hum stay within this range from frame to frame, and speech does not
IN_PHASE = 0.9  # channels less alike than this, sample for sample, would comb-filter when added
SAME_SOUND = 0.3  # the least `similarity` of two microphones that hear one voice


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
        if abs(correlation) >= IN_PHASE:
            parts.append(other if correlation > 0 else -other)
        elif similarity(lead, other) < SAME_SOUND:
            one, two = sorted((live[0] + 1, index + 1))
            raise AudioError(
                f"channels {one} and {two} hold different speech; choose one",
                code="different-channels",
                settings=["channel"],
            )
    return np.mean(parts, axis=0), live[0]


def _live(channels: Samples) -> list[int]:
    """The channels whose level varies as speech does, liveliest first; or else the loudest alone."""
    count = len(channels) // FRAME
    if count >= 2:
        power = np.square(channels[: count * FRAME]).reshape(count, FRAME, -1).mean(axis=1)
        floor, peak = np.quantile(power, 0.1, axis=0), power.max(axis=0)
        swing = np.where(peak > floor * 10 ** (STEADY_DB / 10), peak - floor, 0)
        if swing.max() > 1e-12:
            order = np.argsort(-swing, kind="stable")
            return [int(index) for index in order if swing[index] > swing.max() / 10 ** (DEAD_DB / 10)]
    return [int(np.square(channels).sum(axis=0).argmax())]
