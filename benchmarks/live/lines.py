"""A recording as a call would carry it."""

import numpy as np

from picasso.audio import RATE
from picasso.audio.simulate import active_power, coloured_noise
from picasso.features import FrontEnd

FRAME = RATE // 50
NOISE_SECONDS = 2


def on_a_line(samples, rng):
    """16-bit samples with line noise before and after, at the recording's own signal-to-noise ratio.

    Also the time at which its speech ends, as the front end finds it in the recording alone, or NaN.
    """
    frames, noise = FrontEnd().analyse(samples), coloured_noise(2 * NOISE_SECONDS * RATE, rng)
    power = active_power(samples) / 10 ** (frames.snr_db / 10)
    before, after = np.split(noise / noise.std() * np.sqrt(power), 2)
    line = np.clip(np.round(np.concatenate([before, samples, after]) * 32768), -32768, 32767).astype("<i2")
    return line, NOISE_SECONDS + float(frames.times[frames.speech][-1]) if frames.speech.any() else np.nan
