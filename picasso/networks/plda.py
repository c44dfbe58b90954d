"""Probabilistic LDA (Ioffe, 2006) of a voice network's vectors, less what the words put into them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.networks.projection import Projection, diagonalised, group_means, unit_length

# As shares of a mean variance: the ridge on what the words explain, and on what varies within a voice.
_RIDGE, _SHRINKAGE = 0.04, 0.5
# Every direction is taken to say this much of the voice at least.
_LEAST_SPREAD = 0.02


@dataclass(frozen=True, eq=False)
class Plda:
    """In its space, one voice's takes have a variance of about 1 in each direction."""

    space: Projection  # from a vector and its content, side by side
    spreads: NDArray[np.float32]  # (E,) the variances of all voices' takes there
    takes: float = 2.0  # a client's takes share a call, so however many they are, they count as these

    def __post_init__(self) -> None:
        if self.spreads.shape != self.space.matrix.shape[1:] or self.spreads.min() < 0 or self.takes <= 0:
            raise SettingError("a PLDA needs a variance for each direction of its space")

    def place(self, vector: NDArray, content: NDArray) -> NDArray[np.float32]:
        """A unit vector (E,) for a network's `vector`, whose speech has that `content`."""
        return unit_length(self.space(np.concatenate([vector, content])))

    def against(self, client: NDArray) -> Callable[[NDArray], float]:
        """For the mean of a client's places: the log ratio of a place being theirs, up to a constant."""
        between, radius = np.maximum(self.spreads - 1, _LEAST_SPREAD), self.spreads.sum()
        doubt = between / (self.takes * between + 1)  # the variance of where the client's voice really is
        centre, own = self.takes * doubt * client, radius / (2 * (1 + doubt))
        squares, slopes = radius / (2 * (1 + between)) - own, 2 * own * centre
        offset = float(own @ centre**2)
        return lambda place: float((squares * place + slopes) @ place) - offset

    @classmethod
    def fit(cls, vectors: NDArray, contents: NDArray, groups: NDArray[np.intp]) -> Self:
        """From N takes' `vectors` and `contents`. The takes of each of the `groups` (N,) have one voice.

        In a second of speech a network hears the words as well as the voice, and so an impostor who
        knows the password is too like the client. A regression on the content takes that out.
        """
        both = np.hstack([vectors, contents])
        mean = both.mean(axis=0, dtype=np.float64)
        vectors, contents = np.hsplit(both - mean, [vectors.shape[1]])
        gram = contents.T @ contents
        gram += (_RIDGE * gram.diagonal().mean() + 1e-12) * np.eye(len(gram))
        explained = np.linalg.solve(gram, contents.T @ vectors)
        rest = unit_length(vectors - contents @ explained)

        sizes = np.bincount(groups)[groups, None]
        within = (rest - group_means(rest, groups)[groups]) * np.sqrt(sizes / np.maximum(sizes - 1, 1))
        spreads, directions = diagonalised(rest, within[sizes[:, 0] > 1], shrinkage=_SHRINKAGE)
        matrix = np.vstack([directions, -explained @ directions])
        space = Projection(mean.astype(np.float32), matrix.astype(np.float32))
        return cls(space, np.maximum(spreads, 0).astype(np.float32))
