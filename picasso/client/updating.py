"""Incremental enrolment: a client's model and one more take, to a new model of the same size."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from picasso.client.adaptation import Map
from picasso.client.model import Adapted, ClientModel, spoken_statistics
from picasso.client.template import Template
from picasso.client.vectors import with_take
from picasso.errors import SettingError
from picasso.hmm import Mixtures, Moments
from picasso.world import Take


@dataclass(frozen=True)
class Updating:
    """How a model learns from later takes.

    The occupancies are capped at those of `memory` takes, so that old takes fade and the model follows
    a voice that drifts. It adapts what the extractor's enrolment adapts, with the same relevances.
    """

    memory: float = 12.0

    def __post_init__(self) -> None:
        if not self.memory >= 2:
            raise SettingError(f"the memory is {self.memory}; give 2 takes or more", settings=["memory"])

    def kept(self, takes: float) -> float:
        """The share of their weight that so many `takes` keep when one more comes."""
        return min(1.0, (self.memory - 1) / takes)

    def __call__(self, model: ClientModel, take: Take) -> ClientModel:
        """Raises `NoPathError`."""
        phrase, extractor, settings = model.phrase, take.extractor, take.extractor.settings.enrolling
        prior, path, enrolling = phrase.hmm(extractor), phrase.decode(take), Map.of(settings.relevances)
        kept = self.kept(model.takes)

        def adapted(old: Adapted, rule: Map, cepstra: NDArray) -> Adapted:
            # As at enrolment, the world shares each frame out among the Gaussians, so the counts add up.
            stats, seen = spoken_statistics(prior, [cepstra], [path]), old.occupancy.scaled(kept)
            before = old.hmm(prior)
            hmm = rule(before, stats, seen)
            if enrolling.means and enrolling.shift:
                relevances = enrolling.means, enrolling.shift
                shift = _further_shift(
                    prior.mixtures, before.mixtures, stats.moments, seen.gaussians, *relevances
                )
                hmm = replace(hmm, mixtures=replace(hmm.mixtures, means=hmm.mixtures.means + shift))
            return Adapted.of(hmm, prior, seen.plus(stats), rule)

        # A state's means have had their common shift, and a whole new one would count the take twice.
        everything = replace(enrolling, shift=None if enrolling.means else enrolling.shift)
        means_only = Map(everything.means, everything.shift)
        count = np.array(kept * model.takes + 1, np.float32)
        heard = Template.of([take], phrase.mixtures_on(path), len(phrase.origins))
        return replace(
            model,
            client=adapted(model.client, everything, take.frames.cepstra),
            cohort=tuple(
                adapted(old, means_only, extractor.front_end.warp(take.frames, warp))
                for old, warp in zip(model.cohort, settings.cohort_warps, strict=True)
            ),
            template=model.template.scaled(kept) + heard,
            count=count,
            voices=with_take(model.voices, take, kept),
            line=model.line + (take.line - model.line) / count if len(model.line) else model.line,
        )


def _further_shift(
    world: Mixtures, client: Mixtures, moments: Moments, seen: NDArray, relevance: float, shift: float
) -> NDArray:
    """(M, K, D): what each mean gains as new frames move its state's common shift s.

    `Map` gives μ·(N + r) = Σ g·x + r·(μ_world + s). So s follows from the means and the occupancies N,
    and the updated means are those that enrolling on all the takes would give.
    """
    old, new, precisions = seen[..., None], moments.occupancy[..., None], 1 / world.variances
    prior = shift / world.gaussians

    def pooled(pulls: NDArray, weights: NDArray) -> NDArray:
        return (pulls * precisions).sum(axis=1, keepdims=True) / (weights * precisions).sum(
            axis=1, keepdims=True
        )

    so_far = pooled((client.means - world.means) * (old + relevance), old + relevance + prior)
    step = pooled(moments.first - new * (world.means + so_far), old + new + prior)
    return step * relevance / (old + new + relevance)
