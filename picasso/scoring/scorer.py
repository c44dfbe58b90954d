"""A take against a client's model: every measurement that the calibration weighs."""

from typing import NamedTuple

import numpy as np

from picasso.client import ClientModel
from picasso.client.template import state_means
from picasso.features import FRAMES_PER_SECOND
from picasso.hmm import Alignment, Path, follow_many
from picasso.scoring.phrase_check import PhraseCheck
from picasso.world import GARBAGE, Take, World
from picasso.world.projection import unit_length


class Evidence(NamedTuple):
    # Who speaks.
    ratio: float  # the synchronous client/world log ratio, for each frame of the phrase
    cohort: float  # the same for the cohort, whose share of the ratio says nothing of the voice
    voice: float  # the cosine of the voice vectors
    distance: float  # from the client's mean cepstra, state by state; it needs no world to fit the words
    # What is said: see `PhraseScores`.
    misfit: float
    similarity: float
    weakest: float
    unexplained: float
    pace: float
    # How far all that can be trusted.
    seconds: float
    snr_db: float
    takes: float


class Scorer:
    """A client's model laid out for scoring. Keep it to score many takes. Threads may share it."""

    def __init__(self, world: World, model: ClientModel) -> None:
        self.model, self.phrase = model, model.phrase
        prior = model.phrase.hmm(world)
        self._hmms = [prior, *(each.hmm(prior) for each in (model.client, *model.cohort))]
        self._check_phrase, self._voice = PhraseCheck(model), unit_length(model.voice)
        # The first few cepstra follow the line and the effort of speaking, and the derivatives the pace.
        self._steady = slice(min(3, world.front_end.cepstra - 1), world.front_end.cepstra)
        variances = np.einsum("mk,mkd->md", prior.mixtures.weights, prior.mixtures.variances)
        self._precisions = 1 / variances[:, self._steady]

    def align(self, take: Take) -> Alignment:
        """The client and the world along the world's path (a = 0). Raises `NoPathError`."""
        path = self.phrase.decode(take)
        world, client = follow_many(self._hmms[:2], take.frames.cepstra, path)
        return Alignment(path, client, world)

    def measure(self, take: Take) -> Evidence:
        """Raises `NoPathError` if the take is too short to be the phrase."""
        path = self.phrase.decode(take)
        spoken = self.phrase.mixtures_on(path) > GARBAGE
        world, client, *cohort = follow_many(self._hmms, take.frames.cepstra, path)[:, spoken].mean(axis=1)
        return Evidence(
            client - world,
            sum(cohort) / len(cohort) - world,
            float(take.voice @ self._voice),
            self._distance(take, path),
            *self._check_phrase(take, path),
            np.count_nonzero(spoken) / FRAMES_PER_SECOND,
            take.frames.snr_db,
            self.model.takes,
        )

    def _distance(self, take: Take, path: Path) -> float:
        template = self.model.template
        frames, means = state_means(
            take.frames.cepstra[:, self._steady], self.phrase.mixtures_on(path), len(template.occupancy)
        )
        weights = np.sqrt(np.minimum(frames, template.occupancy))
        weights[: GARBAGE + 1] = 0
        weights /= weights.sum() + 1e-9
        gaps = means - template.cepstra[:, self._steady]
        gaps -= weights @ gaps  # what all states share is mostly the line
        return float(weights @ np.log(np.mean(gaps * gaps * self._precisions, axis=1) + 1e-3))
