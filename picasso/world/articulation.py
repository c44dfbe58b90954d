"""Speech against music and noise. A network may take a note or a gust for a vowel, but not for long.

Notes hold their spectrum, and noise leaves the network in doubt. Only speech is loud, beyond doubt and
changing, all at once and for much of a syllable. The constants were chosen on development speakers.
"""

import numpy as np
from numpy.typing import NDArray

from picasso.features import Frames

_LOUD = 0.05  # of the level of speech
_DOUBT = 0.1  # the probability that a frame is no speech
# The Hellinger distance, times √2, between the spectra this many frames before and after.
_CHANGE, _REACH = 0.25, 2
# The step between two notes is a change too, but a brief one.
_NEEDED, _SYLLABLE = 6, 12


def is_articulated(frames: Frames, pause: NDArray) -> bool:
    """`pause` (T,) is the probability that each frame holds no speech."""
    if len(frames) < _NEEDED + 2 * _REACH:
        return False
    amplitudes, inner = np.exp(frames.spectrum / 2), slice(_REACH, -_REACH)
    energy = np.einsum("tf,tf->t", amplitudes, amplitudes)
    before, after = slice(None, -2 * _REACH), slice(2 * _REACH, None)
    cosines = np.einsum("tf,tf->t", amplitudes[before], amplitudes[after])
    changing = cosines < (1 - _CHANGE**2 / 2) * np.sqrt(energy[before] * energy[after])
    places = np.flatnonzero(changing & (frames.speech & (energy > _LOUD) & (pause < _DOUBT))[inner])
    return bool((places[_NEEDED - 1 :] - places[: 1 - _NEEDED] < _SYLLABLE).any())
