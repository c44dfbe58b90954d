"""Speech against music and noise. A network may take a note or a gust for a vowel, but not for long.

Notes hold their spectrum, and noise leaves the network in doubt. Only speech is loud, beyond doubt and
changing, all at once and for much of a syllable.
"""

import numpy as np
from numpy.typing import NDArray

from picasso.features import Frames
from picasso.world.settings import Hearing


def is_articulated(frames: Frames, pause: NDArray, settings: Hearing) -> bool:
    """`pause` (T,) is the probability that each frame holds no speech."""
    needed, reach = settings.changing_frames, settings.change_reach
    if len(frames) < needed + 2 * reach:
        return False
    amplitudes, inner = np.exp(frames.spectrum / 2), slice(reach, -reach)
    energy = np.einsum("tf,tf->t", amplitudes, amplitudes)
    before, after = slice(None, -2 * reach), slice(2 * reach, None)
    cosines = np.einsum("tf,tf->t", amplitudes[before], amplitudes[after])
    changing = cosines < (1 - settings.change**2 / 2) * np.sqrt(energy[before] * energy[after])
    places = np.flatnonzero(
        changing & (frames.speech & (energy > settings.changing_level) & (pause < settings.doubt))[inner]
    )
    return bool((places[needed - 1 :] - places[: 1 - needed] < settings.syllable_frames).any())
