"""Clients enrolled and recordings decoded, down to each frame's likelihoods. This is what the cache keeps."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.batch.cache import Cache, digest
from picasso.errors import EnrolmentError
from picasso.experiment.recipe.features import Features
from picasso.experiment.recipe.settings import Trained
from picasso.experiment.recipe.strategies import ALIGNERS, pick
from picasso.experiment.recipe.worlds import Ubm, UnitWorld
from picasso.experiment.variances import Prior
from picasso.hmm import Hmm, NoPathError
from picasso.parallel import batches
from picasso.scoring.likelihoods import FrameLikelihoods
from picasso.world import GARBAGE

# Pairs in one file of the cache. A killed run loses no more than that.
_BATCH = 20_000
_UNSCORED = (np.zeros(0),) * 4


class Model(NamedTuple):
    """All that enrolment may know. The text is empty for a password."""

    takes: tuple[str, ...]
    text: str


class Pair(NamedTuple):
    model: Model
    test: str
    claim: str  # the text of the trial that it is, or that it helps to normalise


@dataclass(frozen=True, eq=False)
class Bench:
    """What all the systems of one world share."""

    world: Ubm | UnitWorld
    features: Features
    cache: Cache

    @cached_property
    def key(self) -> str:
        return digest(self.world)


def decoding_settings(system: Trained) -> str:
    """Equal for systems of one world that differ only in how they normalise."""
    return system.model_dump_json(include={"mode", "graph", "client", "alignment"})


class Decoder:
    def __init__(self, bench: Bench, system: Trained) -> None:
        self._bench, self._system = bench, system
        self._estimate, self._align = system.client.build(), pick(ALIGNERS, system.alignment)

    def __call__(self, pairs: Sequence[Pair]) -> FrameLikelihoods:
        """The pairs of one model should stand together: each run of them enrols it once."""
        return FrameLikelihoods.join(self._fetch(pairs[part]) for part in batches(len(pairs), _BATCH))

    def _fetch(self, pairs: Sequence[Pair]) -> FrameLikelihoods:
        bench, digests = self._bench, self._bench.features.digests
        runs = [
            (model, [pair.test for pair in run]) for model, run in groupby(pairs, key=lambda pair: pair.model)
        ]
        inputs = [
            (model.text, *(" ".join(digests.get(id, "-") for id in ids) for ids in (model.takes, tests)))
            for model, tests in runs
        ]

        def decode() -> FrameLikelihoods:
            priors: dict[str, Prior] = {}
            clients = ((self._enrol(model, priors), tests) for model, tests in runs)
            return FrameLikelihoods.of(self._decode(client, id) for client, tests in clients for id in tests)

        key = digest(bench.key, decoding_settings(self._system), inputs)
        return bench.cache.fetch("likelihoods", key, FrameLikelihoods, decode)

    def _enrol(self, model: Model, priors: dict[str, Prior]) -> tuple[Hmm, Prior] | None:
        """From whichever takes are usable. `priors` gathers the phrases that clients can share."""
        world, frames = self._bench.world, self._bench.features.frames
        if takes := [frames[id] for id in model.takes if id in frames]:
            with suppress(EnrolmentError, NoPathError):
                prior = priors.get(model.text)
                prior = prior or world.prior(takes, model.text or None, graph=self._system.graph)
                if model.text and world.by_text:
                    priors[model.text] = prior
                return self._estimate(prior, [world.cepstra(take) for take in takes]), prior
        return None

    def _decode(self, enrolled: tuple[Hmm, Prior] | None, id: str) -> tuple[NDArray, ...]:
        frames = self._bench.features.frames.get(id)
        if enrolled is None or frames is None:
            return _UNSCORED
        client, prior = enrolled
        try:
            alignment = self._align(client, prior.hmm, self._bench.world.cepstra(frames))
        except NoPathError:
            return _UNSCORED
        states = prior.hmm.topology.emitters[alignment.path.states]
        # A pause adds nothing to the ratio, unless the client's path takes it for speech.
        kept = (states > GARBAGE) | (np.abs(alignment.ratios) > 1e-3)
        return alignment.client[kept], alignment.world[kept], states[kept], prior.units[states[kept]]
