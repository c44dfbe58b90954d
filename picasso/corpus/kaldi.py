"""Kaldi data directories: `wav.scp`, and the files beside it that cut and label its recordings."""

import math
import os
import re
import secrets
from collections.abc import Callable, Container, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from picasso.corpus.labels import canonical, composed
from picasso.corpus.sources import split_offset
from picasso.corpus.table import parse_number, read_lines
from picasso.corpus.utterance import Corpus, Segment, Utterance
from picasso.errors import FormatError

T = TypeVar("T")
Span = tuple[str, Segment | None, int | None]  # a recording, the times in it, and the channel

FILES = ("wav.scp", "segments", "reco2file_and_channel", "utt2spk", "text", "spk2gender")


def read_keyed(path: Path, parse: Callable[[str, str], T]) -> Iterator[tuple[str, T]]:
    """Kaldi's `key rest of the line` files: each key, and what `parse` makes of the key and the rest."""
    lines: dict[str, int] = {}
    for line, text in read_lines(path):
        if fields := text.split(maxsplit=1):
            key, value = fields[0], "".join(fields[1:]).strip()
            try:
                if "\0" in text:
                    raise FormatError("not text; the file may be damaged")
                if (first := lines.setdefault(key, line)) != line:
                    raise FormatError(f"{key!r} is on line {first} too; keep one")
                yield key, parse(key, value)
            except FormatError as error:
                raise error.about(f"{path}, line {line}") from None


def locate(name: str, listed_in: Path) -> Path:
    """Kaldi's paths start where its recipe runs: the working folder, or one at or above `data/NAME`."""
    name = name.replace("\\", "/")
    places = [folder / name for folder in (Path.cwd(), *listed_in.resolve().parents[:3])]
    return next((place for place in places if os.path.lexists(place)), places[0])


def read_data_directory(folder: Path, *, allow_commands: bool = False) -> Corpus:
    def read(name: str, parse: Callable[[str, str], T]) -> dict[str, T]:
        return dict(read_keyed(folder / name, parse)) if (folder / name).exists() else {}

    def labels(name: str, column: str, known: Container[str]) -> dict[str, str]:
        return dict(read(name, partial(_label, column, known)).values())

    scp = (folder / "wav.scp").absolute()
    recordings = dict(read_keyed(scp, partial(_source, scp, allow_commands)))
    spans: dict[str, Span] = {key: (key, None, None) for key in recordings}
    if (folder / "segments").exists():
        spans = read("segments", lambda _, value: _span(value, recordings))
    if not spans:
        raise FormatError(f"{folder}: no utterances in wav.scp or segments")
    speakers, texts = labels("utt2spk", "speaker", spans), labels("text", "text", spans)
    genders = labels("spk2gender", "gender", set(speakers.values()))
    sides = read("reco2file_and_channel", lambda _, value: _side(value))
    reading = secrets.token_hex(8)
    utterances = []
    for key, (recording, segment, channel) in spans.items():
        path, offset, command = recordings[recording]
        speaker, text = speakers.get(key, ""), texts.get(key, "")
        gender = genders.get(speaker, "")
        row = {"utterance": key, "path": str(path), "speaker": speaker, "text": text, "gender": gender}
        if segment:
            row |= {"recording": recording, "start": repr(segment[0]), "end": repr(segment[1] or -1)}
        side = None if channel else sides.get(recording)
        if channel or side:
            row["channel"] = "ab"[side - 1] if side else str(channel)
        utterances.append(
            Utterance(
                key,
                path,
                speaker,
                text,
                gender=gender,
                columns=row,
                segment=segment,
                channel=channel or side,
                side=bool(side),
                command=command,
                offset=offset,
                reading=reading if command and segment else "",
            )
        )
    return Corpus(folder.resolve().name, utterances)


def _source(scp: Path, allow_commands: bool, key: str, value: str) -> tuple[Path, int | None, str | None]:
    """An utterance's `path`, `offset` and `command`."""
    if not value.rstrip("|"):
        raise FormatError(f"{key!r} has no file; write `RECORDING PATH`")
    if not value.endswith("|"):
        name, offset = split_offset(str(locate(value, scp)), scp.parent)
        return Path(name) if offset is None else locate(value.rpartition(":")[0], scp), offset, None
    if not allow_commands:
        raise FormatError(
            f"{key!r} is a command; if you trust it, allow commands", settings=["allow_commands"]
        )
    return scp, None, value[:-1]


def _span(value: str, recordings: Container[str]) -> Span:
    """The recording, the times and the channel. Kaldi counts channels from 0, and we count from 1."""
    fields = value.split()
    if len(fields) not in (3, 4) or not all(re.fullmatch(r"[0-9]{1,2}", field) for field in fields[3:]):
        raise FormatError("write `UTTERANCE RECORDING START END`, and then any channel, counted from 0")
    if fields[0] not in recordings:
        raise FormatError(f"the recording {fields[0]!r} is not in wav.scp")
    return fields[0], parse_segment(fields[1], fields[2]), int(fields[3]) + 1 if fields[3:] else None


def _side(value: str) -> int:
    """A recording's side of its call, from `FILE A`. Some corpora write 1 and 2."""
    if (side := "".join(value.split()[1:]).lower()) not in ("a", "b", "1", "2"):
        raise FormatError("write `RECORDING FILE A` or `RECORDING FILE B`")
    return 1 if side in ("a", "1") else 2


def parse_segment(start: str, end: str) -> Segment:
    """Times in seconds. An end of -1 is the end of the recording."""
    first, last = parse_number(start), parse_number(end)
    if not 0 <= first < (math.inf if last == -1 else last):
        raise FormatError(f"no audio lies from {start} s to {end} s; correct the times")
    return first, None if last in (-1, math.inf) else last


def _label(column: str, known: Container[str], key: str, value: str) -> tuple[str, str]:
    """The key as the other files spell it, and its label."""
    if key not in known and (key := composed(key)) not in known:
        raise FormatError(f"{key!r} is unknown to the other files; correct or remove it")
    return key, canonical(column, " ".join(value.split()))
