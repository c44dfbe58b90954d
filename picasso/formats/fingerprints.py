"""Stored fingerprints of every format, as one memory."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from picasso.audio import Recording
from picasso.audio.fingerprints.copies import BITS, Fingerprints
from picasso.audio.fingerprints import Memory, Stretch, Verdict

_HASHED, _HASH_BYTES = b"\1", BITS // 8


def read_memory(fingerprints: Iterable[bytes], learned: Iterable[bytes] = ()) -> Memory:
    """The memory of a client's stored fingerprints, and of any hashes among its voiceprint's `learned`."""
    stored = [*fingerprints, *inherited(learned)]
    hashes = inherited(stored)
    others = [each for each in stored if each not in hashes]
    return _WithHashes(others, hashes) if hashes else Memory(others)


def from_hashes(table: NDArray[np.uint8]) -> tuple[bytes, ...]:
    """The table in a voiceprint of format 1 or 2, whose newest row is first, as a voiceprint's `learned`."""
    return tuple(_HASHED + row.tobytes() for row in table[::-1] if row.any())


def inherited(learned: Iterable[bytes]) -> list[bytes]:
    """Those that are hashes. They can be stored as fingerprints."""
    return [each for each in learned if len(each) == 1 + _HASH_BYTES and each.startswith(_HASHED)]


class _WithHashes(Memory):
    def __init__(self, fingerprints: Iterable[bytes], hashes: list[bytes]) -> None:
        super().__init__(fingerprints)
        self.hashes = hashes

    def plus(self, fingerprint: bytes) -> Memory:
        return _WithHashes((*self.fingerprints, fingerprint), self.hashes)

    def has_copy(self, recording: Recording, among: Collection[bytes] | None = None) -> bool:
        hashes = [each for each in self.hashes if among is None or each in among]
        return _among(recording, hashes) or super().has_copy(recording, among)

    def check(self, recording: Recording, stretches: Sequence[Stretch]) -> Verdict:
        return Verdict.REPLAYED if _among(recording, self.hashes) else super().check(recording, stretches)


def _among(recording: Recording, hashes: list[bytes]) -> bool:
    table = np.frombuffer(b"".join(each[1:] for each in hashes), np.uint8).reshape(-1, _HASH_BYTES)
    return bool(hashes) and recording in Fingerprints(table)
