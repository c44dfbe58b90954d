"""Iterated client training, for experiments: any update rule, any variances, on any path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from numpy.typing import NDArray

from picasso.client.adaptation import Map
from picasso.client.model import spoken_statistics
from picasso.experiment.variances import Prior, Scaling, Variances
from picasso.hmm import Hmm, Statistics, align
from picasso.world import GARBAGE


@dataclass(frozen=True)
class Estimation:
    """The defaults give the client that `client.enrol` gives.

    `update` is a `Map` or `hmm.maximise`. It always starts from the world, so that no frame counts twice.
    `weight` is the client's share a of the training path: 0 is the world's path, and 1 the client's own.
    """

    update: Callable[[Hmm, Statistics], Hmm] = field(default_factory=Map)
    variances: Variances = field(default_factory=Scaling)
    weight: float = 0.0
    iterations: int = 1

    def __call__(self, prior: Prior, takes: Sequence[NDArray]) -> Hmm:
        """The client of `takes`, each (T, D). Raises `NoPathError`."""
        world = client = prior.hmm
        for _ in range(self.iterations):
            paths = [align(client, world, take, weight=self.weight).path for take in takes]
            stats = spoken_statistics(client, takes, paths)
            client = self.update(world, stats)
            variances = self.variances(prior, stats.moments, client.mixtures.means).copy()
            # Pause and garbage stay the world's, so that they add nothing to the ratio.
            variances[: GARBAGE + 1] = world.mixtures.variances[: GARBAGE + 1]
            client = replace(client, mixtures=replace(client.mixtures, variances=variances))
        return client
