"""Trial lists: ours, and those of Kaldi, VoxCeleb, NIST, SdSV, RedDots and RSR2015."""

from collections.abc import Container, Iterable, Iterator, Mapping
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from picasso.corpus.labels import COLUMNS, KINDS, canonical, composed, is_label, parse_label, with_side
from picasso.corpus.table import Row, Table, read_table, write_table
from picasso.corpus.utterance import Corpus
from picasso.errors import FormatError
from picasso.output import StrPath

TRIAL_COLUMNS = ("model", "utterance", "label", "kind")
_FLAGGED = ("model", "utterance", *(kind.lower() for kind in KINDS))


class Trial(NamedTuple):
    """One comparison. What the list does not give is the empty string."""

    model: str
    utterance: str
    label: str = ""  # "target" or "nontarget"
    kind: str = ""  # TC, IC, TW or IW
    prompt: str = ""
    cells: tuple[str, ...] = ()  # under the list's own columns
    line: int = 0


class TrialList:
    """A list's own `columns`, and its trials, read from the file each time it is iterated.

    After a whole pass, `repeats` is the number of lines that repeat an earlier trial.
    """

    def __init__(self, path: StrPath, corpus: Corpus | None, enrolments: Container[str] | None) -> None:
        self._unread = [read_trial_table(path)]  # kept for the first pass, since a pipe opens only once
        self._corpus, self._enrolments = corpus, enrolments
        self.path = Path(path)
        self.columns = self._unread[0].columns
        self.repeats = 0

    def __iter__(self) -> Iterator[Trial]:
        table = self._unread.pop() if self._unread else read_trial_table(self.path)
        names = (*TRIAL_COLUMNS, "prompt", "side")
        pick = itemgetter(*(table.columns.index(name) if name in table.columns else -1 for name in names))
        shared: dict[str, str] = {}  # one copy of each name, however many trials hold it
        lines: dict[tuple[str, str, str], int] = {}  # A trial's first line, negated if it is a target.
        repeats = 0
        for line, cells in table:
            model, utterance, label, kind, prompt, side = pick([*cells, ""])
            try:
                model, utterance = self._resolve(model, with_side(utterance, side))
                label, kind = label and parse_label(label), kind if kind in KINDS else canonical("kind", kind)
            except FormatError as error:
                raise table.error(line, error) from None
            model, utterance = shared.setdefault(model, model), shared.setdefault(utterance, utterance)
            signed = -line if label == "target" else line
            first = lines.setdefault((model, utterance, prompt), signed)
            if first * signed < 0:
                raise table.error(
                    line, f"{model!r} against {utterance!r} has another label on line {abs(first)}; keep one"
                )
            repeats += first != signed
            yield Trial(model, utterance, label, kind, prompt, tuple(cells), line)
        if not lines:
            raise FormatError(f"{self.path}: no trials below the header")
        self.repeats = repeats
        enrolled = self._enrolments if isinstance(self._enrolments, Mapping) and not label else {}
        if enrolled and all(utterance in enrolled[model] for model, utterance, _ in lines):
            raise FormatError(f"{self.path}: lists only the models' own enrolment takes; give the trial list")

    def _resolve(self, model: str, utterance: str) -> tuple[str, str]:
        enrolled = self._enrolments
        if enrolled is not None and model not in enrolled and (model := composed(model)) not in enrolled:
            raise FormatError(f"the model {model!r} is not in the enrolment list; add it or correct the name")
        if self._corpus is None:
            return model, utterance
        if self._enrolments is None:
            try:
                model = self._corpus.resolve(model)
            except FormatError as error:
                raise FormatError(f"with no enrolment list a model is an utterance, but {error}") from None
        return model, self._corpus.resolve(utterance)


def read_trials(
    path: StrPath, *, corpus: Corpus | None = None, enrolments: Container[str] | None = None
) -> TrialList:
    """Open a trial list, whose format is recognised from its content.

    With `corpus`, each trial's `utterance` is an identifier in it. With `enrolments`, each `model` is in
    those. With a corpus and no enrolments, as for VoxCeleb, `model` is the identifier of its one take.
    """
    return TrialList(path, corpus, enrolments)


def read_trial_table(path: StrPath) -> Table:
    """Any trial list as a table with our column names, and with `label` and `kind` where they follow."""
    table = read_table(path, required=("model", "utterance"), aliases=COLUMNS, headerless=_recognise)
    if table.columns == _FLAGGED:
        table = Table(table.path, ("model", "utterance", "kind"), _from_flags(table))
    if "kind" not in table.columns or "label" in table.columns:
        return table
    at = table.columns.index("kind")
    labels = {kind: parse_label(kind) for kind in KINDS}
    rows = ((n, [*cells[:at], labels.get(cells[at].upper(), ""), *cells[at:]]) for n, cells in table)
    return Table(table.path, (*table.columns[:at], "label", *table.columns[at:]), rows)


def _recognise(cells: list[str]) -> tuple[str, ...] | None:
    if len(cells) == 6 and {flag.upper() for flag in cells[2:]} <= {"Y", "N"}:
        return _FLAGGED
    if len(cells) == 4 and is_label(cells[2]) and cells[3].upper() in KINDS:
        return TRIAL_COLUMNS
    if len(cells) == 3 and cells[2].upper() in KINDS:
        return "model", "utterance", "kind"
    if len(cells) == 3 and is_label(cells[2]):
        return "model", "utterance", "label"
    if len(cells) == 3 and is_label(cells[0]):
        return "label", "model", "utterance"
    return ("model", "utterance") if len(cells) == 2 == len(" ".join(cells).split()) else None


def _from_flags(table: Table) -> Iterator[Row]:
    for line, cells in table:
        flags = [flag.upper() for flag in cells[2:]]
        if sorted(flags) != ["N", "N", "N", "Y"]:
            raise table.error(line, f"the flags {','.join(flags)} name no kind; one must be Y and three N")
        yield line, [cells[0], cells[1], KINDS[flags.index("Y")]]


def write_trials(path: StrPath, trials: Iterable[Trial]) -> int:
    """Write each trial's model, utterance, label and kind, and return how many there were."""
    return write_table(path, TRIAL_COLUMNS, (trial[:4] for trial in trials))
