"""One log likelihood ratio from the scores of several systems, by logistic regression."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.corpus.scores import ScoreTable
from picasso.corpus.table import StrPath, read_lines, write_table
from picasso.errors import FormatError, SettingError
from picasso.numerics.logistic import Floats, fit_logistic
from picasso.output import Kind, archive_kind, whole_file

WEIGHTS_FILE = archive_kind("score fusion")
FUSED_FILE = Kind("a table of fused scores", rb"([^\n]*\t)?llr\tinput_1[\t\r\n]")
# Of the prior on each weight, for scores of unit spread. It keeps the weights finite where no trial errs.
PRECISION = 0.05


@dataclass(frozen=True)
class ScoreFusion:
    """llr = weights · scores + offset. With one system, this is a calibration of its scores."""

    systems: tuple[str, ...]  # the names of the files that it was trained on
    weights: tuple[float, ...]
    offset: float

    @classmethod
    def fit(cls, systems: Sequence[str], scores: Floats, target: NDArray[np.bool_]) -> Self:
        """`scores` is (trials, systems). Trials with a score that is not finite teach nothing."""
        usable = np.isfinite(scores).all(axis=1)
        scores, target = scores[usable], target[usable]
        if target.all() or not target.any():
            raise SettingError("a fusion needs target and nontarget trials that every system scored")
        mean, spread = scores.mean(axis=0), np.where(np.ptp(scores, axis=0) > 0, scores.std(axis=0), 1)
        design = np.column_stack([(scores - mean) / spread, np.ones(len(scores))])
        # Both classes weigh the same, so the log odds are a likelihood ratio.
        sizes, none = np.bincount(target), np.zeros(design.shape[1])
        weights, prior = (sizes.min() / sizes)[target.astype(np.intp)], PRECISION * np.eye(len(none))
        fitted = fit_logistic([design], target, weights, default=none, rising=none, precision=prior)
        slopes = fitted[:-1] / spread
        return cls(tuple(systems), tuple(slopes.tolist()), float(fitted[-1] - slopes @ mean))

    def __call__(self, scores: Floats) -> Floats:
        """(trials,). It is -inf where any system gave no finite score."""
        if scores.shape[1] != len(self.weights):
            raise SettingError(
                f"this fusion takes {len(self.weights)} score files, not {scores.shape[1]}; "
                f"give them in the order of {', '.join(self.systems)}"
            )
        finite = np.isfinite(scores)
        return np.where(finite.all(axis=1), np.where(finite, scores, 0) @ self.weights + self.offset, -np.inf)

    def save(self, path: StrPath) -> None:
        with whole_file(path) as draft:
            draft.write_text(json.dumps({"picasso": "score fusion", **asdict(self)}) + "\n")

    @classmethod
    def load(cls, path: StrPath) -> Self:
        text = "".join(line for _, line in read_lines(path))
        try:
            saved = json.loads(text)
            systems, weights = tuple(map(str, saved["systems"])), tuple(map(float, saved["weights"]))
            fusion = cls(systems, weights, float(saved["offset"]))
            if len(systems) == len(weights) and math.isfinite(sum(weights) + fusion.offset):
                return fusion
        except (ValueError, TypeError, KeyError):
            pass
        raise FormatError(f"{path}: is not the weights of a fusion; give the file that training one wrote")


def write_fused(path: Path, table: ScoreTable, llr: Floats) -> None:
    """The trials' labels, their fused ratio, and each system's score. No system's decision still holds."""
    labels = {name: each for name, each in table.columns.items() if name not in ("decision", "reason")}
    inputs = [f"input_{number + 1}" for number in range(table.scores.shape[1])]
    rows = (
        [*(column[row] for column in labels.values()), llr[row].item(), *table.scores[row].tolist()]
        for row in range(len(llr))
    )
    write_table(path, [*labels, "llr", *inputs], rows)
