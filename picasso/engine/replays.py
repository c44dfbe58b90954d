"""Whether a recording was heard before. This is all that the guard knows of fingerprints.

A fingerprint is a byte that names its format, a hash of the recording, and a sketch of each stretch that
was judged: the password, or each digit. docs/replays.md explains the method, and gives its error rates.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.audio import MAX_SECONDS, RATE, Recording
from picasso.audio.fingerprints.phase_match import SCORE, Match, best_matches
from picasso.audio.fingerprints.phases import BANDS, BLOCK, MAX_BLOCKS, STEP_RATE, Sound
from picasso.engine.judge import Hearing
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


def fingerprint(recording: Recording, hearing: Hearing | None = None) -> bytes:
    """What is remembered of a recording: of the phrase that `hearing` found, or else of all of it."""
    parts = [_head(recording)]
    for stretch in _stretches(recording, hearing):
        sketch = stretch.sound(recording).sketch(stretch.blocks)
        blocks = np.zeros(len(sketch.places), _BLOCK)
        blocks["digit"], blocks["place"], blocks["words"] = stretch.digit, sketch.places, sketch.words
        blocks["first"][:1] = True
        parts.append(blocks.tobytes())
    return b"".join(parts)


def is_copy(recording: Recording, fingerprints: Sequence[bytes]) -> bool:
    """Whether the recording is one of these few again, perhaps re-encoded, padded or trimmed."""
    if not fingerprints:
        return False
    if _same_samples(recording, fingerprints):
        return True
    found = _matches(Sound.of(recording.samples), _blocks(fingerprints))
    return any(each.is_copy for each in found)


def is_replay(recording: Recording, fingerprints: Sequence[bytes], hearing: Hearing | None = None) -> bool:
    """Whether the phrase that `hearing` found, or else any of the recording, is from a remembered one."""
    if not fingerprints:
        return False
    if _same_samples(recording, fingerprints):
        return True
    if hearing and hearing.judgement.fault:  # It counts for nothing anyway.
        return False
    blocks, stretches, heard = _blocks(fingerprints), _stretches(recording, hearing), 0
    for stretch in stretches:
        alike = (blocks["digit"] == stretch.digit) | (blocks["digit"] == _NO_DIGIT)
        chosen = blocks if stretch.digit == _NO_DIGIT else blocks[alike]
        heard += _is_the_voice(_matches(stretch.sound(recording, _MARGIN), chosen))
        if heard >= min(SPLICED_DIGITS, len(stretches)):
            return True
    return False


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


def _stretches(recording: Recording, hearing: Hearing | None) -> list[_Stretch]:
    if hearing is None:
        return [_Stretch(0.0, recording.seconds, MAX_BLOCKS)]
    if hearing.digits:
        return [_Stretch(each.start, each.end, _DIGIT_BLOCKS, int(each.digit)) for each in hearing.digits]
    judgement = hearing.judgement
    return [_Stretch(judgement.start or 0.0, judgement.end or recording.seconds, _PASSWORD_BLOCKS)]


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
