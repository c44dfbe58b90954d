"""Running averages of what each state of a phrase sounds like when the client says it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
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
    means: dict[str, NDArray[np.float16]]  # (M, H) for each of a take's `tracks`

    @classmethod
    def of(cls, takes: Sequence[Take], mixtures: NDArray, count: int) -> Self:
        """From takes whose frames, one take after another, are aligned to `mixtures`."""
        tracks, means = [take.tracks for take in takes], {}
        for name in tracks[0]:
            frames, means[name] = state_means(np.concatenate([t[name] for t in tracks]), mixtures, count)
        return cls(frames, {name: each.astype(np.float16) for name, each in means.items()})

    def __add__(self, other: "Template") -> "Template":
        if any(np.shape(self.means.get(name, ())) != each.shape for name, each in other.means.items()):
            raise SettingError("a client's template must fit its extractor")
        total = self.occupancy + other.occupancy
        share = (other.occupancy / np.maximum(total, 1e-6))[:, None]
        means = {
            name: self.means[name] + share * (new - self.means[name]) for name, new in other.means.items()
        }
        return Template(total, {name: each.astype(np.float16) for name, each in means.items()})

    def scaled(self, factor: float) -> "Template":
        return replace(self, occupancy=self.occupancy * np.float32(factor))
