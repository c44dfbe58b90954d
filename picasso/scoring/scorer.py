"""A take against a client's model: every measurement that the calibration weighs."""

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.errors import SettingError
from picasso.features import FRAMES_PER_SECOND
from picasso.hmm import Alignment, NoPathError, Stack
from picasso.numerics.kernel import kernel
from picasso.scoring.evidence import Evidence
from picasso.scoring.phrase_check import PhraseCheck
from picasso.world import GARBAGE, Take, World
from picasso.world.projection import unit_length


class Scorer:
    """A client's model laid out for scoring. Keep it to score many takes. Threads may share it."""

    def __init__(self, world: World, model: ClientModel) -> None:
        self.model, self.phrase = model, model.phrase
        prior = model.phrase.hmm(world)
        template, (count, _, width) = model.template, prior.mixtures.means.shape
        parts = template.occupancy, template.cepstra, template.sounds, template.timbre, model.voice
        rows = [(count, size) for size in (width, world.sound_size, world.timbre_size)]
        if [part.shape for part in parts] != [(count,), *rows, (world.voice_size,)]:
            raise SettingError("a client's template and voice vector must fit its phrase and its world")
        self._stack = Stack([prior, *(each.hmm(prior) for each in (model.client, *model.cohort))])
        self._check_phrase, self._voice = PhraseCheck(model), unit_length(model.voice)
        # The first few cepstra follow the line and the effort of speaking, and the derivatives the pace.
        self._steady = slice(min(3, world.front_end.cepstra - 1), world.front_end.cepstra)
        variances = np.einsum("mk,mkd->md", prior.mixtures.weights, prior.mixtures.variances)
        usual = template.occupancy, template.cepstra[:, self._steady], 1 / variances[:, self._steady]
        self._usual = [np.array(each, np.float32, order="C") for each in usual]
        timbre = template.occupancy, template.timbre, np.ones(template.timbre.shape)
        self._timbre = [np.array(each, np.float32, order="C") for each in timbre]

    def align(self, take: Take) -> Alignment:
        """The client and the world along the world's path (a = 0). Raises `NoPathError`."""
        path = self.phrase.decode(take)
        world, client, *_ = self._stack.follow(take.frames.cepstra, path)
        return Alignment(path, client, world)

    def measure(self, take: Take) -> Evidence:
        """Raises `NoPathError` if the take is too short to be the phrase."""
        said, path = self.measure_phrase(take), self.phrase.decode(take)
        cepstra, mixtures = take.frames.cepstra, self.phrase.mixtures_on(path)
        likelihoods = self._stack.follow(cepstra, path, only=mixtures > GARBAGE)
        world, client, *cohort = (likelihoods.sum(axis=1) / likelihoods.shape[1]).tolist()
        return said._replace(
            ratio=client - world,
            cohort=sum(cohort) / len(cohort) - world,
            voice=float(take.voice @ self._voice),
            distance=_distance(cepstra[:, self._steady].copy(), mixtures, *self._usual, 1.0),
            timbre=_distance(take.timbre, mixtures, *self._timbre, 0.0),
        )

    def measure_phrase(self, take: Take) -> Evidence:
        """All that the phrase's ratio rests on, in half the time. The voice's measurements are left at 0."""
        path = self.phrase.decode(take)
        if not (frames := int(np.count_nonzero(self.phrase.mixtures_on(path) > GARBAGE))):
            raise NoPathError.of(path.states)
        return Evidence(
            *self._check_phrase(take, path.log_likelihood, frames),
            seconds=frames / FRAMES_PER_SECOND,
            snr_db=take.frames.snr_db,
            depth_db=take.depth_db,
            takes=self.model.takes,
        )


@kernel(reorder=True)
def _distance(
    values: NDArray, mixtures: NDArray, occupancy: NDArray, means: NDArray, precisions: NDArray, common: float
) -> float:
    """The log distance from the take's mean `values` to `means` (M, D), averaged over the states.

    `common` is 1 to leave out the gap that all states share, and 0 to keep it.
    """
    count, width = means.shape
    # The last row of `gaps` is what all states share, which is mostly the line.
    gaps, weights = np.empty((count + 1, width), np.float32), np.empty(count, np.float32)
    gaps[:], weights[:] = 0, 0
    for t in range(len(mixtures)):
        mixture = np.uintp(mixtures[t])
        weights[mixture] += 1
        for i in range(width):
            gaps[mixture, i] += values[t, i]
    mass = np.float32(1e-9)
    for m in range(GARBAGE + 1, count):
        frames = max(weights[m], np.float32(1))
        weights[m] = np.sqrt(min(weights[m], occupancy[m]))
        mass += weights[m]
        for i in range(width):
            gaps[m, i] = gaps[m, i] / frames - means[m, i]
            gaps[count, i] += np.float32(common) * weights[m] * gaps[m, i]
    distance = 0.0
    for m in range(GARBAGE + 1, count):
        squares = np.float32(0)
        for i in range(width):
            gap = gaps[m, i] - gaps[count, i] / mass
            squares += gap * gap * precisions[m, i]
        distance += weights[m] * np.log(squares / width + 1e-3)
    return float(distance / mass)
