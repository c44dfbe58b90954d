"""One client saying one phrase: parameters and occupancies, with no audio and no frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.client.adaptation import Map, Occupancy, scale_variances
from picasso.client.template import Template
from picasso.client.vectors import Vectors, gathered, heard_by
from picasso.errors import SettingError
from picasso.hmm import Hmm, Mixtures, Path, Statistics, moments_along
from picasso.lazy import cached_property
from picasso.world import GARBAGE, Extractor, Phrase, Take


@dataclass(frozen=True, eq=False)
class Adapted:
    """A phrase's HMM as one voice has changed it. What is None is still the world's."""

    means: NDArray[np.float16] | None  # (M, K, D)
    occupancy: Occupancy
    weights: NDArray[np.float32] | None = None
    variances: NDArray[np.float16] | None = None
    transitions: NDArray[np.float64] | None = None
    shifts: NDArray[np.float16] | None = None  # (M, D) from the world's means, where a state's move as one

    @classmethod
    def of(cls, model: Hmm, world: Hmm, occupancy: Occupancy, rule: Map) -> Self:
        """What `rule` has made of the `world`, in the least space."""

        def changed(ours: NDArray, theirs: NDArray, dtype: type) -> NDArray | None:
            return None if np.array_equal(ours, theirs) else ours.astype(dtype)

        ours, theirs = model.mixtures, world.mixtures
        return cls(
            ours.means.astype(np.float16) if rule.means else None,
            occupancy,
            changed(ours.weights, theirs.weights, np.float32),
            changed(ours.variances, theirs.variances, np.float16),
            changed(model.topology.probabilities, world.topology.probabilities, np.float64),
            None if rule.means else (ours.means[:, 0] - theirs.means[:, 0]).astype(np.float16),
        )

    def hmm(self, world: Hmm) -> Hmm:
        means = world.mixtures.means if self.means is None else self.means
        if self.occupancy.gaussians.shape != world.mixtures.weights.shape:
            raise SettingError("a client's model needs an occupancy for each Gaussian")
        if self.shifts is not None:
            if self.shifts.shape != means.shape[::2]:
                raise SettingError("a client's model needs a shift for each state")
            means = means + self.shifts.astype(np.float32)[:, None]
        weights = world.mixtures.weights if self.weights is None else self.weights
        variances = world.mixtures.variances if self.variances is None else self.variances
        topology = world.topology
        if self.transitions is not None:
            topology = replace(topology, probabilities=self.transitions)
        return Hmm(Mixtures(weights, means, variances), topology)


@dataclass(frozen=True, eq=False)
class ClientModel:
    phrase: Phrase
    client: Adapted
    cohort: tuple[Adapted, ...]  # one for each of the extractor's cohort warps
    template: Template
    count: NDArray[np.float32]  # () an array, since that is stored in the same space whatever its value
    voices: dict[str, Vectors]  # by the name of each voice that has heard a take of it
    line: NDArray[np.float32]  # the mean of the takes' `line`, or empty where that is not known

    def __post_init__(self) -> None:
        frames = self.template.occupancy
        if self.count.shape or self.count < 1 or frames.min() < 0 or not frames[GARBAGE + 1 :].any():
            raise SettingError("a client's model must rest on a take or more")
        for each in (self.client, *self.cohort):
            if each.occupancy.arcs.shape != self.phrase.topology.sources.shape:
                raise SettingError("a client's model needs an occupancy for each arc")

    @property
    def takes(self) -> float:
        """How many takes it rests on."""
        return float(self.count)

    @cached_property
    def usual_frames(self) -> float:
        """How long the phrase lasts in an average take."""
        return float(self.template.occupancy[GARBAGE + 1 :].sum()) / self.takes


def enrol(extractor: Extractor, phrase: Phrase, takes: Sequence[Take]) -> ClientModel:
    """Adapt the phrase's world HMM along its own paths through `takes`. Raises `NoPathError`."""
    prior, paths = phrase.hmm(extractor), [phrase.decode(take) for take in takes]
    settings, warp = extractor.settings.enrolling, extractor.front_end.warp

    def adapted(rule: Map, cepstra: Sequence[NDArray], alpha: float = 1.0) -> Adapted:
        stats = spoken_statistics(prior, cepstra, paths)
        model = rule(scale_variances(prior, alpha), stats)
        return Adapted.of(model, prior, Occupancy.zeros_like(prior).plus(stats), rule)

    adaptation = Map.of(settings.relevances)
    means_only = Map(adaptation.means, adaptation.shift)
    return ClientModel(
        phrase,
        adapted(adaptation, [take.frames.cepstra for take in takes], settings.alpha),
        tuple(adapted(means_only, [warp(t.frames, w) for t in takes]) for w in settings.cohort_warps),
        Template.of(takes, np.concatenate([*map(phrase.mixtures_on, paths)]), len(phrase.origins)),
        np.array(len(takes), np.float32),
        gathered([*map(heard_by, takes)]),
        np.mean([take.line for take in takes], axis=0),
    )


def spoken_statistics(model: Hmm, cepstra: Sequence[NDArray], paths: Sequence[Path]) -> Statistics:
    """The statistics of takes along their `paths`, without pause and garbage, which are nobody's own."""
    topology = model.topology
    mixtures = topology.emitters[np.concatenate([path.states for path in paths])]
    spoken = mixtures > GARBAGE
    moments, density = moments_along(model.mixtures, np.concatenate(cepstra)[spoken], mixtures[spoken])
    arcs = np.bincount(np.concatenate([path.arcs for path in paths]), minlength=len(topology.sources))
    return Statistics(moments, np.where(topology.emitters[topology.sources] > GARBAGE, arcs, 0.0), density)
