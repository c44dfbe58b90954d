"""How the errors are spread over the clients."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.corpus import Scores
from picasso.evaluation.speakers import Speakers


@dataclass(frozen=True, eq=False)
class Spread:
    """One kind of error at one threshold, for each client who has such trials, the highest rate first."""

    clients: tuple[str, ...]
    errors: NDArray[np.intp]
    trials: NDArray[np.intp]

    @classmethod
    def of(cls, scores: Scores, speakers: Speakers, threshold: float, *, target: bool) -> Self:
        """False rejections of each client if `target`, else false acceptances against the client's models."""
        rows = scores.target == target
        trials, errors = (
            np.bincount(speakers.model[speakers.pair[chosen]], minlength=len(speakers.names))
            for chosen in (rows, rows & ((scores.llr > threshold) != target))
        )
        order = np.flatnonzero(trials)
        order = order[np.argsort(-errors[order] / trials[order], kind="stable")]
        return cls(tuple(speakers.names[client] for client in order), errors[order], trials[order])

    @property
    def rates(self) -> NDArray[np.float64]:
        return self.errors / self.trials

    def summary(self) -> dict[str, float | str]:
        """The rate's median, 90th percentile and maximum, and the worst tenth's share of all errors."""
        tenth = self.errors[: math.ceil(len(self.clients) / 10)].sum()
        return {
            "clients": len(self.clients),
            "median": float(np.median(self.rates)),
            "percentile_90": float(np.percentile(self.rates, 90)),
            "worst": float(self.rates[0]),
            "worst_client": self.clients[0],
            "worst_tenth_share": float(tenth / self.errors.sum()) if tenth else 0.0,
        }
