"""One log likelihood ratio from the scores of several systems, by logistic regression."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from picasso.corpus.scores import ScoreTable
from picasso.corpus.table import read_lines, write_table
from picasso.errors import FormatError, SettingError
from picasso.numerics.logistic import Floats, fit_logistic
from picasso.output import Kind, StrPath, archive_kind, write_whole

WEIGHTS_FILE = archive_kind("score fusion")
FUSED_FILE = Kind("a table of fused scores", rb"([^\n]*\t)?llr\tinput_1[\t\r\n]")
# Of the prior on each weight, for scores of unit spread. It keeps the weights finite where no trial errs.
PRECISION = 0.05
# Another order of the files is the right one if it fits their scores better by this log likelihood a trial.
BETTER_ORDER = 0.5
# A file is another system's if its typical score is this many deviations from both classes, or if its
# scores are this many times closer together.
FAR, NARROW = 4.0, 10.0


@dataclass(frozen=True)
class ScoreFusion:
    """llr = weights · scores + offset. With one system, this is a calibration of its scores."""

    systems: tuple[str, ...]  # the names of the files that it was trained on
    weights: tuple[float, ...]
    offset: float
    # For each system, in training: its nontargets' mean and deviation, then its targets'.
    moments: tuple[tuple[float, ...], ...] = ()

    @classmethod
    def fit(
        cls, systems: Sequence[str], scores: Floats, target: NDArray[np.bool_], precision: float = PRECISION
    ) -> Self:
        """`scores` is (trials, systems). Trials with a score that is not finite teach nothing."""
        usable = np.isfinite(scores).all(axis=1)
        scores, target = scores[usable], target[usable]
        if target.all() or not target.any():
            raise SettingError("a fusion needs target and nontarget trials that every system scored")
        mean, spread = scores.mean(axis=0), np.where(np.ptp(scores, axis=0) > 0, scores.std(axis=0), 1)
        design = np.column_stack([(scores - mean) / spread, np.ones(len(scores))])
        # Both classes weigh the same, so the log odds are a likelihood ratio.
        sizes, none = np.bincount(target), np.zeros(design.shape[1])
        weights, prior = (sizes.min() / sizes)[target.astype(np.intp)], precision * np.eye(len(none))
        fitted = fit_logistic([design], target, weights, default=none, rising=none, precision=prior)
        slopes = fitted[:-1] / spread
        moments = [
            moment
            for rows in (scores[~target], scores[target])
            for moment in (rows.mean(axis=0), np.maximum(rows.std(axis=0), spread / 4))
        ]
        offset, each = float(fitted[-1] - slopes @ mean), np.transpose(moments).tolist()
        return cls(tuple(systems), tuple(slopes.tolist()), offset, tuple(map(tuple, each)))

    def check_order(self, paths: Sequence[Path], scores: Floats) -> None:
        """Raise unless each file may be the system in its place, by its name and by where its scores lie."""
        self._check_count(scores)
        scores = scores[np.isfinite(scores).all(axis=1)]
        scores = scores[:: len(scores) // 10_000 + 1]
        fits, strangers = [(_name_fits(paths, self.systems), 1.0)], []
        if self.moments and len(scores):
            moments = np.array(self.moments)
            means, deviations = moments[:, ::2], moments[:, 1::2]  # (systems, classes)
            distances = np.abs(scores[:, :, None, None] - means) / deviations  # (trials, files, systems, 2)
            fits.append(((-(distances**2) / 2 - np.log(deviations)).max(axis=3).mean(axis=0), BETTER_ORDER))
            far = np.median(distances.min(axis=3), axis=0).diagonal() > FAR
            narrow = (scores.std(axis=0) * NARROW < deviations.min(axis=1)) & (len(scores) >= 10)
            strangers = np.flatnonzero(far | narrow).tolist()
        for fit, margin in fits:
            places, files = linear_sum_assignment(fit.T, maximize=True)
            if fit[files, places].sum() > fit.trace() + margin:
                raise SettingError(
                    f"the files seem to be in another order than {', '.join(self.systems)}, which the "
                    f"weights were trained on; give {' '.join(str(paths[each]) for each in files)}",
                    settings=["as_given"],
                )
        for index in strangers:
            raise SettingError(
                f"{paths[index]}: its scores lie nowhere near those of {self.systems[index]}, which had its "
                "place in training; give that system's scores",
                settings=["as_given"],
            )

    def _check_count(self, scores: Floats) -> None:
        if scores.shape[1] != len(self.weights):
            raise SettingError(
                f"this fusion takes {len(self.weights)} score files, not {scores.shape[1]}; "
                f"give them in the order of {', '.join(self.systems)}"
            )

    def __call__(self, scores: Floats) -> Floats:
        """(trials,). It is -inf where any system gave no finite score."""
        self._check_count(scores)
        finite = np.isfinite(scores)
        return np.where(finite.all(axis=1), np.where(finite, scores, 0) @ self.weights + self.offset, -np.inf)

    def save(self, path: StrPath) -> None:
        write_whole(path, json.dumps({"picasso": "score fusion", **asdict(self)}) + "\n")

    @classmethod
    def load(cls, path: StrPath) -> Self:
        text = "".join(line for _, line in read_lines(path))
        try:
            saved = json.loads(text)
            systems, weights = tuple(map(str, saved["systems"])), tuple(map(float, saved["weights"]))
            moments = np.array(saved.get("moments", []), float).reshape(-1, 4)  # they are optional
            fusion = cls(systems, weights, float(saved["offset"]), tuple(map(tuple, moments.tolist())))
            whole = len(systems) == len(weights) and len(moments) in (0, len(weights))
            if whole and math.isfinite(sum(weights) + fusion.offset) and (moments[:, 1::2] > 0).all():
                return fusion
        except (ValueError, TypeError, KeyError):
            pass
        raise FormatError(f"{path}: is not the weights of a fusion; give the file that training one wrote")


def _name_fits(paths: Sequence[Path], systems: Sequence[str]) -> Floats:
    """(files, systems): 1 where a file's path has a word that sets that system's name apart."""

    def words(name: str) -> set[str]:
        return set(re.findall(r"[^\W_]+", name.removesuffix(Path(name).suffix).lower()))

    trained = list(map(words, systems))
    own = [{word for word in each if sum(word in other for other in trained) == 1} for each in trained]
    return np.array([[bool(words(str(path)) & each) for each in own] for path in paths], float)


def refuse_twins(paths: Sequence[Path], scores: Floats) -> None:
    for first, second in combinations(range(len(paths)), 2):
        if np.array_equal(scores[:, first], scores[:, second]):
            raise SettingError(
                f"{paths[second]}: has the same scores as {paths[first]}; give each system once"
            )


def write_fused(path: Path, table: ScoreTable, llr: Floats) -> None:
    """The trials' labels, their fused ratio, and each system's score. No system's decision still holds."""
    labels = {name: each for name, each in table.columns.items() if name not in ("decision", "reason")}
    inputs = [f"input_{number + 1}" for number in range(table.scores.shape[1])]
    rows = (
        [*(column[row] for column in labels.values()), llr[row].item(), *table.scores[row].tolist()]
        for row in range(len(llr))
    )
    write_table(path, [*labels, "llr", *inputs], rows)
