"""The back end: the spaces in which sounds and voices are compared, and the cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.networks.plda import Plda
from picasso.networks.projection import Projection, unit_length
from picasso.progress import track
from picasso.training.speech import Spoken
from picasso.world import Extractor, Take

SOUND_DIMENSIONS = 48
# Passwords last about so many frames. A longer utterance stands for `CROPS` of them.
PASSWORD_FRAMES, CROPS = (60, 200), 2
# The cohort is so many kinds of voice at most, each the mean of several people's.
COHORT = 200


@dataclass(frozen=True)
class Spaces:
    """Fields of an `Extractor`."""

    sound_space: Projection | None = None
    voice_plda: Plda | None = None
    taught_plda: Plda | None = None
    cohort: NDArray[np.float32] | None = None
    # Only the world models of format 2 and before have these.
    voice_space: Projection | None = None
    timbre_space: Projection | None = None


def fit_spaces(extractor: Extractor, speech: Sequence[Spoken]) -> Spaces:
    """`extractor` has no spaces yet."""
    longest = max(PASSWORD_FRAMES[1], np.median([len(each.frames) for each in speech]))
    short = [each for each in speech if len(each.frames) <= longest]
    takes = (Take(extractor, each.frames) for each in short[:: 1 + len(short) // 1000])
    softened = np.concatenate([take.softened[take.frames.speech] for take in takes])
    sound_space = Projection.principal(softened, SOUND_DIMENSIONS)
    if not extractor.voice_networks:
        return Spaces(sound_space)

    numbers: dict[tuple, int] = {}
    rows = [
        (numbers.setdefault(group, len(numbers)), take.voice, take.taught, take.content)
        for group, take in _passwords(extractor, speech)
    ]
    groups, voices, taught, contents = map(np.array, zip(*rows, strict=True))
    plda = Plda.fit(voices, contents, groups)
    places = np.array([plda.place(*each) for each in zip(voices, contents, strict=True)])
    cohort = _cohort(places, len({each.speaker for each in speech}))
    return Spaces(sound_space, plda, Plda.fit(taught, contents, groups) if extractor.pupil else None, cohort)


def _passwords(extractor: Extractor, speech: Sequence[Spoken]) -> Iterator[tuple[tuple, Take]]:
    """Takes, as recorded and over calls, with their groups: one voice saying one thing."""
    rng = np.random.default_rng(0)
    for number, each in enumerate(track(speech, "voice spaces")):
        takes, times = [Take(extractor, frames) for frames in (each.frames, *each.copies)], each.frames.times
        if len(times) <= PASSWORD_FRAMES[1]:
            yield from (((each.speaker or number, each.text), take) for take in takes)
            continue
        for length in rng.integers(*PASSWORD_FRAMES, CROPS):
            first = rng.integers(len(times) - length)
            for take in takes:
                outside = (take.frames.times < times[first]) | (take.frames.times > times[first + length])
                if (part := take.without(outside)).frames.speech_seconds >= 0.1:
                    yield (number, first), part


def _cohort(voices: NDArray[np.float32], speakers: int) -> NDArray[np.float32]:
    from sklearn.cluster import KMeans

    clusters = KMeans(max(min(COHORT, speakers // 10), 2), random_state=0, n_init=1)
    return unit_length(clusters.fit(voices[:: 1 + len(voices) // (12 * COHORT)]).cluster_centers_)
