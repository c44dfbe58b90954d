"""Transcribers: each has a set of units, and a way to score frames against their states."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from picasso.features import Frames
from picasso.hmm import Topology, emissions
from picasso.lazy import cached_property
from picasso.world.network import PhoneNetwork, log_softmax
from picasso.world.units import GARBAGE, Units


class Transcriber(Protocol):
    @property
    def units(self) -> Units: ...

    @property
    def loop(self) -> Topology:
        """Any unit after any other."""

    def scores(self, frames: Frames) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each frame's log score for decoding and its log posterior, both (T, M), under each state."""


@dataclass(frozen=True, eq=False)
class GaussianTranscriber:
    """Decodes with the units' own Gaussians: phones, ALISP units or whole words."""

    # Neighbouring frames are far from independent, so their densities are far too sure.
    POSTERIOR_SCALE = 0.35
    UNIT_WEIGHT = 1e-4

    units: Units

    @cached_property
    def loop(self) -> Topology:
        return self.units.loop(self.UNIT_WEIGHT)

    def scores(self, frames: Frames) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        densities = emissions(self.units.mixtures, frames.cepstra)
        return densities, log_softmax(self.POSTERIOR_SCALE * densities)


@dataclass(frozen=True, eq=False)
class NeuralTranscriber:
    """A hybrid decoder: the phone HMMs' states, scored by a network's posteriors over their priors."""

    PRIOR_SCALE = 0.7
    UNIT_WEIGHT = 0.02
    # Speech that is not the phrase scores as garbage: the mean of this many of the best states.
    RUNNERS_UP = 12

    units: Units
    network: PhoneNetwork

    @cached_property
    def loop(self) -> Topology:
        return self.units.loop(self.UNIT_WEIGHT)

    def scores(self, frames: Frames) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        log_posteriors = self.network.log_posteriors(frames)
        scores = log_posteriors - self.PRIOR_SCALE * self.network.log_priors
        runners_up = np.sort(scores[:, GARBAGE + 1 :], axis=1)[:, -self.RUNNERS_UP :].mean(axis=1)
        scores[:, GARBAGE] = np.maximum(scores[:, GARBAGE], runners_up)
        return scores, log_posteriors
