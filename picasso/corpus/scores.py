"""Score files, held by column so that ten million trials fit in memory."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from picasso.corpus.columns import KEPT, Categories, Columns, count_repeats, row_keys
from picasso.corpus.labels import COLUMNS, bare, is_label
from picasso.corpus.table import NoHeaderError, parse_number, read_table
from picasso.corpus.trials import read_trial_table
from picasso.errors import FormatError
from picasso.output import StrPath, whole_file


@dataclass(frozen=True, eq=False)
class Scores:
    """Scored trials. Each array has one entry a trial; `llr` may be infinite and is never NaN."""

    llr: NDArray[np.float64]
    target: NDArray[np.bool_]
    columns: Mapping[str, Categories] = field(default_factory=dict)
    ratios: bool = True  # whether the file gave reason to take its scores for log likelihood ratios

    def __len__(self) -> int:
        return len(self.llr)

    @property
    def repeats(self) -> int:
        """How many trials have the model, utterance and prompt of an earlier one."""
        if not {"model", "utterance"} <= self.columns.keys():
            return 0
        named = (self.columns.get(name) for name in ("model", "utterance", "prompt"))
        return count_repeats(row_keys([column.codes for column in named if column is not None]))


def read_scores(path: StrPath, *, trials: StrPath | None = None, also: Sequence[str] = ()) -> Scores:
    """Read a table with `label` and `llr`.

    With `trials`, that list gives the labels and the order, and each of its trials needs a score.
    The scores may then also be Kaldi's `MODEL UTTERANCE SCORE`, or one number a line in the list's order.
    `also` names further columns to keep, where either file has them.
    """
    table = ScoreTable.read([path], trials=trials, also=also)
    kept = {name: table.columns[name] for name in (*KEPT, *also) if name in table.columns}
    return Scores(table.scores[:, 0], table.target(), kept, table.ratios[0])


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """One or more systems' scores for the same trials, which need not be labelled."""

    scores: NDArray[np.float64]  # (trials, systems)
    ratios: tuple[bool, ...]  # for each system, as in `Scores`
    columns: Mapping[str, Categories]
    listed: Columns  # the file that gave the order

    @classmethod
    def read(
        cls, paths: Sequence[StrPath], *, trials: StrPath | None = None, also: Sequence[str] = ()
    ) -> Self:
        """In the order of the trial list, or else of the first file that has labels, or else of the first."""
        tables = (
            read_table(path, required=("llr",), aliases=COLUMNS, headerless=_recognise) for path in paths
        )
        files = [Columns(table, scores=True, also=also) for table in tables]
        listed = max(files, key=lambda each: ("label" in each.columns, each.named))
        if trials is not None:
            listed = Columns(read_trial_table(trials), scores=False, also=also)
        scores, columns = [], dict(listed.columns)
        for each in files:
            if each.named and len(each.columns) == 2 and _only_zeros_and_ones(each.llr):
                raise FormatError(f"{each.table.path}: holds only 0 and 1, as a trial list does; give scores")
            order = slice(None) if each is listed else _match(listed, each)
            scores.append(each.llr[order])
            columns |= {
                n: Categories(c.codes[order], c.names) for n, c in each.columns.items() if n not in columns
            }
        return cls(np.column_stack(scores), tuple(map(_are_ratios, files)), columns, listed)

    def target(self) -> NDArray[np.bool_]:
        listed = self.listed
        if "label" not in listed.columns:
            advice = "give the trial list too" if len(listed.llr) else "use the list that has the key"
            raise FormatError(f"{listed.table.path}: no column 'label'; {advice}", settings=["trials"])
        labels = listed.columns["label"]
        if "" in labels.names:
            row = int(np.argmax(labels.codes == labels.names.index("")))
            raise listed.error(row, "no label; write target or nontarget")
        target = np.array(labels.names) == "target"
        if listed.named:
            listed.refuse_conflicts(target[labels.codes], "label")
        return target[labels.codes]


def _only_zeros_and_ones(scores: NDArray[np.float64]) -> bool:
    return bool((scores == 0).any() and (scores == 1).any() and np.isin(scores, (0, 1)).all())


def _are_ratios(scored: Columns) -> bool:
    """A header says so by the name `llr`. Without one, cosines and scores of one sign are not ratios."""
    path, aliases = scored.table.path, {other: name for other, name in COLUMNS.items() if name != "llr"}
    for name in ("llr", "score") if path.is_file() else ():  # A pipe can be read only once.
        with suppress(NoHeaderError):
            columns = read_table(path, required=(name,), aliases=aliases).columns
            if tuple("llr" if each == name else each for each in columns) == scored.table.columns:
                return name == "llr"
    finite = scored.llr[np.isfinite(scored.llr)]
    return bool((finite < 0).any() and (finite > 0).any() and (np.abs(finite) > 1).any())


def write_kaldi_scores(path: StrPath, scores: Iterable[tuple[str, str, float]]) -> None:
    """Write `MODEL UTTERANCE SCORE` lines, with no header."""
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        for model, utterance, llr in scores:
            check_kaldi_names(path, model, utterance)
            file.write(f"{model} {utterance} {float(llr)!r}\n")


def check_kaldi_names(path: StrPath, model: str, utterance: str) -> None:
    if f"{model} {utterance}".split() != [model, utterance]:
        raise FormatError(f"{path}: Kaldi allows no blank in {model!r} or {utterance!r}; write a table")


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
    if not (scored.named and listed.named):
        if len(scored) != len(listed):
            raise FormatError(
                f"{scored.table.path}: {len(scored)} scores for the {len(listed)} trials of "
                f"{listed.table.path}; give one for each, in order"
            )
        return np.arange(len(listed))
    shared = [name for name in listed.identity if name in scored.identity]
    keys = row_keys([_joint_codes(listed.columns[name], scored.columns[name]) for name in shared])
    wanted, given = np.split(keys, [len(listed)])
    order = np.argsort(given, kind="stable")
    ordered = given[order]
    places = np.searchsorted(ordered, wanted).clip(max=len(given) - 1)
    if (missing := ordered[places] != wanted).any():
        row = int(missing.argmax())
        raise listed.error(row, f"{listed.trial(row)} has no score in {scored.table.path}; score every trial")
    if repeats := count_repeats(wanted):
        if repeats > count_repeats(listed.keys()):  # Trials with different prompts would share a score.
            row = int(order[np.bincount(places).argmax()])
            problem = f"fits several trials of {listed.table.path}; use its own list"
            raise scored.error(row, f"{scored.trial(row)} {problem}")
        # The nth line of a repeated trial gets its nth score, or else its last.
        by_key = np.argsort(wanted, kind="stable")
        places[by_key] += np.arange(len(wanted)) - np.searchsorted(wanted[by_key], wanted[by_key])
        places = np.minimum(places, np.searchsorted(ordered, wanted, "right") - 1)
    spare = np.flatnonzero(np.bincount(places, minlength=len(given)) == 0)
    # A spare score is harmless only if it repeats the one before it.
    again = (spare > 0) & (ordered[spare] == ordered[spare - 1])
    for at in np.flatnonzero(~again | (scored.llr[order[spare]] != scored.llr[order[spare - 1]]))[:1]:
        row = int(order[spare[at]])
        problem = "has more scores than lines in" if again[at] else "is not in"
        raise scored.error(row, f"{scored.trial(row)} {problem} {listed.table.path}; use its own list")
    return order[places]


def _joint_codes(ours: Categories, theirs: Categories) -> NDArray[np.int32]:
    """The codes of both columns, one after the other. One may write `call.sph` where the other has `call`."""
    names = [*ours.names, *theirs.names]
    merged = Categories.of(names)
    if len(merged.names) > len(ours.names) and all(
        len(set(map(bare, column.names))) == len(column.names) for column in (ours, theirs)
    ):
        merged = Categories.of(map(bare, names))
    return np.concatenate([merged.codes[ours.codes], merged.codes[len(ours.names) :][theirs.codes]])
