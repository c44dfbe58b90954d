"""The back end: the linear maps in which sounds, voices and timbres are compared, and the cohort."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from picasso.client.template import state_means
from picasso.networks.projection import Projection, discriminant, unit_length
from picasso.progress import track
from picasso.training.speech import Spoken
from picasso.world import GARBAGE, Extractor, Take

SOUND_DIMENSIONS, TIMBRE_DIMENSIONS = 48, 96
# The most groups of takes that the voice's spaces are fitted on, and the most takes of each.
GROUPS, TAKES = 900, 3
# The cohort is so many kinds of voice, each the mean of several people's. It is found in so many takes.
COHORT, COHORT_TAKES, _COHORT_FRAMES = 200, 2400, 120


@dataclass(frozen=True)
class Spaces:
    """Fields of an `Extractor`."""

    sound_space: Projection
    voice_space: Projection | None = None
    timbre_space: Projection | None = None
    taught_timbre_space: Projection | None = None
    cohort: NDArray[np.float32] | None = None


def fit_spaces(extractor: Extractor, speech: Sequence[Spoken]) -> Spaces:
    """From utterances about as short as passwords. `extractor` has no spaces yet."""
    longest = max(200, np.median([len(each.frames) for each in speech]))
    short = [each for each in speech if len(each.frames) <= longest]
    takes = (Take(extractor, each.frames) for each in short[:: 1 + len(short) // 1000])
    softened = np.concatenate([take.softened[take.frames.speech] for take in takes])
    spaces = Spaces(Projection.principal(softened, SOUND_DIMENSIONS))
    if not extractor.voice_networks:
        return spaces

    groups = defaultdict(list)
    for each in short:
        if each.speaker:
            groups[each.speaker, each.text].append(each)
    voices, pairs = [], defaultdict(list)
    for group in track(sorted(groups.values(), key=len, reverse=True)[:GROUPS], "voice spaces"):
        # The first takes and the last, which is from a later session if there is one.
        chosen = [*group[:-1][: TAKES - 1], group[-1]]
        heard = [Take(extractor, frames) for each in chosen for frames in (each.frames, *each.copies)]
        voices.append(np.array([take.voice for take in heard]))
        for other in heard[2:][-2:] or heard[1:]:
            for name in ("timbre", "taught_timbre") if extractor.pupil else ("timbre",):
                pairs[name].append(_timbres(name, heard[0], other))
    voice = Projection.within_groups(voices)
    timbres = {f"{name}_space": _timbre_space(found) for name, found in pairs.items()}
    cohort = _cohort(replace(extractor, voice_space=voice), speech)
    return replace(spaces, voice_space=voice, cohort=cohort, **timbres)


def _timbres(name: str, one: Take, other: Take) -> tuple[NDArray, NDArray, NDArray]:
    """The states that both takes dwell in, and each one's mean there of the rows of that `name`."""
    best = one.extractor.best
    count = len(one.extractor.transcriber(best).units.mixtures)
    (frames, means), (other_frames, other_means) = (
        state_means(getattr(take, name), take.free_path(best).states, count) for take in (one, other)
    )
    states = np.flatnonzero((frames > 1) & (other_frames > 1) & (np.arange(count) > GARBAGE))
    return states, means[states], other_means[states]


def _timbre_space(pairs: Sequence[tuple[NDArray, NDArray, NDArray]]) -> Projection:
    states, first, second = map(np.concatenate, zip(*pairs, strict=True))
    usual = state_means(first, states, states.max() + 1)[1]
    matrix = discriminant(first - usual[states], (first - second) / np.sqrt(2), TIMBRE_DIMENSIONS)
    return Projection(np.zeros(len(matrix), np.float32), np.ascontiguousarray(matrix))


def _cohort(extractor: Extractor, speech: Sequence[Spoken]) -> NDArray[np.float32]:
    from sklearn.cluster import KMeans

    voices = []
    for each in speech[:: 1 + len(speech) // COHORT_TAKES]:
        later = np.arange(len(each.frames)) >= each.frames.speech.argmax() + _COHORT_FRAMES
        if len((take := Take(extractor, each.frames).without(later)).frames):
            voices.append(take.voice)
    count = max(min(COHORT, len({each.speaker for each in speech}) // 10), 2)
    return unit_length(KMeans(count, random_state=0, n_init=1).fit(np.array(voices)).cluster_centers_)
