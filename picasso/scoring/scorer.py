"""A client's model, laid out for the kernels that measure takes against it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.errors import SettingError
from picasso.hmm import Alignment, Stack
from picasso.networks.plda import Plda
from picasso.networks.projection import unit_length
from picasso.numerics.kernel import kernel
from picasso.scoring.phrase_check import PhraseCheck
from picasso.world import GARBAGE, Extractor, Take


class Scorer:
    """Keep it to score many takes. Threads may share it."""

    def __init__(self, extractor: Extractor, model: ClientModel) -> None:
        self.model, self.phrase = model, model.phrase
        prior, template, sizes = model.phrase.hmm(extractor), model.template, extractor.sizes
        count, _, width = prior.mixtures.means.shape
        parts = template.occupancy, template.cepstra, template.sounds, template.timbre
        vectors = model.voice, model.embedding, model.taught, model.line
        shapes = [(count,), (count, width), (count, sizes.sounds), (count, sizes.timbre)]
        shapes += [(sizes.voice,), (sizes.embedding,), (sizes.taught,)]
        shapes += [(extractor.front_end.filters if extractor.pupil else 0,)]
        cohort_fits = len(model.cohort) == len(extractor.settings.enrolling.cohort_warps)
        if [part.shape for part in (*parts, *vectors)] != shapes or not cohort_fits:
            raise SettingError(
                "a client's template, vectors and cohort must fit its phrase and its extractor"
            )
        self.stack = Stack([prior, *(each.hmm(prior) for each in (model.client, *model.cohort))])
        self.check_phrase = PhraseCheck(model)
        self.voice, self.embedding = unit_length(model.voice), unit_length(model.embedding)
        self.voice_ratio = _against(extractor.voice_plda, model.voice)
        self.taught_ratio = _against(extractor.taught_plda, model.taught)
        self.crowding = extractor.crowding(self.voice)
        # The derivatives follow the pace.
        cepstra = extractor.front_end.cepstra
        self._steady = slice(min(extractor.settings.measuring.unsteady_cepstra, cepstra - 1), cepstra)
        variances = np.einsum("mk,mkd->md", prior.mixtures.weights, prior.mixtures.variances)
        usual = template.occupancy, template.cepstra[:, self._steady], 1 / variances[:, self._steady]
        self._usual = [np.array(each, np.float32, order="C") for each in usual]
        timbre = template.occupancy, template.timbre, np.ones(template.timbre.shape)
        self._timbre = [np.array(each, np.float32, order="C") for each in timbre]

    def align(self, take: Take) -> Alignment:
        """The client and the world along the world's path (a = 0). Raises `NoPathError`."""
        path = self.phrase.decode(take)
        world, client, *_ = self.stack.follow(take.frames.cepstra, path)
        return Alignment(path, client, world)

    def distance(self, take: Take, mixtures: NDArray) -> float:
        """From the client's mean cepstra, however ill the world fits. `mixtures` (T,) are the path's."""
        return _distance(take.frames.cepstra[:, self._steady].copy(), mixtures, *self._usual, 1.0)

    def timbre_distance(self, take: Take, mixtures: NDArray) -> float:
        timbre = take.timbre.reshape(len(mixtures), self._timbre[1].shape[1])
        return _distance(timbre, mixtures, *self._timbre, 0.0)


def _against(plda: Plda | None, client: NDArray) -> Callable[[NDArray], float]:
    return plda.against(client) if plda else lambda _: 0.0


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
