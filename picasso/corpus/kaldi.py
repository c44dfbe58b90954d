"""Kaldi data directories: `wav.scp`, and the files beside it that cut and label its recordings."""

import math
import os
import re
import secrets
from collections.abc import Container
from pathlib import Path

from picasso.corpus.labels import canonical, composed
from picasso.corpus.sources import split_offset
from picasso.corpus.table import parse_number, read_lines
from picasso.corpus.utterance import Corpus, Segment, Utterance
from picasso.errors import FormatError

FILES = ("wav.scp", "segments", "reco2file_and_channel", "utt2spk", "text", "spk2gender")


def read_keyed(path: Path) -> dict[str, tuple[int, str]]:
    """Kaldi's `key rest of the line` files: each key's line number and value."""
    entries: dict[str, tuple[int, str]] = {}
    for line, text in read_lines(path):
        if fields := text.split(maxsplit=1):
            key, value = fields[0], "".join(fields[1:]).strip()
            if "\0" in text:
                raise FormatError(f"{path}, line {line}: not text; the file may be damaged")
            if key in entries:
                raise FormatError(f"{path}, line {line}: {key!r} is on line {entries[key][0]} too; keep one")
            entries[key] = line, value
    return entries


def locate(name: str, listed_in: Path) -> Path:
    """Kaldi's paths start where its recipe runs: the working folder, or one at or above `data/NAME`."""
    name = name.replace("\\", "/")
    places = [folder / name for folder in (Path.cwd(), *listed_in.resolve().parents[:3])]
    return next((place for place in places if os.path.lexists(place)), places[0])


def read_data_directory(folder: Path, *, allow_commands: bool = False) -> Corpus:
    scp = (folder / "wav.scp").absolute()
    recordings: dict[str, tuple[Path, int | None, str | None]] = {}
    for key, (line, value) in read_keyed(scp).items():
        if not value.rstrip("|"):
            raise FormatError(f"{scp}, line {line}: {key!r} has no file; write `RECORDING PATH`")
        if value.endswith("|") and not allow_commands:
            raise FormatError(
                f"{scp}, line {line}: {key!r} is a command; if you trust it, allow commands",
                settings=["allow_commands"],
            )
        if value.endswith("|"):
            recordings[key] = scp, None, value[:-1]
        else:
            name, offset = split_offset(str(locate(value, scp)), folder)
            recordings[key] = (
                Path(name) if offset is None else locate(value.rpartition(":")[0], scp),
                offset,
                None,
            )

    spans: dict[str, tuple[str, Segment | None, int | None]] = {key: (key, None, None) for key in recordings}
    if (folder / "segments").exists():
        spans = {}
        for key, (line, value) in read_keyed(folder / "segments").items():
            try:
                spans[key] = _span(value, recordings)
            except FormatError as error:
                raise FormatError(f"{folder / 'segments'}, line {line}: {error}") from None
    if not spans:
        raise FormatError(f"{folder}: no utterances in wav.scp or segments")

    speakers, texts = _labels(folder / "utt2spk", "speaker", spans), _labels(folder / "text", "text", spans)
    genders = _labels(folder / "spk2gender", "gender", set(speakers.values()))
    sides = _sides(folder / "reco2file_and_channel")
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


def _span(value: str, recordings: Container[str]) -> tuple[str, Segment, int | None]:
    """The recording, the times and the channel. Kaldi counts channels from 0, and we count from 1."""
    fields = value.split()
    if len(fields) not in (3, 4) or not all(re.fullmatch(r"[0-9]{1,2}", field) for field in fields[3:]):
        raise FormatError("write `UTTERANCE RECORDING START END`, and then any channel, counted from 0")
    if fields[0] not in recordings:
        raise FormatError(f"the recording {fields[0]!r} is not in wav.scp")
    return fields[0], parse_segment(fields[1], fields[2]), int(fields[3]) + 1 if fields[3:] else None


def _sides(path: Path) -> dict[str, int]:
    """Each recording's side of its call, from lines `RECORDING FILE A`. Some corpora write 1 and 2."""
    sides = {}
    for key, (line, value) in (read_keyed(path) if path.exists() else {}).items():
        side = "".join(value.split()[1:]).lower()
        if side not in ("a", "b", "1", "2"):
            raise FormatError(f"{path}, line {line}: write `RECORDING FILE A` or `RECORDING FILE B`")
        sides[key] = 1 if side in ("a", "1") else 2
    return sides


def parse_segment(start: str, end: str) -> Segment:
    """Times in seconds. An end of -1 is the end of the recording."""
    first, last = parse_number(start), parse_number(end)
    if not 0 <= first < (math.inf if last == -1 else last):
        raise FormatError(f"no audio lies from {start} s to {end} s; correct the times")
    return first, None if last in (-1, math.inf) else last


def _labels(path: Path, column: str, known: Container[str]) -> dict[str, str]:
    labels = {}
    for written, (line, value) in (read_keyed(path) if path.exists() else {}).items():
        try:
            if (key := written if written in known else composed(written)) not in known:
                raise FormatError(f"{key!r} is unknown to the other files; correct or remove it")
            labels[key] = canonical(column, " ".join(value.split()))
        except FormatError as error:
            raise FormatError(f"{path}, line {line}: {error}") from None
    return labels
