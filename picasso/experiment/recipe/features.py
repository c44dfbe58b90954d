"""The frames of a recipe's corpus: from the front end, or from another tool's files."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from picasso.batch.cache import Cache, digest
from picasso.corpus import Utterance, read_htk, read_scp
from picasso.errors import AudioError, FormatError
from picasso.experiment.recipe.corpora import audio_identity
from picasso.features import FRAMES_PER_SECOND, Frames, FrontEnd
from picasso.parallel import Workers

_BATCH = 100


@dataclass(frozen=True, eq=False)
class Features:
    """By utterance. One that cannot be used has a reason in `faults` instead."""

    frames: dict[str, Frames]
    faults: dict[str, str]

    @classmethod
    def of(cls, found: Iterable[tuple[str, Frames | None]]) -> "Features":
        features = cls({}, {})
        for id, frames in found:
            if frames:
                features.frames[id] = frames
            else:
                features.faults[id] = "unreadable" if frames is None else "no-speech"
        return features

    @cached_property
    def digests(self) -> dict[str, str]:
        """Later stages are keyed by these, so they notice any change of the frames and nothing else."""
        return {
            id: hashlib.sha256(frames.cepstra.tobytes() + frames.speech.tobytes()).hexdigest()[:16]
            for id, frames in self.frames.items()
        }


def analyse(
    utterances: Sequence[Utterance], front_end: FrontEnd, *, workers: Workers, cache: Cache
) -> Features:
    found = workers.batched(_analyse, (front_end, cache), utterances, "features", size=_BATCH)
    return Features.of(zip((utterance.id for utterance in utterances), found, strict=True))


def _analyse(shared: tuple[FrontEnd, Cache], utterances: Sequence[Utterance]) -> tuple[Frames | None, ...]:
    front_end, cache = shared

    def hear(utterance: Utterance) -> Frames | None:
        try:
            return front_end.analyse(utterance.load().samples)
        except AudioError:
            return None

    key = digest(front_end, [audio_identity(utterance) for utterance in utterances])
    return cache.fetch("frames", key, tuple[Frames | None, ...], lambda: tuple(map(hear, utterances)))


def read_features(path: Path, utterances: Sequence[Utterance]) -> Features:
    """From a Kaldi scp, or from a folder with an HTK file named for each utterance."""
    wanted = {utterance.id for utterance in utterances}
    if path.is_dir():
        files = {
            file.relative_to(path).with_suffix("").as_posix(): file for file in sorted(path.rglob("*.*"))
        }
        matrices = {id: read_htk(file).frames for id, file in files.items() if id in wanted}
    else:
        matrices = {id: matrix for id, matrix in read_scp(path) if id in wanted}
    if missing := wanted - matrices.keys():
        raise FormatError(f"{path}: no features for {min(missing)!r}; give them for every utterance")
    shape = matrices[utterances[0].id].shape[1:]
    for id, matrix in matrices.items():
        if matrix.ndim != 2 or matrix.shape[1:] != shape or not np.isfinite(matrix).all():
            raise FormatError(f"{path}: {id!r} needs a finite matrix, as wide as the others; make it again")
    return Features.of((utterance.id, _as_frames(matrices[utterance.id])) for utterance in utterances)


def _as_frames(matrix: NDArray) -> Frames:
    """Nothing says which of another tool's frames are pauses, so all count as speech."""
    count = len(matrix)
    cepstra, nothing = np.ascontiguousarray(matrix, np.float32), np.zeros((count, 0), np.float32)
    times = np.float32(1 / FRAMES_PER_SECOND) * np.arange(count, dtype=np.float32)
    return Frames(cepstra, nothing, nothing, np.ones(count, bool), times, 0.0)
