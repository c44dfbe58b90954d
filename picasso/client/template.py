"""Running averages of what each state of a phrase sounds like when the client says it."""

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
    sounds: NDArray[np.float32]  # (M, P) the mean of `Take.sounds`
    cepstra: NDArray[np.float32]  # (M, D)
    timbre: NDArray[np.float32]  # (M, H) the means of `Take.timbre` and `Take.taught_timbre`, side by side

    @classmethod
    def of(cls, take: Take, mixtures: NDArray, count: int) -> Self:
        """From one take, whose frames are aligned to `mixtures` (T,)."""
        frames, sounds = state_means(take.sounds, mixtures, count)
        timbre = np.hstack([take.timbre, take.taught_timbre])
        return cls(
            frames, sounds, *(state_means(x, mixtures, count)[1] for x in (take.frames.cepstra, timbre))
        )

    def __add__(self, other: "Template") -> "Template":
        total = self.occupancy + other.occupancy
        share = (other.occupancy / np.maximum(total, 1e-6))[:, None]
        pairs = (self.sounds, other.sounds), (self.cepstra, other.cepstra), (self.timbre, other.timbre)
        return Template(total, *(ours + share * (theirs - ours) for ours, theirs in pairs))

    def scaled(self, factor: float) -> "Template":
        return replace(self, occupancy=self.occupancy * np.float32(factor))
