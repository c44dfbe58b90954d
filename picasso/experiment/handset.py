"""The kind of handset that a recording came over, for h-norm where there is no label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.features import Frames

# The quietest frames show the line's noise, and the loudest its response.
_PERCENTILES = (10, 50, 90)


@dataclass(frozen=True, eq=False)
class HandsetClassifier:
    """Logistic regression on a recording's long-term spectrum."""

    handsets: tuple[str, ...]
    slopes: NDArray[np.float64]  # (H, features)
    offsets: NDArray[np.float64]  # (H,)

    @classmethod
    def fit(cls, recordings: Sequence[Frames], handsets: Sequence[str]) -> Self:
        from sklearn.linear_model import LogisticRegression

        if len(set(handsets)) < 2:
            raise SettingError("a handset classifier needs speech labelled with two handsets or more")
        inputs = np.array([_describe(frames) for frames in recordings])
        mean, deviation = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
        fitted = LogisticRegression(C=0.05, max_iter=500).fit((inputs - mean) / deviation, handsets)
        slopes = fitted.coef_ / deviation
        offsets = fitted.intercept_ - slopes @ mean
        if len(slopes) == 1:  # two classes have one row, for the second
            slopes, offsets = np.vstack([-slopes, slopes]), np.hstack([-offsets, offsets])
        return cls(tuple(map(str, fitted.classes_)), slopes, offsets)

    def __call__(self, frames: Frames) -> str:
        """The most probable handset of a recording that holds speech."""
        return self.handsets[np.argmax(self.slopes @ _describe(frames) + self.offsets)]


def _describe(frames: Frames) -> NDArray[np.float64]:
    return np.append(np.percentile(frames.spectrum, _PERCENTILES, axis=0), frames.snr_db)
