"""What a client's model keeps of one voice network's raw vectors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.world import Take

LATEST = 3


@dataclass(frozen=True, eq=False)
class Vectors:
    """It has the same size after any number of takes."""

    mean: NDArray[np.float32]  # (E,)
    latest: NDArray[np.float16]  # (LATEST, E) the newest first, which show how far the takes scatter
    count: NDArray[np.float32]  # () the takes that the mean rests on

    def __post_init__(self) -> None:
        if self.latest.shape != (LATEST, *self.mean.shape) or self.count.shape or not self.count > 0:
            raise SettingError("a client's vectors must have one size, and rest on a take")

    @classmethod
    def of(cls, vectors: Sequence[NDArray[np.float32]]) -> Self:
        latest = np.resize(vectors[::-1], (LATEST, len(vectors[0]))).astype(np.float16)
        return cls(np.mean(vectors, axis=0), latest, np.array(len(vectors), np.float32))

    def plus(self, vector: NDArray[np.float32], kept: float) -> "Vectors":
        """With one more take, after the earlier ones have faded to the share `kept` of their weight."""
        count = np.array(kept * self.count + 1, np.float32)
        latest = np.vstack([vector, self.latest[:-1]], dtype=np.float16)
        return Vectors(self.mean + (vector - self.mean) / count, latest, count)

    @property
    def takes(self) -> NDArray[np.float32]:
        """(N, E): vectors with the takes' mean and scatter. Up to `LATEST` takes, they are the takes."""
        count = float(self.count)
        if (known := min(round(count), LATEST)) < 2:
            return self.mean[None]
        latest = self.latest[:known].astype(np.float32)
        return self.mean + (latest - latest.mean(axis=0)) * math.sqrt(known / (known - 1) * (1 - 1 / count))


def heard_by(take: Take) -> dict[str, NDArray[np.float32]]:
    """By voice: the take's vectors, from those of its extractor's voices that have one."""
    return {name: each for name in take.extractor.voices if (each := take.vector(name)) is not None}


def gathered(takes: Sequence[Mapping[str, NDArray[np.float32]]]) -> dict[str, Vectors]:
    """By voice, from what each has heard of some takes."""
    names = dict.fromkeys(name for take in takes for name in take)
    return {name: Vectors.of([take[name] for take in takes if name in take]) for name in names}


def with_take(known: Mapping[str, Vectors], take: Take, kept: float) -> dict[str, Vectors]:
    """See `Vectors.plus`."""
    return {**known} | {
        name: known[name].plus(vector, kept) if name in known else Vectors.of([vector])
        for name, vector in heard_by(take).items()
    }
