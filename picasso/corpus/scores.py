"""Score files, held by column so that ten million trials fit in memory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from picasso.corpus.columns import KEPT, Categories, Columns, row_keys
from picasso.corpus.labels import COLUMNS, is_label, parse_label
from picasso.corpus.table import StrPath, parse_number, read_table
from picasso.corpus.trials import read_trial_table
from picasso.errors import FormatError
from picasso.output import whole_file


@dataclass(frozen=True, eq=False)
class Scores:
    """Scored trials. Each array has one entry a trial; `llr` may be infinite and is never NaN."""

    llr: NDArray[np.float64]
    target: NDArray[np.bool_]
    columns: Mapping[str, Categories] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.llr)


def read_scores(path: StrPath, *, trials: StrPath | None = None) -> Scores:
    """Read a table with `label` and `llr`.

    With `trials`, that list gives the labels and the order, and each of its trials needs exactly one score.
    The scores may then also be Kaldi's `MODEL UTTERANCE SCORE`, or one number a line in the list's order.
    """
    scored = Columns(read_table(path, required=("llr",), aliases=COLUMNS, headerless=_recognise), scores=True)
    labelled, llr, columns = scored, scored.llr, scored.columns
    if trials is not None:
        labelled = Columns(read_trial_table(trials), scores=False)
        order = _match(labelled, scored)
        llr = llr[order]
        columns = {
            name: Categories(c.codes[order], c.names) for name, c in columns.items()
        } | labelled.columns
    if "label" not in labelled.columns:
        advice = "give the trial list with --trials" if trials is None else "use the list that has the key"
        raise FormatError(f"{labelled.table.path}: no column 'label'; {advice}")
    labels = labelled.columns["label"]
    target = np.zeros(len(labels.names), bool)
    for code, name in enumerate(labels.names):
        try:
            target[code] = parse_label(name) == "target"
        except FormatError as error:
            raise labelled.error(int(np.argmax(labels.codes == code)), error) from None
    return Scores(llr, target[labels.codes], {name: columns[name] for name in KEPT if name in columns})


def write_kaldi_scores(path: StrPath, scores: Iterable[tuple[str, str, float]]) -> None:
    """Write `MODEL UTTERANCE SCORE` lines, with no header."""
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        for model, utterance, llr in scores:
            if f"{model} {utterance}".split() != [model, utterance]:
                raise FormatError(
                    f"{path}: Kaldi allows no blank in {model!r} or {utterance!r}; write a table"
                )
            file.write(f"{model} {utterance} {float(llr)!r}\n")


def _recognise(cells: list[str]) -> tuple[str, ...] | None:
    def is_number(cell: str) -> bool:
        try:
            parse_number(cell)
        except FormatError:
            return cell.lower().lstrip("-") == "nan"  # to be refused as such, with its line
        return True

    shapes = [
        ("llr",),
        ("llr", "label"),  # the input of Kaldi's compute-eer
        ("model", "utterance", "llr"),
        ("llr", "model", "utterance"),
        ("model", "utterance", "llr", "label"),
    ]
    for shape in shapes:
        row = dict(zip(shape, cells, strict=False))
        if len(shape) == len(cells) and is_number(row["llr"]) and is_label(row.get("label", "target")):
            return shape
    return None


def _match(listed: Columns, scored: Columns) -> NDArray[np.intp]:
    """The row of the score of each listed trial."""
    if not scored.named:
        if len(scored) != len(listed):
            raise FormatError(
                f"{scored.table.path}: {len(scored)} scores for the {len(listed)} trials of "
                f"{listed.table.path}; give one for each, in order"
            )
        return np.arange(len(listed))
    both = []
    for name in (name for name in listed.identity if name in scored.identity):
        ours, theirs = listed.columns[name], scored.columns[name]
        merged = Categories.of((*ours.names, *theirs.names)).codes
        both.append(np.concatenate([ours.codes, merged[len(ours.names) :][theirs.codes]]))
    wanted, given = np.split(row_keys(both), [len(listed)])
    del both
    order = np.argsort(given)
    order = order[np.searchsorted(given[order], wanted).clip(max=len(given) - 1)]
    if (missing := given[order] != wanted).any():
        row = int(missing.argmax())
        raise listed.error(row, f"{listed.trial(row)} has no score in {scored.table.path}; score every trial")
    if (wrong := (uses := np.bincount(order, minlength=len(given))) != 1).any():
        row = int(wrong.argmax())
        problem = "fits several trials of" if uses[row] else "is not in"
        raise scored.error(row, f"{scored.trial(row)} {problem} {listed.table.path}; use its own list")
    return order
