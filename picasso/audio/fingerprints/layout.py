"""A fingerprint's bytes: its format, the recording's mark, and records for each stretch that is kept.

A stretch has one record for each block of its sketch of phases, and then one for every six words of its
track of movements. recipes/replay describes the fields.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.audio.fingerprints.movements import Track
from picasso.audio.fingerprints.phases import BANDS, BLOCK, STEP_RATE, Sketch
from picasso.audio.recording import MAX_SECONDS
from picasso.errors import FormatError

FORMAT, MARK_BYTES, NO_DIGIT = b"\3", 8, 255
_HEAD = len(FORMAT) + MARK_BYTES
_PHASES, _FIRST_PHASES, _MOVEMENTS = range(3)
# A block's `place` is its number in time. In a record of movements, its bits say which words are loud.
_RECORD = np.dtype([("kind", "u1"), ("digit", "u1"), ("place", "<u2"), ("words", "<u8", BANDS)])
_PLACES = (MAX_SECONDS + 1) * STEP_RATE // BLOCK
_LOUD_BITS: NDArray = 1 << np.arange(BANDS, dtype=np.uint16)


class Room(NamedTuple):
    """The most that is kept of a stretch."""

    blocks: int  # of its sketch
    words: int  # of its track


# A password's fingerprint then has at most 1,985 bytes. A string holds digits that were not told apart.
PASSWORD_ROOM, DIGIT_ROOM, STRING_ROOM = Room(12, 156), Room(8, 24), Room(80, 312)


def write_stretch(digit: int, sketch: Sketch, track: Track) -> bytes:
    if not (blocks := len(sketch.places)):
        return b""
    words, loud = (np.pad(each, (0, -len(each) % BANDS)).reshape(-1, BANDS) for each in track)
    records = np.zeros(blocks + len(words), _RECORD)
    records["kind"][0], records["kind"][blocks:], records["digit"] = _FIRST_PHASES, _MOVEMENTS, digit
    records["place"] = np.append(sketch.places, loud @ _LOUD_BITS)
    records["words"] = np.vstack([sketch.words, words])
    return records.tobytes()


def marks(fingerprints: Sequence[bytes]) -> list[bytes]:
    return [each[1:_HEAD] for each in fingerprints]


class Kept(NamedTuple):
    """The stretches of some fingerprints, end to end. Bounds are (stretches + 1,), and divide them."""

    owners: NDArray[np.int64]  # the index of each stretch's fingerprint
    digits: NDArray[np.uint8]
    sketches: Sketch
    sketch_bounds: NDArray[np.int64]
    tracks: Track
    track_bounds: NDArray[np.int64]

    def sketch(self, stretch: int) -> Sketch:
        own = slice(*self.sketch_bounds[stretch : stretch + 2])
        return Sketch(self.sketches.places[own], self.sketches.words[own])

    def track(self, stretch: int) -> Track:
        own = slice(*self.track_bounds[stretch : stretch + 2])
        return Track(self.tracks.words[own], self.tracks.loud[own])


def read(fingerprints: Sequence[bytes]) -> Kept:
    """The searches check no indices, so all that they rely on is checked here."""
    counts, heads = np.divmod(np.fromiter(map(len, fingerprints), int), _RECORD.itemsize)
    if (heads != _HEAD).any() or {each[:1] for each in fingerprints} - {FORMAT}:
        raise _damaged()
    records = np.frombuffer(b"".join([each[_HEAD:] for each in fingerprints]), _RECORD)
    kinds, places = records["kind"].copy(), records["place"].astype(np.int64)
    firsts, moves = np.flatnonzero(kinds == _FIRST_PHASES), kinds == _MOVEMENTS
    follows = np.append(False, ~moves[:-1] & (places[1:] > places[:-1]))
    starts = np.cumsum(counts) - counts
    if (
        (kinds > _MOVEMENTS).any()
        or (kinds[starts[counts > 0]] != _FIRST_PHASES).any()
        or (~follows & (kinds == _PHASES)).any()
        or places.max(initial=0) >= _PLACES
    ):
        raise _damaged()
    words, bounds = records["words"], np.append(firsts, len(records))
    moved = np.append(0, np.cumsum(moves))[bounds]
    return Kept(
        np.searchsorted(starts, firsts, "right") - 1,
        records["digit"][firsts],
        Sketch(places[~moves], words.compress(~moves, axis=0)),
        bounds - moved,
        Track(words.compress(moves, axis=0).ravel(), (places[moves, None] & _LOUD_BITS).ravel() > 0),
        moved * BANDS,
    )


def _damaged() -> FormatError:
    return FormatError(
        "a remembered fingerprint is damaged, or from a later version; upgrade, or delete the client"
    )
