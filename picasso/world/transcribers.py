"""Transcribers: each has a set of units, and a way to score frames against their states."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from picasso.features import Frames
from picasso.hmm import Topology, emissions
from picasso.lazy import cached_property
from picasso.networks.speech import PhoneNetwork, log_softmax, network_input
from picasso.world.settings import DECODING, Decoding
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

    units: Units
    settings: Decoding = DECODING

    @cached_property
    def loop(self) -> Topology:
        return self.units.loop(self.settings.gaussian_unit_weight, self.settings.garbage_weight)

    def scores(self, frames: Frames) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        densities = emissions(self.units.mixtures, frames.cepstra)
        return densities, log_softmax(self.settings.posterior_scale * densities)


@dataclass(frozen=True, eq=False)
class NeuralTranscriber:
    """A hybrid decoder: the phone HMMs' states, scored by a network's posteriors over their priors."""

    units: Units
    network: PhoneNetwork
    settings: Decoding

    @cached_property
    def loop(self) -> Topology:
        return self.units.loop(self.settings.neural_unit_weight, self.settings.garbage_weight)

    def scores(self, frames: Frames) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        log_posteriors = self.network.log_posteriors(network_input(frames))
        scores = log_posteriors - self.settings.prior_scale * self.network.log_priors
        runners_up = np.sort(scores[:, GARBAGE + 1 :], axis=1)[:, -self.settings.runners_up :].mean(axis=1)
        scores[:, GARBAGE] = np.maximum(scores[:, GARBAGE], runners_up)
        return scores, log_posteriors
