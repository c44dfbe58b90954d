"""Fits the back end of each of our own voice networks, which is a PLDA."""

from collections.abc import Iterator, Sequence

import numpy as np

from picasso.progress import track
from picasso.scoring.back_end import BackEnd, fit_plda
from picasso.training.speech import Spoken
from picasso.world import Extractor, Take
from picasso.world.voices import FrameVoice

# Passwords last about so many frames. A longer utterance stands for `CROPS` of them.
PASSWORD_FRAMES, CROPS = (60, 200), 2


def fit_back_ends(extractor: Extractor, speech: Sequence[Spoken]) -> dict[str, BackEnd]:
    names = [name for name, voice in extractor.voices.items() if isinstance(voice, FrameVoice)]
    numbers: dict[tuple, int] = {}
    rows = [
        (numbers.setdefault(group, len(numbers)), *map(take.vector, names))
        for group, take in (_passwords(extractor, speech) if names else ())
    ]
    columns = list(map(np.array, zip(*rows, strict=True)))
    return {
        name: fit_plda(vectors, vectors.shape[1] - extractor.states, columns[0])
        for name, vectors in zip(names, columns[1:], strict=True)
    }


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
