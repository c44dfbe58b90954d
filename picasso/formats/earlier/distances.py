"""How far a take lies from a client's template, state by state. `mixtures` (T,) are those of its path."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.numerics.kernel import kernel
from picasso.scoring import Scorer
from picasso.world import GARBAGE, Take

# Each client's occupancies, mean cepstra and precisions, as the kernel reads them.
_TABLES: WeakKeyDictionary[Scorer, list[NDArray]] = WeakKeyDictionary()


def of_cepstra(scorer: Scorer, take: Take, mixtures: NDArray) -> float:
    """From the client's mean cepstra, however ill the world fits, without derivatives, which follow pace."""
    extractor, count = take.extractor, take.extractor.front_end.cepstra
    steady = slice(min(extractor.settings.measuring.unsteady_cepstra, count - 1), count)
    if scorer not in _TABLES:
        world, template = scorer.phrase.hmm(extractor).mixtures, scorer.model.template
        variances = np.einsum("mk,mkd->md", world.weights, world.variances)
        usual = template.occupancy, template.means["cepstra"][:, steady], 1 / variances[:, steady]
        _TABLES[scorer] = [np.array(each, np.float32, order="C") for each in usual]
    return _state_distance(take.frames.cepstra[:, steady].copy(), mixtures, *_TABLES[scorer], 1.0)


def of_timbre(scorer: Scorer, take: Take, mixtures: NDArray) -> float:
    template = scorer.model.template
    occupancy = np.array(template.occupancy, np.float32)
    heard = take.tracks.get("timbre", np.zeros((len(mixtures), 1), np.float32))
    usual = np.array(template.means.get("timbre", np.zeros((len(occupancy), 1))), np.float32, order="C")
    if usual.shape != (len(occupancy), heard.shape[1]):
        raise SettingError("a client's template must fit its extractor")
    return _state_distance(heard, mixtures, occupancy, usual, np.ones_like(usual), 0.0)


@kernel(reorder=True)
def _state_distance(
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
