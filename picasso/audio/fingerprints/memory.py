"""Whether a recording was heard before.

A fingerprint is a byte that names its format, a hash of the recording, and a sketch of each stretch that
was judged: the password, or each digit. docs/replays.md explains the method, and gives its error rates.
"""

from collections.abc import Collection, Iterable, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.audio.fingerprints.phase_match import SCORE, Match, best_matches
from picasso.audio.fingerprints.phases import BANDS, BLOCK, MAX_BLOCKS, STEP_RATE, Sound
from picasso.audio.recording import MAX_SECONDS, RATE, Recording
from picasso.errors import FormatError

FORMAT = b"\2"
# The thresholds on a `Match` were chosen on `train` speakers, with recipes/replay.
LOUD = 0.4  # With less, the match is of something behind the voice.
RIVAL = 1.7  # If a second remembered take scores this, the two may share a sound of the line's.
CLEAN = 0.95  # So much of the loud sound is explained only by a copy of the voice itself.
# An answer is spliced if so many of its digits were heard before.
SPLICED_DIGITS = 2

# The blocks that are kept of a password, and of a digit.
_PASSWORD_BLOCKS, _DIGIT_BLOCKS = 12, 8
# Seconds around a stretch that are searched too, since a replay's phrase is found a little differently.
_MARGIN = 0.06
_NO_DIGIT, _DIGEST_BYTES = 255, 8
_PLACES = (MAX_SECONDS + 1) * STEP_RATE // BLOCK
_HEAD = len(FORMAT) + _DIGEST_BYTES
_BLOCK = np.dtype([("first", "?"), ("digit", "u1"), ("place", "<u2"), ("words", "<u8", BANDS)])


class _Stretch(NamedTuple):
    start: float
    end: float
    blocks: int
    digit: int = _NO_DIGIT

    def sound(self, recording: Recording, margin: float = 0.0) -> Sound:
        start, end = (max(0, round(RATE * at)) for at in (self.start - margin, self.end + margin))
        return Sound.of(recording.samples[start:end])


class Stretch(NamedTuple):
    """The seconds of a recording that hold the password, or one digit."""

    start: float
    end: float
    digit: str | None = None


class Verdict(Enum):
    FRESH = "fresh"
    DOUBTFUL = "doubtful"
    REPLAYED = "replayed"


def mark(recording: Recording) -> bytes:
    """The id under which the recording's fingerprint is filed."""
    return recording.digest[:_DIGEST_BYTES]


def fingerprint(recording: Recording, stretches: Sequence[Stretch] | None = None) -> bytes:
    """What is remembered of these stretches of a recording, or else of all of it."""
    parts = [_head(recording)]
    for stretch in _stretches(recording, stretches):
        sketch = stretch.sound(recording).sketch(stretch.blocks)
        blocks = np.zeros(len(sketch.places), _BLOCK)
        blocks["digit"], blocks["place"], blocks["words"] = stretch.digit, sketch.places, sketch.words
        blocks["first"][:1] = True
        parts.append(blocks.tobytes())
    return b"".join(parts)


class Memory:
    """The fingerprints of one client's recordings."""

    def __init__(self, fingerprints: Iterable[bytes] = ()) -> None:
        self.fingerprints = tuple(fingerprints)

    def plus(self, fingerprint: bytes) -> "Memory":
        return Memory((*self.fingerprints, fingerprint))

    def has_copy(self, recording: Recording, among: Collection[bytes] | None = None) -> bool:
        """Whether the recording is a remembered one again; with `among`, one of those with these marks."""
        if among is not None and mark(recording) in among:
            return True
        chosen = [each for each in self.fingerprints if among is None or each[1:_HEAD] in among]
        if not chosen or _same_samples(recording, chosen):
            return bool(chosen)
        return any(each.is_copy for each in _matches(Sound.of(recording.samples), _blocks(chosen)))

    def check(self, recording: Recording, stretches: Sequence[Stretch]) -> Verdict:
        """Whether the stretches that were judged come from remembered recordings."""
        if not self.fingerprints:
            return Verdict.FRESH
        if _same_samples(recording, self.fingerprints):
            return Verdict.REPLAYED
        blocks, heard = _blocks(self.fingerprints), 0
        for stretch in _stretches(recording, stretches):
            alike = (blocks["digit"] == stretch.digit) | (blocks["digit"] == _NO_DIGIT)
            chosen = blocks if stretch.digit == _NO_DIGIT else blocks[alike]
            heard += _is_the_voice(_matches(stretch.sound(recording, _MARGIN), chosen))
            if heard >= min(SPLICED_DIGITS, len(stretches)):
                return Verdict.REPLAYED
        return Verdict.FRESH


def _is_the_voice(found: list[Match]) -> bool:
    """Remembered recordings are different takes, so what two of them match is the line's, such as an echo.

    One must then explain clearly more of the loud sound than any other does.
    """
    for each in found:
        rivals = [other.explained for other in found if other is not each and other.score > RIVAL]
        stands_out = not rivals or each.explained > min(max(rivals) + LOUD, CLEAN)
        if each.score > SCORE and each.loud > LOUD and stands_out:
            return True
    return False


def _matches(sound: Sound, blocks: NDArray) -> list[Match]:
    places, words = blocks["place"].astype(np.int64), np.array(blocks["words"], np.uint64, order="C")
    return best_matches(sound, places, words, np.append(np.flatnonzero(blocks["first"]), len(blocks)))


def _stretches(recording: Recording, stretches: Sequence[Stretch] | None) -> list[_Stretch]:
    if stretches is None:
        return [_Stretch(0.0, recording.seconds, MAX_BLOCKS)]
    return [
        _Stretch(start, min(end, recording.seconds), _PASSWORD_BLOCKS)
        if digit is None
        else _Stretch(start, end, _DIGIT_BLOCKS, int(digit))
        for start, end, digit in stretches
    ]


def _head(recording: Recording) -> bytes:
    return FORMAT + recording.digest[:_DIGEST_BYTES]


def _same_samples(recording: Recording, fingerprints: Sequence[bytes]) -> bool:
    return _head(recording) in (each[:_HEAD] for each in fingerprints)


def _blocks(fingerprints: Sequence[bytes]) -> NDArray:
    """Of each recording once: one that was accepted and then used for an update must not be its own rival."""
    if all(each.startswith(FORMAT) and len(each) % _BLOCK.itemsize == _HEAD for each in fingerprints):
        bodies = {each[:_HEAD]: each[_HEAD:] for each in fingerprints}
        blocks = np.frombuffer(b"".join(bodies.values()), _BLOCK)
        # The search checks no indices, and relies on places that rise within each sketch.
        places = blocks["place"].astype(int)
        rising = blocks["first"] | (np.diff(places, prepend=_PLACES) > 0)
        if rising.all() and places.max(initial=0) < _PLACES:
            return blocks
    raise FormatError(
        "a remembered fingerprint is damaged, or from a later version; upgrade, or delete the client"
    )
