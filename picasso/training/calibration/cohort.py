"""Moves the voices' back ends to a population's own recordings, which need no labels.

The recordings serve as a cohort. What they share, or what merely sorts them into groups, such as a
handset, a word or a sex, says little of one person. Only their mean and their spread are kept.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from picasso.client.vectors import heard_by
from picasso.corpus import Utterance
from picasso.errors import SettingError
from picasso.networks.projection import Projection, unit_length
from picasso.parallel import Workers
from picasso.scoring import BackEnd
from picasso.training.speech import seeded
from picasso.world import Extractor, Take
from picasso.world.voices import Vector

# A cohort has so many takes at most. Of those that name no speaker, this many stand for one.
TAKES, TAKES_A_SPEAKER = 600, 10
# The old mean counts as this many speakers.
OLD_MEAN = 20
# A direction in which the cohort varies this many times as much as in an average one loses half its say.
SHRINKAGE = 3.0
# Fewer takes say too little of a spread.
MIN_TAKES = 30

Cohort = dict[Utterance, dict[str, Vector]]  # each take's vectors, by voice


def cohort_of(extractor: Extractor, speech: Sequence[Utterance], workers: Workers) -> Cohort:
    chosen = sorted(speech, key=lambda utterance: seeded(utterance.id).random())[:TAKES]
    heard = zip(chosen, workers.batched(_vectors, extractor, chosen, "cohort", size=50), strict=True)
    if not (cohort := {utterance: vectors for utterance, vectors in heard if vectors is not None}):
        raise SettingError("no take holds speech; check the recordings", code="few-speakers")
    return cohort


def moved_to(cohort: Cohort, back_ends: Mapping[str, BackEnd]) -> dict[str, BackEnd]:
    moved = dict(back_ends)
    for name, back_end in back_ends.items():
        heard = {utterance: vectors[name] for utterance, vectors in cohort.items() if name in vectors}
        if back_end.space and len(heard) >= MIN_TAKES:
            names = [utterance.speaker for utterance in heard]
            speakers = len({*names} - {""}) + names.count("") / TAKES_A_SPEAKER
            moved[name] = _moved(back_end, back_end.space, np.array([*heard.values()]), speakers)
    return moved


def _moved(back_end: BackEnd, space: Projection, raw: NDArray[np.float32], speakers: float) -> BackEnd:
    share = speakers / (speakers + OLD_MEAN)
    space = replace(space, mean=space.mean + share * (raw.mean(axis=0) - space.mean))
    variances, directions = np.linalg.eigh(np.cov(unit_length(space(raw)).T))
    # The map is symmetric, so each axis keeps its meaning, and a PLDA still holds.
    says = 1 / (1 + np.maximum(variances, 0) / (SHRINKAGE * variances.mean() + 1e-12))
    evened = (directions * np.sqrt(says) @ directions.T).astype(np.float32)
    kinds = None if back_end.cohort is None else unit_length(back_end.cohort @ evened)
    return replace(back_end, space=replace(space, matrix=space.matrix @ evened), cohort=kinds)


def _vectors(extractor: Extractor, speech: Sequence[Utterance]) -> list[dict[str, Vector] | None]:
    takes = (Take.of(extractor, utterance.load()) for utterance in speech)
    return [heard_by(take) if take.has_speech else None for take in takes]
