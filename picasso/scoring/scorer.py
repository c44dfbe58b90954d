"""A client's model, laid out for the kernels that measure takes against it."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.errors import SettingError
from picasso.hmm import Alignment, Stack
from picasso.numerics.kernel import kernel
from picasso.scoring.back_end import BackEnd, Voices
from picasso.scoring.phrase_check import PhraseCheck
from picasso.world import GARBAGE, Extractor, Take


class Scorer:
    """Keep it to score many takes. Threads may share it."""

    def __init__(self, extractor: Extractor, model: ClientModel, back_ends: Mapping[str, BackEnd]) -> None:
        self.model, self.phrase = model, model.phrase
        prior, template = model.phrase.hmm(extractor), model.template
        count, _, width = prior.mixtures.means.shape
        sounds = extractor.sound_space.matrix.shape[1] if extractor.sound_space else extractor.states
        shapes = [np.shape(template.means.get(name, ())) for name in ("cepstra", "sounds")]
        if (
            [template.occupancy.shape, *shapes] != [(count,), (count, width), (count, sounds)]
            or len(model.cohort) != len(extractor.settings.enrolling.cohort_warps)
            or model.line.shape not in ((0,), (extractor.front_end.filters,))
            or not model.voices.keys() <= extractor.voices.keys()
        ):
            raise SettingError("a client's template, vectors and cohort must fit its phrase and extractor")
        self.voices = Voices(back_ends, [model.voices])
        self.stack = Stack([prior, *(each.hmm(prior) for each in (model.client, *model.cohort))])
        self.check_phrase, self.usual_frames = PhraseCheck(model), model.usual_frames
        # The derivatives follow the pace.
        cepstra = extractor.front_end.cepstra
        self._steady = slice(min(extractor.settings.measuring.unsteady_cepstra, cepstra - 1), cepstra)
        variances = np.einsum("mk,mkd->md", prior.mixtures.weights, prior.mixtures.variances)
        usual = template.occupancy, template.means["cepstra"][:, self._steady], 1 / variances[:, self._steady]
        self._usual = [np.array(each, np.float32, order="C") for each in usual]

    def align(self, take: Take) -> Alignment:
        """The client and the world along the world's path (a = 0). Raises `NoPathError`."""
        path = self.phrase.decode(take)
        world, client, *_ = self.stack.follow(take.frames.cepstra, path)
        return Alignment(path, client, world)

    def distance(self, take: Take, mixtures: NDArray) -> float:
        """From the client's mean cepstra, however ill the world fits. `mixtures` (T,) are the path's."""
        return state_distance(take.frames.cepstra[:, self._steady].copy(), mixtures, *self._usual, 1.0)


@kernel(reorder=True)
def state_distance(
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
