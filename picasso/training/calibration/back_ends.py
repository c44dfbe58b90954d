"""Fits the back end of each of our own voice networks: its PLDA, and for the first a cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from picasso.networks.projection import unit_length
from picasso.progress import track
from picasso.scoring.back_end import BackEnd, fit_plda
from picasso.training.speech import Spoken
from picasso.world import Extractor, Take
from picasso.world.voices import FrameVoice

# Passwords last about so many frames. A longer utterance stands for `CROPS` of them.
PASSWORD_FRAMES, CROPS = (60, 200), 2
# The cohort is so many kinds of voice at most, each the mean of several people's.
COHORT = 200


def fit_back_ends(extractor: Extractor, speech: Sequence[Spoken]) -> dict[str, BackEnd]:
    names = [name for name, voice in extractor.voices.items() if isinstance(voice, FrameVoice)]
    numbers: dict[tuple, int] = {}
    rows = [
        (numbers.setdefault(group, len(numbers)), *map(take.vector, names))
        for group, take in (_passwords(extractor, speech) if names else ())
    ]
    columns = list(map(np.array, zip(*rows, strict=True)))
    back_ends: dict[str, BackEnd] = {}
    for name, vectors in zip(names, columns[1:], strict=True):
        back_end = fit_plda(vectors, vectors.shape[1] - extractor.states, columns[0])
        cohort = None if back_ends else _cohort(back_end.place(vectors), len({s.speaker for s in speech}))
        back_ends[name] = replace(back_end, cohort=cohort)
    return back_ends


def _passwords(extractor: Extractor, speech: Sequence[Spoken]) -> Iterator[tuple[tuple, Take]]:
    """Takes, as recorded and over calls, with their groups: one voice saying one thing."""
    rng = np.random.default_rng(0)
    for number, each in enumerate(track(speech, "back ends")):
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
