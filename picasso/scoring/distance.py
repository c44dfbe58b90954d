"""How far a take lies from a client's template, state by state."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.hmm import Mixtures
from picasso.numerics.kernel import kernel
from picasso.scoring.phrase_check import lowest_mean
from picasso.world import GARBAGE

# The cepstra that outline the spectrum. The first is the level, and the later ones follow the voice's pitch.
OUTLINE = slice(1, 13)


class Distance(NamedTuple):
    """Call it with a take's rows (T, D) and the mixtures (T,) of a path through them."""

    columns: slice
    means: NDArray[np.float32]  # (M, columns)
    precisions: NDArray[np.float32]  # (M, columns)
    frames: NDArray[np.float32]  # (M,) that the means rest on
    common: float  # 1 to leave out the gap that all states share, which is mostly the line, and 0 to keep it

    @classmethod
    def of_cepstra(cls, model: ClientModel, world: Mixtures, columns: slice = OUTLINE) -> Self:
        """From the client's mean cepstra, however ill the `world`'s units fit their language."""
        variances = np.einsum("mk,mkd->md", world.weights, world.variances[..., columns])
        usual = model.template.means["cepstra"][:, columns], 1 / variances, model.template.occupancy
        means, precisions, frames = (np.array(each, np.float32, order="C") for each in usual)
        return cls(columns, means, precisions, frames, 1.0)

    def __call__(self, rows: NDArray, mixtures: NDArray, span: float = np.inf) -> tuple[float, float]:
        """The mean log distance of all states, and of the worst run of them that rests on `span` frames."""
        return _distance(rows[:, self.columns].copy(), mixtures, *self[1:], span)


@kernel(reorder=True)
def _distance(
    rows: NDArray,
    mixtures: NDArray,
    means: NDArray,
    precisions: NDArray,
    occupancy: NDArray,
    common: float,
    span: float,
) -> tuple[float, float]:
    count, width = means.shape
    # The last row of `gaps` is what all states share.
    gaps, weights = np.empty((count + 1, width), np.float32), np.empty(count)
    nearness, lengths = np.empty(count), np.empty(count)
    gaps[:], weights[:], nearness[:], lengths[:] = 0, 0, 0, 0
    for t in range(len(mixtures)):
        mixture = np.uintp(mixtures[t])
        weights[mixture] += mixtures[t] > GARBAGE
        for i in range(width):
            gaps[mixture, i] += rows[t, i]
    mass, total = 1e-9, 0.0
    for m in range(GARBAGE + 1, count):
        frames = np.float32(max(weights[m], 1))
        weights[m], lengths[m] = np.sqrt(min(weights[m], occupancy[m])), occupancy[m]
        mass += weights[m]
        for i in range(width):
            gaps[m, i] = gaps[m, i] / frames - means[m, i]
            gaps[count, i] += np.float32(common * weights[m]) * gaps[m, i]
    for m in range(GARBAGE + 1, count):
        squares = np.float32(0)
        for i in range(width):
            gap = gaps[m, i] - gaps[count, i] / np.float32(mass)
            squares += gap * gap * precisions[m, i]
        nearness[m] = -np.log(squares / width + 1e-3)
        total -= weights[m] * nearness[m] / mass
    return total, max(-lowest_mean(nearness, weights, lengths, span), total)
