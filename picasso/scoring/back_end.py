"""A back end compares one voice network's raw vectors: by centring, projection, PLDA and a cohort."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.client.vectors import Vectors
from picasso.errors import SettingError
from picasso.lazy import cached_property
from picasso.networks.projection import Projection, diagonalised, group_means, unit_length
from picasso.world import Take

# As shares of a mean variance: the ridges on what the words explain, and on what varies within a voice.
_RIDGE, _SHRINKAGE = 0.04, 0.5
# Every direction is taken to say this much of the voice at least.
_LEAST_SPREAD = 0.02


@dataclass(frozen=True, eq=False)
class Plda:
    """Probabilistic LDA (Ioffe, 2006), in a space where one voice's takes vary by about 1 each way."""

    spreads: NDArray[np.float32]  # (E,) the variances of all voices' takes
    takes: float = 2.0  # a client's takes share a call, so however many they are, they count as these

    def __post_init__(self) -> None:
        if self.spreads.ndim != 1 or self.spreads.min(initial=0) < 0 or self.takes <= 0:
            raise SettingError("a PLDA needs a variance for each direction of its space")

    def against(self, client: NDArray) -> Callable[[NDArray], float]:
        """For the mean of a client's places: the log ratio of a place being theirs, up to a constant."""
        between, radius = np.maximum(self.spreads - 1, _LEAST_SPREAD), self.spreads.sum()
        doubt = between / (self.takes * between + 1)  # the variance of where the client's voice really is
        centre, own = self.takes * doubt * client, radius / (2 * (1 + doubt))
        squares, slopes = radius / (2 * (1 + between)) - own, 2 * own * centre
        offset = float(own @ centre**2)
        return lambda place: float((squares * place + slopes) @ place) - offset


@dataclass(frozen=True)
class StandIn:
    """Where the client and the take both have a better voice, its cosine is read in place of this one's."""

    voice: str
    scale: float  # this and the offset bring that cosine to the scale of the one that it replaces
    offset: float


@dataclass(frozen=True, eq=False)
class BackEnd:
    """It is part of a calibration, so a better one needs no new enrolment."""

    space: Projection | None = None  # without one, vectors are compared as they are
    plda: Plda | None = None
    cohort: NDArray[np.float32] | None = None  # (K, E) the places of some kinds of voice
    neighbours: int = 5  # how many of the cohort count as near a voice
    stand_in: StandIn | None = None

    def __post_init__(self) -> None:
        if self.neighbours < 1 or (
            self.cohort is not None and (self.cohort.ndim != 2 or not self.cohort.size)
        ):
            raise SettingError("a cohort needs vectors, and a number of neighbours among them")

    def place(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """Where raw vectors (..., inputs) lie: with a space, on its unit sphere."""
        if self.space and vectors.shape[-1:] != self.space.mean.shape:
            raise SettingError("a back end was fitted for another network")
        return unit_length(self.space(vectors)) if self.space else vectors


class Placed:
    """A take's voice in a back end's space, or the mean of a client's takes there."""

    def __init__(self, back_end: BackEnd, vectors: NDArray[np.float32], takes: float = 1.0) -> None:
        self.back_end, self.takes = back_end, takes
        self.place = back_end.place(vectors).mean(axis=0)
        self.direction = unit_length(self.place)
        parts = back_end.plda.spreads if back_end.plda else None, back_end.cohort
        if any(each.shape[-1:] != self.place.shape for each in parts if each is not None):
            raise SettingError("a back end's PLDA and cohort must fit its space")

    @staticmethod
    def take(back_end: BackEnd, voice: str, take: Take) -> "Placed | None":
        """It is worked out once, for all clients. None if that voice has no vector for the take."""
        if (key := (back_end, voice)) not in take.derived:
            vector = take.vector(voice)
            take.derived[key] = None if vector is None else Placed(back_end, vector[None])
        return take.derived[key]

    @staticmethod
    def client(back_end: BackEnd, vectors: Vectors) -> "Placed":
        return Placed(back_end, vectors.takes, float(vectors.count))

    @cached_property
    def ratio(self) -> Callable[[NDArray], float]:
        """The PLDA's log ratio of a place being this voice's. It is 0 without a PLDA."""
        return self.back_end.plda.against(self.place) if self.back_end.plda else lambda _: 0.0


class Pair(NamedTuple):
    client: Placed
    take: Placed

    @property
    def cosine(self) -> float:
        return float(self.client.direction @ self.take.direction)


class Voices(dict[str, Placed]):
    """A client as each voice network hears them."""

    def __init__(self, back_ends: Mapping[str, BackEnd], words: Sequence[Mapping[str, Vectors]]) -> None:
        """From the vectors of a password, or of each of a client's words."""
        for name, back_end in back_ends.items():
            if found := [word[name] for word in words if name in word]:
                takes = sum(float(each.count) for each in found)
                self[name] = Placed(back_end, np.concatenate([each.takes for each in found]), takes)

    def pair(self, voice: str, take: Take) -> Pair | None:
        """The client and the take as one voice network hears them, if it has a vector for both."""
        if (client := self.get(voice)) and (heard := Placed.take(client.back_end, voice, take)):
            if client.place.shape != heard.place.shape:
                raise SettingError("a client's vectors must fit its extractor's networks")
            return Pair(client, heard)
        return None

    def cosine(self, voice: str, take: Take) -> float:
        """It is 0 without vectors. A stand-in that heard one take of several knows the client too little."""
        better = self[voice].back_end.stand_in if voice in self else None
        known = better and better.voice in self and self[better.voice].takes >= min(2, self[voice].takes)
        if better and known and (pair := self.pair(better.voice, take)):
            return better.scale * pair.cosine + better.offset
        return pair.cosine if (pair := self.pair(voice, take)) else 0.0

    def ratio(self, voice: str, take: Take) -> float:
        """The PLDA's. It is 0 without vectors."""
        return pair.client.ratio(pair.take.place) if (pair := self.pair(voice, take)) else 0.0


def fit_plda(raw: NDArray, width: int, groups: NDArray[np.intp]) -> BackEnd:
    """From N takes' `raw` vectors, whose columns from `width` on are the speech's content.

    The takes of each of the `groups` (N,) have one voice. An impostor who knows the password is too like
    the client, and a regression on the content takes that out.
    """
    mean = raw.mean(axis=0, dtype=np.float64)
    vectors, contents = np.hsplit(raw - mean, [width])
    gram = contents.T @ contents
    gram += (_RIDGE * gram.diagonal().mean() + 1e-12) * np.eye(len(gram))
    explained = np.linalg.solve(gram, contents.T @ vectors)
    rest = unit_length(vectors - contents @ explained)

    sizes = np.bincount(groups)[groups, None]
    within = (rest - group_means(rest, groups)[groups]) * np.sqrt(sizes / np.maximum(sizes - 1, 1))
    spreads, directions = diagonalised(rest, within[sizes[:, 0] > 1], shrinkage=_SHRINKAGE)
    matrix = np.vstack([directions, -explained @ directions])
    space = Projection(mean.astype(np.float32), matrix.astype(np.float32))
    return BackEnd(space, Plda(np.maximum(spreads, 0).astype(np.float32)))
