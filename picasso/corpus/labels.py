"""The one spelling of each label and column name, from those that people and other tools use."""

import re
import unicodedata
from typing import NamedTuple

from picasso.corpus.cells import column_name
from picasso.errors import FormatError

KINDS = ("TC", "TW", "IC", "IW")  # in the order of the flags in RedDots and RSR2015 lists
LABELS = ("speaker", "text", "session", "gender", "handset", "split")  # of a manifest


def _spellings(**names: str) -> dict[str, str]:
    return {other: name for name, others in names.items() for other in [name, *others.split()]}


COLUMNS = _spellings(
    model="modelid model_id",
    utterance="utterance_id utt utt_id segment segmentid segment_id evaluation_file_id test_file_id",
    path="file filename file_name file_path",
    speaker="speaker_id",
    gender="sex",
    label="targettype target_type",
    kind="trial_type",
    llr="score",
)
_LABELS = _spellings(
    target="tgt true yes y 1 1.0 1,0 genuine client tc",
    nontarget="imp impostor imposter false no n 0 0.0 0,0 tw ic iw",
)
# Only these count as a suffix, since identifiers such as `call.a` and `call.b` have points too.
_SUFFIX = re.compile(
    r"\.(?:aac|aif[cf]?|al|alaw|amr|au|caf|flac|gsm|m4a|mka|mp[34]|nist|og[ag]|opus|pcm|raw|sph|ul|ulaw|w64|wav"
    r"|webm|wma|wv[12]?)(?=(:b)?$)",
    re.IGNORECASE,
)
_UNSTATED = ("", "-", "?", "n/a", "na", "nan", "none", "null", "unknown")


class _Words(NamedTuple):
    """What a column of fixed words may hold."""

    advice: str
    spellings: dict[str, str]
    others: str = "(?!)"  # a pattern of further values, which stay as they are


_WORDS = {
    "gender": _Words(
        "f, m or other, or leave it empty",
        _spellings(
            f="female woman w female_feminine", m="male man male_masculine", other="x d nonbinary non-binary"
        )
        | {"u": ""},
        r"\d",
    ),
    "split": _Words(
        "train, eval, dev, test or unused, or keep groups of your own in another column",
        _spellings(train="training", eval="evaluation"),
        r"(dev|development|test|testing|val|valid|validation|fold|enroll?|cohort|world|background|unused)"
        r"(\d+|[-_]\w+)?",
    ),
    "kind": _Words("TC, IC, TW or IW, or rename the column", {kind.lower(): kind for kind in KINDS}),
    "decision": _Words(
        "accept, reject or repeat, or rename the column",
        _spellings(accept="accepted t true yes y 1", reject="rejected f false no n 0", repeat=""),
    ),
    "side": _Words("a or b", _spellings(a="1", b="2")),
}


def known_as(column: str) -> str:
    """A column's name as tables are read with it."""
    return COLUMNS.get(name := column_name(column), name)


def is_label(text: str) -> bool:
    return _squeeze(text) in _LABELS


def is_nontarget(text: str) -> bool:
    return _LABELS.get(_squeeze(text)) == "nontarget"


def parse_label(text: str) -> str:
    """`target` or `nontarget`."""
    if text in ("target", "nontarget"):
        return text
    if not is_label(text):
        raise FormatError(f"the label {text!r} is unknown; write target or nontarget")
    return _LABELS[_squeeze(text)]


def _squeeze(text: str) -> str:
    return text.lower().replace("non-", "non").replace("non_", "non").replace("non ", "non")


def canonical(column: str, value: str) -> str:
    """The value as it is compared. Identifiers stay as they are, and a text's blanks become single spaces.

    An unknown value in a column of fixed words is a `FormatError`, to which the caller adds the place.
    """
    if column == "speaker":
        return composed(value)
    if column == "text":
        return " ".join(value.split())
    if column not in _WORDS:
        return value.lower() if column in ("handset", "reason") else value
    words, word = _WORDS[column], value.lower()
    if word in words.spellings:
        return words.spellings[word]
    if word in _UNSTATED:
        return ""
    if re.fullmatch(words.others, word):
        return word
    raise FormatError(f"the {column} {value!r} is unknown; write {words.advice}")


def canonical_labels(row: dict[str, str]) -> dict[str, str]:
    """A manifest's row. A column that is fixed only in other tables, such as `kind`, is the user's own."""
    return row | {name: canonical(name, row[name]) for name in LABELS if name in row}


def composed(name: str) -> str:
    """One Unicode form: macOS writes é as two characters where other systems write one."""
    return unicodedata.normalize("NFC", name)


def is_audio(name: str) -> bool:
    """Whether a file's suffix is one of audio."""
    return bool(_SUFFIX.search(name))


def bare(name: str) -> str:
    """An utterance's name in one Unicode form, and without an audio file's suffix."""
    return _SUFFIX.sub("", composed(name))


def with_side(utterance: str, side: str) -> str:
    """NIST lists name a call and a side. The second side is the utterance `CALL:b`."""
    return f"{utterance}:b" if side and canonical("side", side) == "b" else utterance
