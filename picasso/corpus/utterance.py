"""An utterance, and a corpus of them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from picasso.corpus.cells import column_name
from picasso.corpus.labels import LABELS, bare, canonical, composed, known_as
from picasso.corpus.sources import archive_entry, command_output
from picasso.errors import AudioError, FormatError, SettingError, about, reading

if TYPE_CHECKING:
    from picasso.audio import Recording

Segment = tuple[float, float | None]  # start and end in seconds; None is the end of the file


_SUFFIX = re.compile(r"\.[A-Za-z]\w{1,3}$")


@dataclass(frozen=True, slots=True)
class Utterance:
    """Where a take is, and what is known of it. An unknown label is the empty string."""

    id: str
    path: Path
    speaker: str = ""
    text: str = ""
    session: str = ""
    gender: str = ""  # "f" or "m"
    handset: str = ""
    split: str = ""
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)  # every column of its manifest row
    segment: Segment | None = None
    channel: int | None = None  # from 1
    raw_format: str | None = None  # for headerless audio, such as "s16le:16000"
    command: str | None = None  # a shell command that prints the audio; `path` is then its wav.scp
    offset: int | None = None  # the byte at which the audio starts, if `path` is a Kaldi archive
    side: bool = False  # Whether `channel` is a side of a call, which a mono file holds already.
    reading: str = field(default="", compare=False, repr=False)  # see `command_output`

    @property
    def phrase(self) -> str:
        """Its text as takes are compared: in lower case, and with single spaces."""
        return " ".join(self.text.lower().split())

    def load(self) -> "Recording":
        from picasso.audio import load

        name = self.id if self.command else str(self.path) + f":{self.offset}" * (self.offset is not None)
        with ExitStack() as stack:
            source: Any = self.path
            if self.command or self.offset is not None:
                with reading(name, AudioError), about(f"{self.path}: {self.id!r}"):
                    if self.command:
                        source = command_output(self.command, self.reading)
                    else:
                        source = archive_entry(stack.enter_context(self.path.open("rb")), self.offset or 0)
            read = partial(load, source, raw_format=self.raw_format, segment=self.segment, name=name)
            try:
                return read(channel=self.channel)
            except AudioError as error:
                if self.side and error.code == "no-channel":
                    return read()
                raise


class Corpus(Mapping[str, Utterance]):
    """Utterances by identifier, in the manifest's order."""

    def __init__(self, name: str, utterances: Iterable[Utterance]) -> None:
        self.name = name
        self._by_id: dict[str, Utterance] = {}
        for utterance in utterances:
            if self._by_id.setdefault(utterance.id, utterance) is not utterance:
                raise FormatError(f"{name}: two utterances are named {utterance.id!r}; rename one")
        spellings: dict[str, Utterance] = {}
        for utterance in self._by_id.values():
            first = spellings.setdefault(utterance.speaker.casefold(), utterance)
            if first.speaker != utterance.speaker:
                raise FormatError(
                    f"{name}: the speakers {first.speaker!r} (of {first.id!r}) and {utterance.speaker!r} "
                    f"(of {utterance.id!r}) differ only in letter case; spell one person one way, "
                    "or give two people different names"
                )

    def __getitem__(self, key: str) -> Utterance:
        return self._by_id[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_id)

    def __len__(self) -> int:
        return len(self._by_id)

    def __repr__(self) -> str:
        return f"<Corpus {self.name!r}: {len(self)} utterances>"

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple({name: None for utterance in self.values() for name in utterance.columns})

    def select(self, /, **wanted: str | Iterable[str]) -> "Corpus":
        """Those with a wanted value in each column, as in `select(split="train", text=["on", "off"])`."""
        chosen = list(self.values())
        for name, values in wanted.items():
            column = column_name(name) if column_name(name) in self.columns else known_as(name)
            if self and column not in self.columns:
                raise SettingError(f"{self.name}: no column {name!r}; choose from {', '.join(self.columns)}")
            allowed = {values} if isinstance(values, str) else set(values)
            if column in LABELS:
                allowed = {canonical(column, value) for value in allowed}
            chosen = [utterance for utterance in chosen if utterance.columns.get(column, "") in allowed]
        return Corpus(self.name, chosen)

    def resolve(self, name: str) -> str:
        """The identifier of the utterance that a list names, by identifier or by the end of its path."""
        if name in self._by_id:
            return self._by_id[name].id
        posix = composed(name).replace("\\", "/").removeprefix("./")
        fits = [self._by_tail[key] for key in (posix, _SUFFIX.sub("", posix)) if key in self._by_tail][:1]
        # Both sides of a call share a path, and a command has none, so `call.sph` may also mean `call`.
        fits += [self._by_bare_id[key] for key in (posix, bare(posix)) if key in self._by_bare_id]
        if found := next(filter(None, fits), None):
            return found
        if fits:
            raise FormatError(f"{name!r} fits several utterances of {self.name}; use its identifier")
        raise FormatError(f"the utterance {name!r} is not in {self.name}; add it there or correct the name")

    @cached_property
    def _by_bare_id(self) -> dict[str, str | None]:
        """Each identifier, less any suffix. None marks one that several utterances share."""
        ids: dict[str, str | None] = {}
        for id in self:
            ids[bare(id)] = None if bare(id) in ids else id
        return ids | {composed(id): id for id in self if ids.get(composed(id), id) is not None}

    @cached_property
    def _by_tail(self) -> dict[str, str | None]:
        """Each ending of each path, less the suffix. None marks one that several utterances share."""
        tails: dict[str, str | None] = {}
        for utterance in self.values():
            parts = _SUFFIX.sub("", composed(utterance.path.as_posix())).split("/")
            for start in range(len(parts)):
                tail = "/".join(parts[start:])
                tails[tail] = None if tail in tails else utterance.id
        return tails
