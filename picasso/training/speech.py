"""The frames of training speech: as recorded, over simulated calls, and at other speeds."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from picasso.audio import RATE, simulate
from picasso.audio.recording import Samples
from picasso.batch.cache import Cache, digest, identity
from picasso.corpus import Utterance
from picasso.features import Frames, FrontEnd
from picasso.parallel import Workers, batches
from picasso.progress import track


class Version(NamedTuple):
    """A way to hear an utterance. Call 0 is the recording itself, and others are random simulated calls."""

    speed: float = 1.0
    call: int = 0


RECORDED, CALLED = Version(), Version(call=1)
# Another speed is another voice, so these make three speakers of each.
FOR_NETWORKS = (RECORDED, CALLED, Version(call=2), *(Version(s, c) for s in (0.89, 1.12) for c in (0, 1)))


@dataclass(frozen=True, eq=False)
class Speech:
    """An utterance and the frames of each of its versions."""

    utterance: Utterance
    versions: dict[Version, Frames]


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


def analyse_speech(
    utterances: Sequence[Utterance],
    front_end: FrontEnd,
    versions: Sequence[Version],
    *,
    crowd: Samples,
    workers: Workers,
    cache: Cache,
) -> list[Speech]:
    """Every version of each utterance. Those with no speech are left out."""
    parts = [utterances[part] for part in batches(len(utterances), 100)]
    results = workers.map(_analyse, (front_end, tuple(versions), crowd, cache), parts)
    speech = []
    for part, frames in zip(parts, track(results, "features", total=len(parts)), strict=True):
        for utterance, each in zip(part, frames, strict=True):
            if all(map(len, each)):
                speech.append(Speech(utterance, dict(zip(versions, each, strict=True))))
    return speech


def _analyse(
    shared: tuple[FrontEnd, tuple[Version, ...], Samples, Cache], utterances: Sequence[Utterance]
) -> tuple[tuple[Frames, ...], ...]:
    front_end, versions, crowd, cache = shared

    def hear(utterance: Utterance) -> tuple[Frames, ...]:
        recorded, heard = utterance.load().samples, []
        for version in versions:
            samples = simulate.change_speed(recorded, version.speed)
            if version.call:
                samples = simulate.another_call(samples, crowd, seeded(utterance.id, *version))
            heard.append(front_end.analyse(samples))
        return tuple(heard)

    key = digest(front_end, versions, crowd[:RATE], [identity(utterance) for utterance in utterances])
    return cache.fetch("features", key, tuple[tuple[Frames, ...], ...], lambda: tuple(map(hear, utterances)))
