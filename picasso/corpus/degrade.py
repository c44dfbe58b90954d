"""A corpus written again, as if it had come over other lines."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from picasso import output
from picasso.audio import simulate
from picasso.audio.codecs import CODECS, through_codec
from picasso.audio.recording import Samples
from picasso.corpus.audio_files import file_name, write_audio
from picasso.corpus.manifest import MANIFEST, from_row, read_corpus, write_corpus
from picasso.corpus.scan import list_files
from picasso.corpus.utterance import Corpus, Utterance
from picasso.errors import AudioError, FormatError, SettingError
from picasso.progress import track

T = TypeVar("T")

_KEPT = ("enrol.tsv", "trials.tsv", "lexicon.txt", "LICENSE", "CREDITS.txt")
_AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a", ".webm", ".sph")
# These columns say where the audio lay in its old file.
_DROPPED = ("start", "end", "channel", "raw_format", "recording", "offset")


@dataclass(frozen=True)
class Degradation:
    """What the calls are drawn from. The steps come in a call's order: room, noise, device, line, codec."""

    room: bool = False
    noises: Sequence[Utterance] = ()  # without any, noise is synthetic
    snr_db: tuple[float, float] | None = (10, 30)  # None adds no noise
    responses: Sequence[Utterance] = ()
    line: bool = True
    codecs: Sequence[str] = ("ulaw", "gsm", "opus")
    per_session: bool = False  # a speaker's session is one call; otherwise each take is
    seed: int = 0

    def __post_init__(self) -> None:
        if unknown := [codec for codec in self.codecs if codec not in (*CODECS, "none")]:
            known = ", ".join(CODECS)
            raise SettingError(
                f"no codec is named {unknown[0]!r}; choose from {known}, none", settings=["codec"]
            )
        if self.snr_db and not -math.inf < self.snr_db[0] <= self.snr_db[1] < math.inf:
            raise SettingError(
                "the SNR needs a lowest and a highest number of dB, in that order", settings=["snr"]
            )
        if self.noises and not self.snr_db:
            raise SettingError("noises were given, but no SNR to add them at", settings=["snr", "noise"])

    def apply(self, take: Utterance) -> tuple[Samples, dict[str, str]]:
        """The take's new samples, and columns that say what was drawn. Other takes change neither."""
        call = (take.speaker, take.session) if self.per_session and take.speaker else take.id
        samples = original = take.load().samples
        labels: dict[str, str] = {}
        if self.room:
            samples = simulate.reverberate(samples, self._random(call, "room"))
        if self.snr_db:
            rng = self._random(call, "noise")
            snr_db = round(rng.uniform(*self.snr_db), 1)
            if self.noises:
                chosen = _pick(self.noises, rng)
                name, noise = chosen.id, _sounding(chosen)
            else:
                name, noise = "synthetic", simulate.coloured_noise(len(samples), rng)
            samples = simulate.add_noise(samples, noise, snr_db, self._random(take.id, "stretch"))
            labels |= {"noise": name, "snr_db": str(snr_db)}
        if self.responses:
            chosen = _pick(self.responses, self._random(call, "device"))
            samples = simulate.convolve(samples, _sounding(chosen))
            labels["response"] = chosen.id
        if self.line:
            samples = simulate.handset(samples, self._random(call, "line"))
        labels["codec"] = codec = _pick(self.codecs or ["none"], self._random(call, "codec"))
        if codec != "none":
            samples = through_codec(samples, codec)
        # The old peak keeps the level natural, and nothing clips.
        return samples * (min(np.abs(original).max(), 1) / max(np.abs(samples).max(), 1e-9)), labels

    def _random(self, call: object, step: str) -> np.random.Generator:
        """Each step draws on its own, so that turning one off leaves the others as they were."""
        return np.random.default_rng(list(hashlib.sha256(ascii((self.seed, call, step)).encode()).digest()))


def read_sounds(path: Path) -> list[Utterance]:
    """The noises or responses of a corpus, of a folder of audio files, or of one file."""
    if (path / MANIFEST).is_file() or path.suffix.lower() in (".tsv", ".csv"):
        return list(read_corpus(path).values())
    if path.is_file():
        return [Utterance(path.stem, path)]
    names = sorted(name for name in list_files(path) if name.lower().endswith(_AUDIO_SUFFIXES))
    if not names:
        raise FormatError(f"{path}: holds no {MANIFEST} and no audio files")
    return [Utterance(name.rpartition(".")[0], path / name) for name in names]


def _pick(choices: Sequence[T], rng: np.random.Generator) -> T:
    return choices[int(rng.integers(len(choices)))]


def _sounding(sound: Utterance) -> Samples:
    """A noise or a response without its digital silence, of which a short take might get nothing else."""
    samples = sound.load().samples
    loud = np.flatnonzero(np.abs(samples) > 1e-3 * np.abs(samples).max())
    if not len(loud):
        raise AudioError(f"{sound.path}: is silent; leave it out")
    return samples[loud[0] : loud[-1] + 1]


def degrade_corpus(
    corpus: Corpus, out: Path, degradation: Degradation, *, origin: Path, replace: bool = False
) -> Corpus:
    """Write the corpus again in the folder `out`, with the same identifiers.

    `origin` is the path that it was read from. The lists, lexicon and credits there are copied too.
    """
    paths = [f"audio/{file_name(number, name, '.flac')}" for number, name in enumerate(corpus, 1)]
    beside = origin if origin.is_dir() else origin.parent
    kept = [beside / name for name in _KEPT if (beside / name).is_file()]
    written = [MANIFEST, *(path.name for path in kept), *paths]
    heard = [take.path for take in (*corpus.values(), *degradation.noises, *degradation.responses)]
    inputs = [*heard, *kept, origin, beside / MANIFEST]
    output.check_writable(
        *((out / name, output.EDITABLE) for name in written), inputs=inputs, replace=replace
    )
    # If the work fails half-way, no manifest is left to describe a mixture of old and new audio.
    (out / MANIFEST).unlink(missing_ok=True)

    def degraded() -> Iterator[Utterance]:
        for take, path in zip(track(corpus.values(), "Degrading"), paths, strict=True):
            samples, labels = degradation.apply(take)
            write_audio(out / path, samples)
            row = {name: cell for name, cell in take.columns.items() if name not in _DROPPED}
            yield from_row(row | labels | {"utterance": take.id, "path": path}, out.resolve())

    made = Corpus(out.resolve().name, degraded())
    for path in kept:
        output.write_whole(out / path.name, path.read_bytes())
    write_corpus(out / MANIFEST, made)
    return made
