"""Operating points: the threshold for a chosen rate of false acceptances, and the points of a DET curve."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.corpus.table import write_table
from picasso.errors import SettingError
from picasso.evaluation.assessment import Assessment
from picasso.evaluation.bootstrap import Estimate, widening
from picasso.evaluation.metrics import Floats
from picasso.evaluation.speakers import Rows, Speakers
from picasso.output import Kind, StrPath

DET_COLUMNS = "system", "kind", "threshold", "false_accept_rate", "miss_rate"
DET_FILE = Kind("a table of DET points", "\t".join(DET_COLUMNS).encode())
# A resample chooses its threshold among this many nontargets' scores, which lie densest at the top.
LEVELS = 400


class OperatingPoint(NamedTuple):
    """The lowest threshold that lets no more than a chosen share of the nontargets pass."""

    threshold: Estimate
    miss_rate: Estimate
    false_accepts: int  # the trials that pass it
    nontargets: int


def operating_points(system: Assessment, false_accept_rate: float) -> dict[str | None, OperatingPoint]:
    """Against all nontargets, under the key None, and against each kind. It is empty if a class is."""
    check_rate(false_accept_rate)
    scores, points = system.scores, dict[str | None, OperatingPoint]()
    speakers, count = Speakers.of(scores) if system.resampled else None, len(system.overall["eer"].resampled)
    for kind, rows in _selections(system):
        if system.figures(kind) is system.overall and points:  # all nontargets are of this kind
            points[kind] = points[None]
        else:
            among = speakers.among(rows) if speakers else None
            points[kind] = _point(scores.llr[rows], scores.target[rows], among, false_accept_rate, count)
    return points


class Errors(NamedTuple):
    """Of the trials that share a value in some column, at one threshold."""

    targets: int
    misses: int
    nontargets: int
    false_accepts: int

    @property
    def miss_rate(self) -> float | None:
        return self.misses / self.targets if self.targets else None

    @property
    def false_accept_rate(self) -> float | None:
        return self.false_accepts / self.nontargets if self.nontargets else None


def errors_by(system: Assessment, column: str, false_accept_rate: float) -> dict[str, Errors]:
    """Each value's errors at the threshold for a service, the most false acceptances first.

    The nontargets are those of kind IC, if there are such.
    """
    scores, values = system.scores, system.scores.columns[column]
    if not system.overall.hull:
        return {}
    rows = scores.target | system.of_kind("IC") if "IC" in system.by["kind"] else slice(None)
    llr, target, codes = scores.llr[rows], scores.target[rows], values.codes[rows]
    passed = llr > _point(llr, target, None, false_accept_rate, 0).threshold.value
    classes = target, target & ~passed, ~target, ~target & passed
    counts = np.transpose([np.bincount(codes[each], minlength=len(values.names)) for each in classes])
    named = zip(values.names, counts.tolist(), strict=True)
    found = {name or "unknown": Errors(*each) for name, each in named if any(each)}
    return dict(sorted(found.items(), key=lambda item: (-(item[1].false_accept_rate or 0), item[0])))


def check_rate(false_accept_rate: float) -> None:
    if not 0 < false_accept_rate < 1:
        raise SettingError(
            f"the false-accept rate is {false_accept_rate:g}; give one between 0 and 1, as 0.01 for 1%",
            settings=["false_accept_rate"],
        )


def det_points(system: Assessment) -> Iterator[tuple[str, float, float, float]]:
    """The kind, a threshold, and the false-accept and miss rates of accepting what lies above it.

    These are the corners of the curve: at any other threshold, one of them has fewer errors.
    """
    for kind, rows in _selections(system):
        llr, target = system.scores.llr[rows], system.scores.target[rows]
        targets, nontargets = np.sort(llr[target]), np.sort(llr[~target])
        below = np.append(-np.inf, nontargets)[nontargets.searchsorted(targets)]
        levels = np.unique(np.append(below, nontargets[-1]))
        passed = (len(nontargets) - nontargets.searchsorted(levels, "right")) / len(nontargets)
        missed = targets.searchsorted(levels, "right") / len(targets)
        for point in zip(levels.tolist(), passed.tolist(), missed.tolist(), strict=True):
            yield kind or "all", *point


def write_det(path: StrPath, systems: Mapping[str, Assessment]) -> None:
    rows = ((name, *point) for name, system in systems.items() for point in det_points(system))
    write_table(path, DET_COLUMNS, rows)


def _selections(system: Assessment) -> Iterator[tuple[str | None, Rows]]:
    if system.overall.hull:
        yield None, slice(None)
        for kind in system.by["kind"]:
            yield kind, system.scores.target | system.of_kind(kind)


def _point(
    llr: Floats, target: NDArray[np.bool_], speakers: Speakers | None, rate: float, resamples: int
) -> OperatingPoint:
    falling = np.sort(llr[~target])[::-1]
    allowed = min(math.floor(rate * len(falling) + 1e-9), len(falling) - 1)
    threshold = float(falling[allowed])
    missed = float(np.mean(llr[target] <= threshold))
    drawn = np.full((2, resamples), np.nan)
    if speakers and math.isfinite(threshold):
        ranks = np.append(np.geomspace(1, len(falling), LEVELS).round().astype(np.intp) - 1, allowed)
        drawn = _resample(llr, target, speakers, np.unique(falling[ranks]), rate, resamples)
        values = np.array([[threshold], [missed]])
        drawn = values + widening(speakers.clients(target)) * (drawn - values)
    passed = int((falling > threshold).sum())
    return OperatingPoint(
        Estimate(threshold, drawn[0]), Estimate(missed, drawn[1].clip(0, 1)), passed, len(falling)
    )


def _resample(
    llr: Floats, target: NDArray[np.bool_], speakers: Speakers, levels: Floats, rate: float, count: int
) -> Floats:
    """(2, count): each resample's own threshold, from among the rising `levels`, and its miss rate there."""
    tallies = [
        speakers.tally(rows, levels.searchsorted(llr[rows]), len(levels) + 1) for rows in (target, ~target)
    ]
    results = np.full((2, count), np.nan)
    for start, weights in speakers.draws(count, len(levels)):
        # (levels + 1, batch): the weight of the trials that fail each level, and last that of all trials.
        own, other = ((tally @ weights).cumsum(axis=0) for tally in tallies)
        chosen = (other[-1] - other <= rate * other[-1] + 1e-9).argmax(axis=0)
        usable = np.flatnonzero((own[-1] > 0) & (other[-1] > 0))
        results[:, start + usable] = levels[chosen[usable]], own[chosen[usable], usable] / own[-1, usable]
    return results
