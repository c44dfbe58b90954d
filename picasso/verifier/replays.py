"""Whether a recording was heard before. This is all that the guard knows of fingerprints.

A fingerprint is stored for as long as its client, so its first byte names its format.
"""

from collections.abc import Sequence

import numpy as np

from picasso.audio import Recording
from picasso.audio.copies import BITS, SLOTS, Fingerprints
from picasso.verifier.judging import Digit

FORMAT = b"\1"


def fingerprint(recording: Recording) -> bytes:
    """What is remembered of a recording: at most a few kB, from which no audio can be made."""
    return FORMAT + Fingerprints().plus(recording).table[0].tobytes()


def is_copy(recording: Recording, fingerprints: Sequence[bytes]) -> bool:
    """Whether the recording is one of those that the fingerprints were made from."""
    for start in range(0, len(fingerprints), SLOTS):
        packed = b"".join(each[len(FORMAT) :] for each in fingerprints[start : start + SLOTS])
        table = np.frombuffer(packed.ljust(SLOTS * BITS // 8, b"\0"), np.uint8).reshape(SLOTS, -1)
        if recording in Fingerprints(table):
            return True
    return False


def is_replay(recording: Recording, fingerprints: Sequence[bytes], digits: Sequence[Digit] = ()) -> bool:
    """Whether a presentation must be rejected. `digits` say where those of a prompt lie in it."""
    return is_copy(recording, fingerprints)
