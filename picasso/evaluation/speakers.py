"""Who is in each trial: labels from a manifest, the speaker behind a model, and resampling by speaker."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.corpus import Categories, Corpus, Scores
from picasso.errors import FormatError

LABELS = ("speaker", "gender", "handset")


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

    def draw(self, rng: np.random.Generator, resamples: int) -> NDArray[np.float64]:
        """How often each pair occurs when the speakers are drawn with replacement: (pairs, resamples)."""
        size = len(self.names)
        counts = np.column_stack(
            [np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(resamples)]
        ).astype(np.float64)
        weights = counts[self.test]
        weights[self.test == self.model] = 1.0
        weights *= counts[self.model]
        return weights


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
