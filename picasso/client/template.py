"""Running averages of what each state of a phrase sounds like when the client says it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.numerics.matrix import Matrix
from picasso.world import Take


def state_means(values: NDArray, mixtures: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """The frames (M,) in each of `count` mixtures, and the mean (M, ...) of their `values` (T, ...)."""
    member = (mixtures == np.arange(count)[:, None]).astype(np.float32)
    frames = member.sum(axis=1)
    return frames, (member / np.maximum(frames, 1)[:, None]) @ Matrix(values)


@dataclass(frozen=True, eq=False)
class Template:
    occupancy: NDArray[np.float32]  # (M,) frames
    sounds: NDArray[np.float16]  # (M, P) the mean of `Take.sounds`
    cepstra: NDArray[np.float16]  # (M, D)
    timbre: NDArray[np.float16]  # (M, H) the mean of `Take.timbre`

    @classmethod
    def of(cls, takes: Sequence[Take], mixtures: NDArray, count: int) -> Self:
        """From takes whose frames, one take after another, are aligned to `mixtures`."""
        rows = zip(*((take.sounds, take.frames.cepstra, take.timbre) for take in takes), strict=True)
        frames, means = zip(
            *(state_means(np.concatenate(each), mixtures, count) for each in rows), strict=True
        )
        return cls(frames[0], *(each.astype(np.float16) for each in means))

    def __add__(self, other: "Template") -> "Template":
        total = self.occupancy + other.occupancy
        share = (other.occupancy / np.maximum(total, 1e-6))[:, None]
        pairs = (self.sounds, other.sounds), (self.cepstra, other.cepstra), (self.timbre, other.timbre)
        return Template(total, *((a + share * (b - a)).astype(a.dtype) for a, b in pairs))

    def scaled(self, factor: float) -> "Template":
        return replace(self, occupancy=self.occupancy * np.float32(factor))
