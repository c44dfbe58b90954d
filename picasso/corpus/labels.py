"""The one spelling of each label and column name, from those that people and other tools use."""

import re
import unicodedata

from picasso.errors import FormatError

KINDS = ("TC", "TW", "IC", "IW")  # in the order of the flags in RedDots and RSR2015 lists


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
_GENDERS = _spellings(f="female woman", m="male man")


def is_label(text: str) -> bool:
    return _squeeze(text) in _LABELS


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
    """The value as it is compared. Only labels are changed: identifiers and texts stay as they are."""
    if column == "speaker":
        return composed(value)
    if column == "gender":
        return _GENDERS.get(value.lower(), value.lower())
    if column == "kind":
        return value.upper() if value.upper() in KINDS else value.lower()
    return value.lower() if column in ("handset", "split", "decision", "reason") else value


def composed(name: str) -> str:
    """One Unicode form: macOS writes é as two characters where other systems write one."""
    return unicodedata.normalize("NFC", name)


def bare(name: str) -> str:
    """An utterance's name in one Unicode form, and without an audio file's suffix."""
    return _SUFFIX.sub("", composed(name))


def with_side(utterance: str, side: str) -> str:
    """NIST lists name a call and a side. The second side is the utterance `CALL:b`."""
    return f"{utterance}:b" if side in ("b", "B") else utterance
