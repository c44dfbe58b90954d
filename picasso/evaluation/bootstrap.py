"""Figures for a set of trials, with intervals from resampling speakers.

Scores are sorted once. A resample then only changes the weight of each pair of speakers.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picasso.decision import Risk
from picasso.evaluation import metrics
from picasso.evaluation.metrics import Floats, Hull
from picasso.evaluation.speakers import Speakers

# These depend on the order of the scores alone. The others need calibrated scores.
ORDER_METRICS = ("eer", "min_dcf", "min_cllr")
METRICS = (*ORDER_METRICS, "act_dcf", "cllr", "target_pass_rate", "nontarget_pass_rate")
CEILINGS = {"eer": 0.5, "act_dcf": math.inf, "cllr": math.inf}  # the others reach 1 at most
# With fewer clients than this, resampling shows too little of how clients vary.
MIN_CLIENTS = 4


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure, NaN if there is none, and its value in each resample."""

    value: float
    resampled: Floats  # (resamples,); NaN where a resample lacks a class

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval."""
        usable = self.resampled[np.isfinite(self.resampled)]
        if not (len(usable) and math.isfinite(self.value)):
            return None
        low, high = np.percentile(usable, [2.5, 97.5])
        return float(low), float(high)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference. Both must come from the same resamples."""
        return Estimate(self.value - other.value, self.resampled - other.resampled)

    def __str__(self) -> str:
        return f"{self.value:.4f}" + (" ({:.4f} to {:.4f})".format(*self.interval) if self.interval else "")


def plain(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    """For strict JSON: each value, or None where it is missing or infinite, and then the intervals."""
    values = {name: each.value if math.isfinite(each.value) else None for name, each in estimates.items()}
    return values | {"intervals": {name: each.interval for name, each in estimates.items()}}


@dataclass(frozen=True, eq=False)
class Figures:
    """Every metric of one set of trials, by name: `figures["eer"].value`."""

    targets: int
    nontargets: int
    hull: Hull | None  # None if a class is empty
    estimates: Mapping[str, Estimate]

    def __getitem__(self, metric: str) -> Estimate:
        return self.estimates[metric]

    def to_dict(self) -> dict[str, Any]:
        return plain(self.estimates) | {"targets": self.targets, "nontargets": self.nontargets}


def measure(
    llr: Floats,
    target: NDArray[np.bool_],
    *,
    risk: Risk,
    speakers: Speakers | None,
    resamples: int,
    calibrated: bool,
) -> Figures:
    """Measure arrays of shape (trials,)."""
    targets, nontargets = llr[target], llr[~target]
    values, hull = dict.fromkeys(METRICS, math.nan), None
    for name, scores in (("target_pass_rate", targets), ("nontarget_pass_rate", nontargets)):
        if len(scores):
            values[name] = metrics.pass_rate(scores, risk)
    if len(targets) and len(nontargets):
        hull = Hull.of(targets, nontargets)
        values.update(eer=hull.eer(), min_dcf=hull.min_dcf(risk), min_cllr=hull.min_cllr())
        values["act_dcf"] = metrics.act_dcf(targets, nontargets, risk)
        values["cllr"] = metrics.cllr(targets, nontargets)

    resampled = np.full((len(METRICS), resamples), np.nan)
    if hull and speakers and resamples and (clients := speakers.clients(target)) >= MIN_CLIENTS:
        drawn = resample(llr, target, speakers, risk, resamples)
        resampled = np.array([_adjusted(row, name, values[name], clients) for name, row in drawn.items()])
    estimates = {
        name: Estimate(values[name] if calibrated or name in ORDER_METRICS else math.nan, row)
        for name, row in zip(METRICS, resampled, strict=True)
    }
    return Figures(len(targets), len(nontargets), hull, estimates)


def resample(
    llr: Floats, target: NDArray[np.bool_], speakers: Speakers, risk: Risk, count: int
) -> dict[str, Floats]:
    """Each metric in `count` resamples."""
    edges, size = _run_starts(llr[target], llr[~target]), len(speakers.model)
    tallies, sums = [], []  # for each class: (runs, pairs) trials, and (3, pairs) trials, passes and bits
    for rows, sign in ((target, 1), (~target, -1)):
        scores, pair = llr[rows], speakers.pair[rows]
        tallies.append(speakers.tally(rows, edges.searchsorted(scores, "right"), len(edges) + 1))
        bits = metrics.surprise(sign * scores)
        bits[np.isinf(bits)] = np.nan
        sums.append(
            np.array([np.bincount(pair, each, size) for each in (None, scores > risk.threshold, bits)])
        )

    results = np.full((len(METRICS), count), np.nan)
    for start, weights in speakers.draws(count, len(edges)):
        own, other = (np.ascontiguousarray((tally @ weights).T) for tally in tallies)
        totals = np.array([each @ weights for each in sums])  # (class, 3, batch)
        for draw in np.flatnonzero(totals[:, 0].all(axis=0)):
            hull = Hull.of_counts(own[draw], other[draw])
            passed, bits = (totals[:, 1:, draw] / totals[:, :1, draw]).T
            cost = metrics.detection_cost(1 - passed[0], passed[1], risk)
            by_order = hull.eer(), hull.min_dcf(risk), hull.min_cllr()
            results[:, start + draw] = *by_order, cost, bits.mean(), *passed
    return dict(zip(METRICS, results, strict=True))


def _adjusted(resampled: Floats, metric: str, value: float, clients: int) -> Floats:
    """Correct two faults that make plain percentiles miss the truth more often than they say."""
    if np.isnan(resampled).all() or not math.isfinite(value):
        return np.full_like(resampled, np.nan)
    # A hull fits the repeated trials of a resample too well, so its metrics come out low.
    centre = np.nanmedian(resampled) if metric in ORDER_METRICS else value
    return np.clip(value + widening(clients) * (resampled - centre), 0, CEILINGS.get(metric, 1.0))


def widening(clients: int) -> float:
    """Resamples of few clients vary too little. This factor widens them to Student's t."""
    from scipy.special import ndtri, stdtrit

    return float(math.sqrt(clients / (clients - 1)) * stdtrit(clients - 1, 0.975) / ndtri(0.975))


def _run_starts(targets: Floats, nontargets: Floats) -> Floats:
    """The lowest score of each run of one class, a score that both classes share being a run of its own.

    No weighting puts a corner of the hull inside a run, and there are far fewer runs than trials.
    """
    ours, theirs = np.unique(targets), np.unique(nontargets)
    starts = []
    for one, other in ((ours, theirs), (theirs, ours)):
        first = np.zeros(len(other) + 1, dtype=bool)
        first[other.searchsorted(one, "left")] = first[other.searchsorted(one, "right")] = True
        starts.append(other[first[:-1]])
    return np.unique(np.concatenate(starts))
