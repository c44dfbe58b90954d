"""The frames of training speech: as recorded, and over a simulated call."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from picasso.audio import RATE, simulate
from picasso.audio.recording import Samples
from picasso.batch.cache import Cache, digest, identity
from picasso.corpus import Utterance
from picasso.features import Frames, FrontEnd
from picasso.parallel import Workers

# Units and spaces are fitted on at most this much speech. Their few parameters gain nothing from more.
MAX_HOURS = 5.0


@dataclass(frozen=True, eq=False)
class Spoken:
    """An utterance of the training speech. `text` and `speaker` are empty if they are unknown."""

    text: str
    speaker: str
    frames: Frames
    copies: tuple[Frames, ...] = ()  # the same speech over other lines


def crowd_of(utterances: Sequence[Utterance], *, seconds: float = 60) -> Samples:
    """Babble of the speakers of `utterances`."""
    rng = np.random.default_rng(0)
    chosen = rng.choice(len(utterances), min(len(utterances), 240), replace=False)
    spoken = [samples for index in chosen if (samples := utterances[index].load().samples).any()]
    levelled = [samples / np.float32(np.sqrt(simulate.active_power(samples))) for samples in spoken]
    voices = [np.concatenate(levelled[first::8]) for first in range(min(8, len(levelled)))]
    return simulate.babble(voices, int(seconds * RATE), rng, talkers=8)


def seeded(*names: object) -> np.random.Generator:
    """A generator that depends on `names` alone, and not on the order in which work is done."""
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def sample_of(corpora: Sequence[Sequence[Utterance]]) -> list[Utterance]:
    """`MAX_HOURS` at most, shared evenly among the corpora. A speaker's takes of one text stay together."""
    left, chosen = 3600 * MAX_HOURS, []
    for done, corpus in enumerate(sorted(corpora, key=len)):
        order = sorted(corpus, key=lambda u: zlib.crc32(repr((u.speaker, u.text or u.id)).encode()))
        floor = left - left / (len(corpora) - done)
        for utterance in order:
            if left <= floor:
                break
            left -= utterance.load().seconds
            chosen.append(utterance)
    return chosen


def analyse_speech(
    utterances: Sequence[Utterance], front_end: FrontEnd, *, crowd: Samples, workers: Workers, cache: Cache
) -> list[Spoken]:
    """Each utterance with one copy over a call. Those with no speech are left out."""
    found = workers.batched(_analyse, (front_end, crowd, cache), utterances, "features", size=100)
    pairs = zip(utterances, found, strict=True)
    return [Spoken(u.text, u.speaker, one, (copy,)) for u, (one, copy) in pairs if len(one) and len(copy)]


def _analyse(
    shared: tuple[FrontEnd, Samples, Cache], utterances: Sequence[Utterance]
) -> tuple[tuple[Frames, Frames], ...]:
    front_end, crowd, cache = shared

    def hear(utterance: Utterance) -> tuple[Frames, Frames]:
        samples = utterance.load().samples
        called = simulate.another_call(samples, crowd, seeded(utterance.id, "call"))
        return front_end.analyse(samples), front_end.analyse(called)

    key = digest(front_end, crowd[:RATE], [identity(utterance) for utterance in utterances])
    shape = tuple[tuple[Frames, Frames], ...]
    return cache.fetch("features", key, shape, lambda: tuple(map(hear, utterances)))
