"""Trials and their results in a few bytes each, and the file that they are written to."""

import json
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from picasso.corpus import Trial, write_table
from picasso.parallel import batches

COLUMNS = ("llr", "decision", "reliability", "reason")
# llr, decision, reliability and reason.
Row = tuple[float, str, float | None, str]
# What follows them, to tell why a trial failed. Each measurement that is asked for comes after these.
DETAILS = ("speaker_llr", "phrase_llr", "snr_db", "speech_seconds")
MEASUREMENT_PREFIX = "m_"
# The last column: the code with which `enroll` would refuse the takes of the trial's model, if it would.
REFUSAL = "refusal"
# For one of our columns, where the trial list has its own of that name.
_OUR_PREFIX = "picasso_"

# How many trials or rows are Python objects at a time.
_BLOCK = 4096


class PackedTrials:
    """Trials to go through again: their list may be a pipe, or change during a long run."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        rest = iter(trials)
        blocks = iter(lambda: list(islice(rest, _BLOCK)), [])
        self._blocks = [zlib.compress(json.dumps(block).encode(), 1) for block in blocks]

    def __iter__(self) -> Iterator[Trial]:
        for block in self._blocks:
            for *fields, cells, line in json.loads(zlib.decompress(block)):
                yield Trial._make((*fields, tuple(cells), line))


class Rows:
    """A row and details for each trial. They are put in any order, and come out in the trials'."""

    def __init__(self, count: int, measures: Sequence[str] = ()) -> None:
        self.names = (*DETAILS, *(MEASUREMENT_PREFIX + name for name in measures))
        self.details = np.full((count, len(self.names)), np.nan, np.float32)
        self._numbers, self._verdicts = np.full((count, 2), np.nan), np.zeros(count, np.uint8)
        self._codes: dict[tuple[str, str], int] = {}
        self._refusals, self._refusal_codes = np.zeros(count, np.uint8), {"": 0}

    def __len__(self) -> int:
        return len(self._verdicts)

    def put(self, places: NDArray, rows: Sequence[Row], details: NDArray) -> None:
        self.details[places] = details
        self._numbers[places] = np.array([(row[0], row[2]) for row in rows], float)  # None becomes NaN
        self._verdicts[places] = [self._codes.setdefault((row[1], row[3]), len(self._codes)) for row in rows]

    def refuse(self, places: NDArray, models: NDArray, refusals: Sequence[str]) -> None:
        """`models` says which of the `refusals` each of these trials has."""
        codes = [self._refusal_codes.setdefault(each, len(self._refusal_codes)) for each in refusals]
        self._refusals[places] = np.array(codes)[models]

    @property
    def refusals(self) -> Iterator[str]:
        return map(list(self._refusal_codes).__getitem__, self._refusals)

    def __iter__(self) -> Iterator[Row]:
        verdicts = list(self._codes)
        for part in batches(len(self), _BLOCK):
            for (llr, trust), code in zip(
                self._numbers[part].tolist(), self._verdicts[part].tolist(), strict=True
            ):
                yield llr, verdicts[code][0], None if math.isnan(trust) else trust, verdicts[code][1]


def write_scores(path: Path, columns: Sequence[str], trials: Iterable[Trial], rows: Rows) -> Counter[str]:
    """Write the trials' own `columns` and their scores. Returns how many were not scored, by reason."""
    # The list may be an earlier score file, whose results are replaced.
    earlier = columns[columns.index("llr") :] if "llr" in columns else ()
    ours = {
        *COLUMNS,
        *(
            n
            for n in earlier
            if n.removeprefix(_OUR_PREFIX) in (*DETAILS, REFUSAL) or n.startswith(MEASUREMENT_PREFIX)
        ),
    }
    own = [index for index, column in enumerate(columns) if column not in ours]
    header = [columns[index] for index in own]
    header += [*COLUMNS, *(_OUR_PREFIX * (name in header) + name for name in (*rows.names, REFUSAL))]
    unscored: Counter[str] = Counter()

    def lines() -> Iterator[list[str]]:
        for trial, (llr, decision, reliability, reason), details, refusal in zip(
            trials, rows, rows.details, rows.refusals, strict=True
        ):
            if llr == -math.inf:
                unscored[reason] += 1
            trust = "" if reliability is None else f"{reliability:.6f}"
            numbers = (f"{each:.6g}" if math.isfinite(each) else "" for each in details.tolist())
            yield [
                *(trial.cells[index] for index in own),
                repr(llr),
                decision,
                trust,
                reason,
                *numbers,
                refusal,
            ]

    write_table(path, header, lines())
    return unscored
