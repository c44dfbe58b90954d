"""A source's clips to FLAC files, without those that are of no use."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

from picasso.audio.recording import RATE, Samples
from picasso.corpus.audio_files import write_audio
from picasso.corpus.labels import LABELS
from picasso.corpus.manifest import from_row
from picasso.corpus.public.source import Clip, Source
from picasso.corpus.public.tree import Tree
from picasso.corpus.utterance import Utterance
from picasso.errors import FormatError
from picasso.progress import track

MIN_SECONDS = 0.25
MIN_PEAK = 100 / 32768


def convert(
    source: Source, clips: list[Clip], tree: Tree, folder: Path, rate: int, dropped: Counter[str]
) -> Iterator[Utterance]:
    """Write each usable clip's audio. Those that are not usable are counted in `dropped`."""
    heard, kept = set(), Counter[str]()
    shortest = 1 if source.impulses else int(MIN_SECONDS * rate)
    for clip in track(clips, source.name):
        speaker = clip.labels.get("speaker", "")
        if source.seconds_a_speaker and kept[speaker] >= source.seconds_a_speaker * rate:
            continue
        samples = _decode(tree, clip, rate)
        if samples is None:
            dropped["unreadable"] += 1
            continue
        if source.pad_short:
            samples = np.pad(samples, (0, max(0, shortest - len(samples))))
        peak, digest = np.abs(samples).max(initial=0), hashlib.sha256(samples.tobytes()).digest()
        faults = {"short": len(samples) < shortest, "silent": peak < MIN_PEAK, "duplicate": digest in heard}
        if fault := next((name for name, found in faults.items() if found), None):
            dropped[fault] += 1
            continue
        heard.add(digest)
        kept[speaker] += len(samples)
        write_audio(folder / clip.path, samples * (0.9 / peak) if source.impulses else samples, rate)
        row = {"utterance": clip.id, "path": clip.path} | dict.fromkeys(LABELS, "") | dict(clip.labels)
        yield from_row(row, folder)


def _decode(tree: Tree, clip: Clip, rate: int) -> Samples | None:
    """The channels' mean at `rate`. Unlike `audio.load`, it keeps any offset that the source has."""
    raw = {"format": "RAW", "subtype": "ULAW", "samplerate": RATE, "channels": 1}
    try:
        content = io.BytesIO(tree.read(clip.file))
        form = raw if clip.file.lower().endswith(".ulaw") else {}
        channels, own = soundfile.read(content, dtype="float32", always_2d=True, **form)
    except (FormatError, soundfile.SoundFileError):
        return None
    samples = channels.mean(axis=1)
    start, stop = (at and at * rate // RATE for at in (clip.span.start, clip.span.stop))
    return (samples if own == rate else soxr.resample(samples, own, rate))[start:stop]
