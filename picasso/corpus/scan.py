"""A corpus from a folder of recordings whose paths hold their labels."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from picasso.corpus.labels import LABELS, canonical_labels, is_audio
from picasso.corpus.manifest import from_row
from picasso.corpus.protocol import natural_order
from picasso.corpus.utterance import Corpus
from picasso.errors import FormatError, SettingError
from picasso.output import StrPath

# What systems leave in folders, and the long noise recordings of Speech Commands, which are no one's takes.
_IGNORED = (".", "__MACOSX", "_background_noise_")


@dataclass(frozen=True)
class Scan:
    corpus: Corpus
    unmatched: tuple[str, ...]  # files of audio, or with the takes' suffix, which the pattern does not fit
    ambiguous: tuple[str, ...]  # utterances that it fits in several ways; earlier fields took the most


def scan_folder(
    folder: StrPath,
    pattern: str,
    *,
    eval_share: float | None = None,
    raw_format: str | None = None,
    seed: int = 0,
) -> Scan:
    """Label the files that fit a pattern such as `{text}/{speaker}_{take}.wav`. No audio is opened.

    Each `{field}` becomes a column; `*` skips part of a name, and `**/` any folders. An utterance's
    identifier is its path without the suffix. In identifiers and speakers, `_` stands for each space, which
    Kaldi would not accept. With `eval_share`, that share of the speakers gets the split `eval`, and the
    others `train`.
    """
    folder = Path(folder).resolve()
    if not folder.is_dir():
        raise FormatError(f"{folder}: not a folder; give the one that holds the recordings")
    greedy, lazy = _compile(pattern, "[^/]+"), _compile(pattern, "[^/]+?")
    rows, others, ambiguous = [], [], []
    for name in sorted(list_files(folder), key=natural_order):
        if not (match := greedy.fullmatch(name)):
            others.append(name)
            continue
        if re.search("[\ud800-\udfff]", name):
            raise FormatError(f"{folder}: the name {name!r} is not UTF-8; rename the file")
        try:
            fields = canonical_labels(match.groupdict())
        except FormatError as error:
            raise FormatError(f"{folder / name}: {error}", settings=["pattern"]) from None
        row = {"utterance": name.removesuffix(PurePosixPath(name).suffix), "path": name}
        rows.append(
            row | dict.fromkeys(LABELS, "") | fields | ({"raw_format": raw_format} if raw_format else {})
        )
        if (other := lazy.fullmatch(name)) and other.groups() != match.groups():
            ambiguous.append(rows[-1])
    if not rows:
        example = f"one of its files is {others[len(others) // 2]!r}" if others else "it holds no files"
        raise FormatError(f"{folder}: no file fits the pattern {pattern!r}; {example}", settings=["pattern"])
    for column in ("utterance", "speaker"):
        keys = kaldi_keys(row[column] for row in rows)
        for row in rows:
            row[column] = keys[row[column]]

    if eval_share is not None:
        if "speaker" not in greedy.groupindex or "split" in greedy.groupindex:
            raise SettingError(
                "a share of eval speakers needs a pattern with {speaker} and without {split}",
                settings=["eval_share", "pattern"],
            )
        chosen = _eval_speakers((row["speaker"] for row in rows), eval_share, seed)
        for row in rows:
            row["split"] = "eval" if row["speaker"] in chosen else "train"
    suffixes = {PurePosixPath(row["path"]).suffix.lower() for row in rows}
    unmatched = tuple(
        name for name in others if is_audio(name) or PurePosixPath(name).suffix.lower() in suffixes
    )
    corpus = Corpus(folder.name, (from_row(row, folder) for row in rows))
    return Scan(corpus, unmatched, tuple(row["utterance"] for row in ambiguous))


def match_names(names: Iterable[str], pattern: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each name that fits a pattern of `scan_folder`, with its fields."""
    compiled = _compile(pattern, "[^/]+")
    return ((name, match.groupdict()) for name in names if (match := compiled.fullmatch(name)))


def kaldi_keys(names: Iterable[str]) -> dict[str, str]:
    """Each name as a key that Kaldi accepts. Good names stay as they are, and different names stay apart."""
    keys = {name: "".join(c if c.isprintable() and c != " " else "_" for c in name) for name in names}
    taken = {name for name, key in keys.items() if name == key}
    for name, key in keys.items():
        if key != name:
            while key in taken:
                key += "_"
            keys[name] = key
            taken.add(key)
    return keys


def _compile(pattern: str, field: str) -> re.Pattern[str]:
    parts, seen = [], set()
    for piece in re.split(r"(\{[^{}]*\}|\*\*/|\*+)", pattern.replace("\\", "/").removeprefix("./")):
        name = piece[1:-1].strip().lower()
        if piece[:1] == "{" and piece[-1] == "}" and name.isidentifier() and name != "path":
            parts.append(f"(?P={name})" if name in seen else f"(?P<{name}>{field})")
            seen.add(name)
        elif "{" in piece or "}" in piece:
            raise SettingError(
                f"{piece!r} in the pattern is no field; write one such as {{speaker}} or {{text}}",
                settings=["pattern"],
            )
        elif piece.startswith("*"):
            parts.append("(?:[^/]+/)*" if piece == "**/" else "[^/]*")
        else:
            parts.append(re.escape(piece))
    return re.compile("".join(parts), re.IGNORECASE)


def list_files(folder: Path) -> Iterator[str]:
    """The paths below a folder, relative to it, without hidden files."""

    def refuse(error: OSError) -> None:
        raise FormatError(f"{error.filename}: cannot be listed: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(parent)
        above = {path.resolve() for path in (here, *here.parents)}  # a link to one of these would loop
        folders[:] = [f for f in folders if not f.startswith(_IGNORED) and (here / f).resolve() not in above]
        yield from ((here / f).relative_to(folder).as_posix() for f in files if not f.startswith("."))


def _eval_speakers(speakers: Iterable[str], share: float, seed: int) -> set[str]:
    if not 0 <= share <= 1:
        raise SettingError(
            f"the share of eval speakers is {share}; give a fraction from 0 to 1, such as 0.3",
            settings=["eval_share"],
        )
    ranked = sorted(set(speakers), key=lambda speaker: hashlib.sha256(f"{seed}/{speaker}".encode()).digest())
    return set(ranked[: max(round(share * len(ranked)), int(share > 0))])
