"""How far a take's sound is from that of plain speech.

Whatever distorts both an enrolment and a test makes any two voices alike, and no fit has seen every
distortion. So where both are strange, the voice's ratio is drawn back towards 0.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from picasso.networks.projection import unit_length
from picasso.networks.speech import network_input
from picasso.world import Take
from picasso.world.voices import FrameVoice

# Each sign counts from its median among plain takes of `train` speakers, with their 98th percentile as 1.
_MEDIANS = np.array([-2.92, -4.4, -0.14, 7.2, 0.053, -49.9])
_RARE = np.array([-1.79, -3.19, 0.69, 17.4, 0.156, -36.5])
_USUAL_LIKENESS, _RARE_LIKENESS = 0.607, 0.758
_MOST = 8.0  # that one sign counts for
# Caution begins at the first. Beyond the second, which one such take in 300 reaches, its sound is distorted.
CAUTIOUS, DISTORTED = 2.85, 4.1
_NATS = 12.0  # that each further unit takes from the voice's ratio
_WARPED_TAKES = 3  # the most that pseudo-impostors are made from


def of_sound(takes: Sequence[Take]) -> float:
    """For the typical one of some takes."""
    return median([_of_take(take) for take in takes if take.has_speech] or [0.0])


def of_enrolment(takes: Sequence[Take]) -> float:
    """Its sound, and its likeness to pseudo-impostors. That counts twice, so that no test need be warped."""
    spoken = [take for take in takes if take.has_speech][:_WARPED_TAKES]
    sign = (median([*map(_likeness, spoken)] or [0.0]) - _USUAL_LIKENESS) / (_RARE_LIKENESS - _USUAL_LIKENESS)
    # A weak network finds all voices alike, so this sign alone calls for no caution.
    return of_sound(takes) + min(max(2 * sign, 0), CAUTIOUS)


def caution(client: float | None, takes: Sequence[Take]) -> float:
    """The nats to take from the voice's ratio. The `client`'s strangeness is None if it is not known."""
    if client is None:
        client = heard if (heard := of_sound(takes)) > DISTORTED else 0.0
    if client <= CAUTIOUS:
        return 0.0
    return _NATS * max((client + min(of_sound(takes), client)) / 2 - CAUTIOUS, 0)


def _of_take(take: Take) -> float:
    if _of_take not in take.derived:
        *signs, notch, repeating, filled = np.clip((_signs(take) - _MEDIANS) / (_RARE - _MEDIANS), 0, _MOST)
        # A deep notch or a buzz may be a distortion's only sign. A mere hum repeats too, but fills few bands.
        telling = max(notch - 1, 0) + max(min(repeating, filled) - 0.5, 0)
        take.derived[_of_take] = float(sum(signs) + notch + repeating + 2 * telling)
    return take.derived[_of_take]


def _signs(take: Take) -> tuple[float, ...]:
    upper = take.line[len(take.line) * 7 // 20 : -3]  # the lower bands resolve a voice's harmonics
    dips = upper[:-4] + upper[4:] - 2 * upper[2:-2]
    return (
        # How much of it the sound network, and the phone network, take for no speech.
        math.log(1.03 - take.spoken @ take.weights),
        math.log(take.pause @ take.weights + 0.01),
        # How smooth its spectrum is, as when the products of a distortion fill it.
        -math.log(dips.std() + 1e-3) if len(dips) > 1 else -math.inf,
        # The deepest notch that stays. Those of speech itself even out as it goes on.
        dips[len(dips) // 3 :].max(initial=0) * min(int(take.frames.speech.sum()), 120) ** 0.35,
        take.repetition,
        -take.depth_db,
    )


def _likeness(take: Take) -> float:
    """The first voice network's cosine between the take and the same from longer and shorter vocal tracts.

    It is high where the network hears a distortion more than the voice.
    """
    extractor, frames = take.extractor, take.frames
    voice = next(iter(extractor.voices.values()), None)
    if not isinstance(voice, FrameVoice) or (own := take.embedding) is None:
        return 0.0
    if _likeness not in take.derived:
        cosines = []
        for warp in extractor.settings.enrolling.cohort_warps:
            pitch = frames.pitch + np.array([2 * math.log2(warp), 0], np.float32)
            other = replace(frames, spectrum=extractor.front_end.warped(frames.spectrum, warp), pitch=pitch)
            cosines.append(own @ unit_length(voice.network.embed(network_input(other)[take.voiced]).vector))
        take.derived[_likeness] = float(np.mean(cosines))
    return take.derived[_likeness]
