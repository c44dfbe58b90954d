"""What a public source declares."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from picasso.corpus.public.download import Archive, Repository
from picasso.corpus.public.tree import Tree


@dataclass(frozen=True)
class Clip:
    """One utterance to be made, from one of the source's files. `labels` become the manifest's columns."""

    id: str
    file: str
    labels: Mapping[str, str]
    span: slice = field(default_factory=lambda: slice(None))  # the part that is kept, in samples at 8 kHz

    @property
    def path(self) -> str:
        speaker = self.labels.get("speaker")
        return f"audio/{speaker}/{self.id}.flac" if speaker else f"{self.id}.flac"


@dataclass(frozen=True)
class Makers:
    """Who made a source, on what terms, and where they keep it."""

    credit: str
    licence: str
    downloads: tuple[Repository | Archive, ...]
    files: Mapping[str, str] = field(default_factory=dict)  # to keep beside the audio: our name, and theirs
    narrow: bool = False  # whether it was recorded at 8 kHz


@dataclass(frozen=True)
class Size:
    """What the whole source makes. `corpus list` shows it, and a build that is smaller is called partial."""

    megabytes: int  # to download
    minutes: int
    train: int  # speakers
    eval: int
    utterances: int
    estimated: bool = False  # The whole has never been built, so these are low estimates.


@dataclass(frozen=True)
class Source:
    """A corpus, and the rule that makes it."""

    name: str
    about: str
    makers: Makers
    clips: Callable[[Tree], Iterable[Clip]]
    size: Size
    has_trials: bool = False
    drop_copies: bool = False  # for a source that holds some recordings twice, shifted or re-encoded
    seconds_a_speaker: float | None = None  # a speaker's further clips are left out
    pad_short: bool = False  # clips that are too short are padded with zeros, and not dropped
    impulses: bool = False  # impulse responses, which may be short, and whose level means nothing

    @property
    def training_part(self) -> "Source":
        """Its `train` speakers alone. An archive is downloaded whole even so."""
        whole = any(isinstance(each, Archive) for each in self.makers.downloads)
        share = 1 if whole else self.size.train / (self.size.train + self.size.eval)
        return replace(
            self,
            clips=lambda tree: (clip for clip in self.clips(tree) if clip.labels.get("split") == "train"),
            size=replace(self.size, megabytes=round(share * self.size.megabytes)),
            has_trials=False,
        )
