"""Enrolment lists: ours and NIST's, with a row for each take, and those with a line for each model."""

import re
from collections.abc import Iterator, Mapping, Sequence

from picasso.corpus.cells import column_name
from picasso.corpus.labels import COLUMNS, composed, is_nontarget, with_side
from picasso.corpus.table import NoHeaderError, read_lines, read_table, write_table
from picasso.corpus.utterance import Corpus
from picasso.errors import FormatError
from picasso.output import StrPath

Enrolments = dict[str, tuple[str, ...]]
_AS_TRIALS = "as in a list of trials; give the enrolment list"


def read_enrolments(path: StrPath, corpus: Corpus) -> Enrolments:
    """Each model's takes, as identifiers in `corpus`. The list's format is recognised from its content."""
    models: dict[str, dict[str, int]] = {}
    for line, model, name in _takes(path):
        try:
            take = corpus.resolve(name)
        except FormatError as error:
            raise FormatError(f"{path}, line {line}: {error}") from None
        takes = models.setdefault(composed(model), {})
        if take in takes:
            raise FormatError(
                f"{path}, line {line}: {model!r} has {name!r} on line {takes[take]} too; keep one"
            )
        takes[take] = line
    if not models:
        raise FormatError(f"{path}: no models below the header")
    spellings: dict[tuple[str, str, str], str] = {}
    for model, takes in models.items():
        first = corpus[next(iter(takes))]
        other = spellings.setdefault((model.casefold(), first.speaker, first.phrase), model)
        if first.speaker and other != model:
            raise FormatError(
                f"{path}, line {takes[first.id]}: the models {other!r} and {model!r} differ only in letter "
                "case, and have one speaker and text; spell one model one way, or give two different names"
            )
    mixed = [model for model, takes in models.items() if len({corpus[id].speaker for id in takes} - {""}) > 1]
    if mixed and len(set().union(*models.values())) < sum(map(len, models.values())):
        raise FormatError(f"{path}: models share takes, and {mixed[0]!r} has several speakers, {_AS_TRIALS}")
    return {model: tuple(takes) for model, takes in models.items()}


def _takes(path: StrPath) -> Iterator[tuple[int, str, str]]:
    try:
        table = read_table(path, required=("model", "utterance"), aliases=COLUMNS)
    except NoHeaderError:
        yield from _takes_by_model(path)
        return
    yield from ((line, *take) for line, take in table.parsed(_take))


def _take(row: dict[str, str]) -> tuple[str, str]:
    if "llr" in row or any(is_nontarget(row.get(name, "")) for name in ("label", "kind")):
        raise FormatError(f"has a score or a nontarget, {_AS_TRIALS}")
    return row["model"], with_side(row["utterance"], row.get("side", ""))


def _takes_by_model(path: StrPath) -> Iterator[tuple[int, str, str]]:
    """`MODEL TAKE TAKE...`: Kaldi's spk2utt, a .trn of RedDots or RSR2015, or SdSV's model_enrollment.txt."""
    first_take = 1
    for line, text in read_lines(path):
        fields = re.findall(r'[^\s,;"]+', text)
        if not fields or fields[0].startswith("#"):
            continue
        if COLUMNS.get(column_name(fields[0])) == "model":  # SdSV puts a phrase and a gender before the takes
            first_take = next((i for i, name in enumerate(fields) if "file" in name.lower()), 0)
            if not first_take:
                raise FormatError(f"{path}: no column 'utterance'; the header must name model, utterance")
        elif len(fields) <= first_take:
            raise FormatError(f"{path}, line {line}: {fields[0]!r} has no takes; write `MODEL TAKE TAKE...`")
        else:
            yield from ((line, fields[0], take) for take in fields[first_take:])


def write_enrolments(path: StrPath, enrolments: Mapping[str, Sequence[str]]) -> None:
    rows = ((model, take) for model, takes in enrolments.items() for take in takes)
    write_table(path, ("model", "utterance"), rows)
