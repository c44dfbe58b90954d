"""Stored fingerprints of every format, as one memory.

Format 2 is format 3 without movements. Format 1 is a hash from a voiceprint of format 1 or 2.
"""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from picasso.audio import Recording
from picasso.audio.fingerprints import Memory, Stretch, Verdict
from picasso.audio.fingerprints.layout import FORMAT
from picasso.audio.recording import Samples
from picasso.engine.voiceprint import Voiceprint
from picasso.formats.hashes import BITS, distance

_HASH, _PHASES_ONLY = b"\1", b"\2"
# The shares of a hash's bits that differ, at most, for a copy and for what may be a noisy one.
_SAME, _NEAR = 0.33, 0.39


def read_memory(fingerprints: Iterable[bytes]) -> Memory:
    hashes, others = [], []
    for each in fingerprints:
        if _is_hash(each):
            hashes.append(each)
        else:
            others.append(FORMAT + each[1:] if each[:1] == _PHASES_ONLY else each)
    return _WithHashes(others, hashes) if hashes else Memory(others)


def from_hashes(table: NDArray[np.uint8]) -> tuple[bytes, ...]:
    """The table in a voiceprint of format 1 or 2, whose newest row is first, as a voiceprint's `learned`."""
    return tuple(_HASH + row.tobytes() for row in table[::-1] if row.any())


def inherited(voiceprints: Iterable[Voiceprint], known: Iterable[tuple[bytes, bool]] = ()) -> list[bytes]:
    """The hashes by which voiceprints of formats 1 and 2 know what they have learned, as fingerprints.

    If the store's `known` fingerprints cover the enrolment, a replay is found without them. The voiceprints
    are then not even read.
    """
    if any(enrolled for _, enrolled in known):
        return []
    return list(dict.fromkeys(each for one in voiceprints for each in one.learned if _is_hash(each)))


def _is_hash(content: bytes) -> bool:
    return len(content) == 1 + BITS // 8 and content.startswith(_HASH)


class _WithHashes(Memory):
    def __init__(self, fingerprints: Iterable[bytes], hashes: list[bytes]) -> None:
        super().__init__(fingerprints)
        self.hashes = hashes

    def plus(self, fingerprint: bytes) -> Memory:
        return _WithHashes((*self.fingerprints, fingerprint), self.hashes)

    def has_copy(self, recording: Recording, among: Collection[bytes] | None = None) -> bool:
        hashes = [each for each in self.hashes if among is None or each in among]
        return _distance(recording.samples, hashes) <= _SAME or super().has_copy(recording, among)

    def check(self, recording: Recording, stretches: Sequence[Stretch]) -> Verdict:
        if _distance(recording.samples, self.hashes) <= _SAME:
            return Verdict.REPLAYED
        verdict = super().check(recording, stretches)
        if not stretches:
            return verdict
        phrase = Stretch(stretches[0].start, stretches[-1].end).around(recording)
        apart = _distance(phrase, self.hashes)
        if apart <= _SAME:
            return Verdict.REPLAYED
        return max(verdict, Verdict.DOUBTFUL) if apart <= _NEAR else verdict


def _distance(samples: Samples, hashes: list[bytes]) -> float:
    return distance(samples, b"".join(each[1:] for each in hashes)) if hashes else 1.0
