"""What normalisers work on: the ratios of trials and of pseudo-impostors, at one level of detail."""

from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.scoring.likelihoods import FrameLikelihoods

Level = Literal["frame", "segment", "unit", "utterance"]
LEVELS = get_args(Level)


@dataclass(frozen=True, eq=False)
class Pairs:
    """P pairs of a model and a recording: the trials, and those that normalise them. Each array is (P,)."""

    model: NDArray[np.intp]
    test: NDArray[np.intp]  # the recording together with the text claimed, which decides the cohort
    handset: NDArray[np.intp]  # of the recording
    same_gender: NDArray[np.bool_]  # false for a pseudo-impostor known to be of another gender than the model
    impostor: NDArray[np.bool_]  # the recording is a pseudo-impostor's
    cohort: NDArray[np.bool_]  # the model is a pseudo-impostor's
    own: NDArray[np.bool_]  # the recording trained the model


@dataclass(frozen=True, eq=False)
class Ratios:
    """N log ratios: one for each frame, segment, unit or utterance of each pair, in order."""

    pairs: Pairs
    level: Level
    values: NDArray[np.float64]  # (N,) NaN where a normaliser had nothing to go by
    rows: NDArray[np.intp]  # (N,) the pair of each value
    states: NDArray[np.int16]  # (N,)
    units: NDArray[np.int16]  # (N,)

    @classmethod
    def of(cls, frames: FrameLikelihoods, pairs: Pairs) -> Self:
        rows = np.repeat(np.arange(len(frames.lengths)), frames.lengths)
        values = frames.client.astype(np.float64) - frames.world
        return cls(pairs, "frame", values, rows, frames.states, frames.units)

    def pooled(self, level: Level, *, mean: bool) -> "Ratios":
        """The mean or the sum over each segment (a stay in one state), unit or utterance."""
        if LEVELS.index(level) < LEVELS.index(self.level):
            raise SettingError(f"a {level} is shorter than a whole {self.level}; pool the shorter first")
        begins = np.diff(self.rows, prepend=-1) != 0
        if level != "utterance":
            begins |= np.diff(self.states if level == "segment" else self.units, prepend=-1) != 0
        parts = np.cumsum(begins) - 1
        values = np.bincount(parts, self.values) / (np.bincount(parts) if mean else 1)
        return Ratios(self.pairs, level, values, self.rows[begins], self.states[begins], self.units[begins])

    def with_values(self, values: NDArray[np.float64]) -> "Ratios":
        return replace(self, values=values)

    def scores(self) -> NDArray[np.float64]:
        """(P,): the sum of each pair's values. It is -inf where there is none, so that the trial fails."""
        summed, scores = self.pooled("utterance", mean=False), np.full(len(self.pairs.model), -np.inf)
        scores[summed.rows] = np.where(np.isfinite(summed.values), summed.values, -np.inf)
        return scores
