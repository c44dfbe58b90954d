"""Who is in each trial: labels from a manifest, the speaker behind a model, and resampling by speaker."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from picasso.corpus import Categories, Corpus, Scores
from picasso.errors import FormatError

LABELS = ("speaker", "gender", "handset")
# Resamples are taken in batches of about this many numbers, which bounds the memory.
BATCH_NUMBERS = 4_000_000

Rows = NDArray[np.bool_] | slice  # some of the trials


def with_labels(scores: Scores, corpus: Corpus, *, also: Sequence[str] = ()) -> Scores:
    """Add each test's speaker, gender, handset and columns in `also`, where the scores lack them."""
    if "utterance" not in scores.columns:
        raise FormatError(f"the scores have no column 'utterance' to look up in {corpus.name}; add one")
    tests = scores.columns["utterance"]
    utterances = [corpus[corpus.resolve(name)] for name in tests.names]
    columns = dict(scores.columns)
    for label in (*LABELS, *also):
        values = Categories.of(
            getattr(each, label) if label in LABELS else each.columns.get(label, "") for each in utterances
        )
        if any(values.names) and not (label in columns and any(columns[label].names)):
            columns[label] = Categories(values.codes[tests.codes], values.names)
    return replace(scores, columns=columns)


@dataclass(frozen=True, eq=False)
class Speakers:
    """The distinct pairs of a model's speaker and a test's speaker, and each trial's pair.

    A model's speaker is that of its target trials; where that is unknown, the model stands for one. A test's
    unknown speaker is given as the model's, so that the trial depends on one draw alone.
    """

    unit: str  # "speakers", or "models" if no speaker is known
    names: tuple[str, ...]  # sorted, so that draws do not depend on the order of the trials
    model: NDArray[np.intp]  # (pairs,), into names
    test: NDArray[np.intp]  # (pairs,), into names
    pair: NDArray[np.int32]  # (trials,)

    @classmethod
    def of(cls, scores: Scores) -> Self | None:
        """None if the scores name no models."""
        if "model" not in scores.columns:
            return None
        models = scores.columns["model"]
        tests = scores.columns.get("speaker") or Categories(np.zeros(len(scores), np.int32), ("",))
        known = scores.target & np.array([bool(name) for name in tests.names])[tests.codes]
        owner = np.full(len(models.names), -1)
        np.maximum.at(owner, models.codes[known], tests.codes[known])
        # The flag keeps a model apart from a speaker of the same name.
        owners = [
            (tests.names[code], False) if code >= 0 else (name, True)
            for name, code in zip(models.names, owner, strict=True)
        ]
        people = sorted({*owners, *((name, False) for name in tests.names if name)})
        index = {person: number for number, person in enumerate(people)}
        keys = np.array([index[person] * (len(people) + 1) for person in owners])[models.codes]
        keys += np.array([index.get((name, False), len(people)) for name in tests.names])[tests.codes]
        pairs, pair = np.unique(keys, return_inverse=True)
        model, test = np.divmod(pairs, len(people) + 1)
        return cls(
            "speakers" if any(tests.names) else "models",
            tuple(name for name, _ in people),
            model,
            np.where(test < len(people), test, model),
            pair.astype(np.int32),
        )

    def among(self, rows: Rows) -> Self:
        """The same pairs, with only these trials."""
        return replace(self, pair=self.pair[rows])

    def clients(self, target: NDArray[np.bool_]) -> int:
        """How many speakers have a target trial."""
        return len(np.unique(self.model[self.pair[target]]))

    def tally(self, rows: Rows, bins: NDArray[np.intp], count: int) -> Any:
        """Sparse (count, pairs): how many of these trials each pair has in each bin. `bins` is by trial."""
        from scipy.sparse import csr_array

        places = bins.astype(np.int32), self.pair[rows]
        return csr_array((np.ones(len(bins)), places), shape=(count, len(self.model)))

    def draws(self, resamples: int, bins: int) -> Iterator[tuple[int, NDArray[np.float64]]]:
        """Batches of resamples: the first one's number, and (pairs, batch) how often each pair occurs.

        Speakers are drawn with replacement. The seed is fixed, so systems on the same trials are paired.
        """
        rng, size = np.random.default_rng(0), len(self.names)
        batch = max(1, BATCH_NUMBERS // max(len(self.model), bins, size))
        for start in range(0, resamples, batch):
            drawn = (rng.integers(size, size=size) for _ in range(min(batch, resamples - start)))
            counts = np.column_stack([np.bincount(each, minlength=size) for each in drawn]).astype(np.float64)
            weights = counts[self.test]
            weights[self.test == self.model] = 1.0
            weights *= counts[self.model]
            yield start, weights


def fingerprint(scores: Scores) -> int:
    """A number that is the same for the same trials and labels, in any order."""
    mixed = scores.target.astype(np.uint64)
    for name in ("model", "utterance", "kind", "speaker"):
        if column := scores.columns.get(name):
            hashes = [zlib.crc32(value.encode(errors="replace")) for value in column.names]
            mixed += np.array(hashes, np.uint64)[column.codes]
            mixed *= np.uint64(0x9E3779B97F4A7C15)  # odd, with well-spread bits
            mixed ^= mixed >> np.uint64(32)
    return int(mixed.sum())
