"""The likelihoods of many trials, frame by frame, so that normalisers can be compared without decoding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso import archive
from picasso.errors import SettingError, reading
from picasso.output import StrPath, write_whole

_KIND = "file of frame likelihoods"
_DTYPES = (np.int32, np.float32, np.float32, np.int16, np.int16)


@dataclass(frozen=True, eq=False)
class FrameLikelihoods:
    """The N frames of P trials, one trial after another. A trial that could not be scored has none.

    >>> frames = FrameLikelihoods.load("exp/tiny/frames/words_test/hmm.frames")
    >>> ratios = np.split(frames.client - frames.world, np.cumsum(frames.lengths)[:-1])
    """

    lengths: NDArray[np.int32]  # (P,)
    client: NDArray[np.float32]  # (N,) natural logs, the transition into the frame included
    world: NDArray[np.float32]  # (N,)
    states: NDArray[np.int16]  # (N,) the phrase's mixture on the path
    units: NDArray[np.int16]  # (N,) its word or phone, numbered along the phrase

    def __post_init__(self) -> None:
        if {len(self.client), len(self.world), len(self.states), len(self.units)} != {self.lengths.sum()}:
            raise SettingError("frame likelihoods need four values for each frame of each trial")

    @classmethod
    def of(cls, trials: Iterable[Sequence[NDArray]]) -> Self:
        """From each trial's client, world, states and units, all (T,)."""
        return cls._stacked([([len(each[0])], *each) for each in trials])

    @classmethod
    def join(cls, parts: Iterable["FrameLikelihoods"]) -> Self:
        return cls._stacked([[getattr(part, field.name) for field in fields(cls)] for part in parts])

    @classmethod
    def _stacked(cls, rows: Sequence[Sequence]) -> Self:
        columns = [
            np.concatenate([np.zeros(0, dtype), *(row[i] for row in rows)], dtype=dtype, casting="unsafe")
            for i, dtype in enumerate(_DTYPES)
        ]
        return cls(*columns)

    def select(self, trials: NDArray[np.intp]) -> "FrameLikelihoods":
        """The trials at these places, in that order."""
        lengths, ends = self.lengths[trials], np.cumsum(self.lengths)[trials]
        at = np.arange(lengths.sum()) + np.repeat(ends - np.cumsum(lengths), lengths)
        return FrameLikelihoods(lengths, self.client[at], self.world[at], self.states[at], self.units[at])

    def save(self, path: StrPath) -> None:
        write_whole(path, archive.dumps(self, kind=_KIND))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        with reading(path):
            return archive.loads(Path(path).read_bytes(), cls, kind=_KIND, name=str(path))
