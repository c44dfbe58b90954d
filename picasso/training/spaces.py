"""The linear maps in which a world compares sounds, voices and timbres."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.client.template import state_means
from picasso.networks.projection import Projection, discriminant
from picasso.progress import track
from picasso.training.speech import CALLED, RECORDED, Speech
from picasso.world import GARBAGE, Extractor, Take

SOUND_DIMENSIONS, TIMBRE_DIMENSIONS = 48, 96


@dataclass(frozen=True)
class Spaces:
    sound: Projection
    voice: Projection | None = None
    timbre: Projection | None = None


def fit_spaces(extractor: Extractor, speech: Sequence[Speech]) -> Spaces:
    """From utterances about as short as passwords. `world` has no spaces yet."""
    longest = max(200, np.median([len(each.versions[RECORDED]) for each in speech]))
    short = [each for each in speech if len(each.versions[RECORDED]) <= longest]
    takes = (Take(extractor, each.versions[RECORDED]) for each in short[:: 1 + len(short) // 1000])
    softened = np.concatenate([take.softened[take.frames.speech] for take in takes])
    sound = Projection.principal(softened, SOUND_DIMENSIONS)
    if not extractor.voice_networks:
        return Spaces(sound)

    groups = defaultdict(list)
    for each in short:
        if each.utterance.speaker:
            groups[each.utterance.speaker, each.utterance.text].append(each)
    voices, pairs = [], []
    for group in track(groups.values(), "voice spaces"):
        heard = [Take(extractor, each.versions[version]) for each in group for version in (RECORDED, CALLED)]
        voices.append(np.array([take.voice for take in heard]))
        # One take against a later one, which is also from a later session if there is one.
        pairs += [_timbres(heard[0], other) for other in heard[2:][-2:]] or [_timbres(*heard)]
    states, first, second = map(np.concatenate, zip(*pairs, strict=True))
    usual = state_means(first, states, states.max() + 1)[1]
    matrix = discriminant(first - usual[states], (first - second) / np.sqrt(2), TIMBRE_DIMENSIONS)
    timbre = Projection(np.zeros(len(matrix), np.float32), np.ascontiguousarray(matrix))
    return Spaces(sound, Projection.within_groups(voices), timbre)


def _timbres(one: Take, other: Take) -> tuple[NDArray, NDArray, NDArray]:
    """The states that both takes dwell in, and each one's mean timbre there."""
    best = one.extractor.best
    count = len(one.extractor.transcriber(best).units.mixtures)
    (frames, means), (other_frames, other_means) = (
        state_means(take.timbre, take.free_path(best).states, count) for take in (one, other)
    )
    states = np.flatnonzero((frames > 1) & (other_frames > 1) & (np.arange(count) > GARBAGE))
    return states, means[states], other_means[states]
