"""Makes fingerprints, and says whether a recording, or the part of it that was judged, is among them."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from picasso.audio.fingerprints import layout
from picasso.audio.fingerprints.layout import DIGIT_ROOM, NO_DIGIT, PASSWORD_ROOM, STRING_ROOM, Kept, Room
from picasso.audio.fingerprints.movements import Movements
from picasso.audio.fingerprints.phases import Sound
from picasso.audio.fingerprints.search import Search
from picasso.audio.fingerprints.verdict import Verdict
from picasso.audio.recording import RATE, Recording, Samples

# An answer is spliced if so many of its digits were heard before.
SPLICED_DIGITS = 2
# Seconds around a stretch that are searched too, since a replay's phrase is found a little differently.
_MARGIN = 0.06


class Stretch(NamedTuple):
    """The seconds of a recording that hold the password, or one digit."""

    start: float
    end: float
    digit: str | None = None

    def cut(self, recording: Recording, margin: float = 0.0) -> Samples:
        start, end = np.clip([self.start - margin, self.end + margin], 0, recording.seconds) * RATE
        return recording.samples[round(start) : round(end)]

    def around(self, recording: Recording) -> Samples:
        return self.cut(recording, _MARGIN)


def mark(recording: Recording) -> bytes:
    """The id under which the recording's fingerprint is filed: a hash of its very samples."""
    return recording.digest[: layout.MARK_BYTES]


def fingerprint(recording: Recording, stretches: Sequence[Stretch] | None = None) -> bytes:
    """What is remembered of these stretches of a recording, or else of all of it."""
    parts = [_keep(recording.samples, NO_DIGIT, STRING_ROOM)] if stretches is None else []
    for stretch in stretches or ():
        digit, room = (NO_DIGIT, PASSWORD_ROOM) if stretch.digit is None else (int(stretch.digit), DIGIT_ROOM)
        parts.append(_keep(stretch.cut(recording), digit, room))
    return b"".join([layout.FORMAT, mark(recording), *parts])


class Memory:
    """The fingerprints of one client's recordings. A damaged one raises `FormatError` when it is asked."""

    def __init__(self, fingerprints: Iterable[bytes] = ()) -> None:
        self.fingerprints = tuple(fingerprints)

    def plus(self, fingerprint: bytes) -> "Memory":
        return Memory((*self.fingerprints, fingerprint))

    def check(self, recording: Recording, stretches: Sequence[Stretch]) -> Verdict:
        """Whether the stretches that were judged come from remembered recordings."""
        if not self.fingerprints:
            return Verdict.FRESH
        if mark(recording) in self._marks:
            return Verdict.REPLAYED
        verdicts, enough = [], min(SPLICED_DIGITS, max(len(stretches), 1))
        for stretch in stretches:
            verdicts.append(Search(stretch.around(recording), self._kept, stretch.digit).verdict)
            if verdicts.count(Verdict.REPLAYED) == enough:
                return Verdict.REPLAYED
        return Verdict.DOUBTFUL if len(verdicts) - verdicts.count(Verdict.FRESH) >= enough else Verdict.FRESH

    def has_copy(self, recording: Recording, among: Collection[bytes] | None = None) -> bool:
        """Whether the recording is a remembered one again; with `among`, one of those with these marks."""
        if among is None:
            return self.original(recording) is not None
        chosen = Memory(compress(self.fingerprints, (each in among for each in self._marks)))
        return mark(recording) in among or chosen.has_copy(recording)

    def original(self, recording: Recording) -> int | None:
        """The index of a fingerprint of this recording, which may since have been re-encoded or edited."""
        if not self.fingerprints:
            return None
        if (own := mark(recording)) in self._marks:
            return self._marks.index(own)
        stretch = Search(recording.samples, self._kept).original
        return None if stretch is None else int(self._kept.owners[stretch])

    @cached_property
    def _marks(self) -> list[bytes]:
        return layout.marks(self.fingerprints)

    @cached_property
    def _kept(self) -> Kept:
        return layout.read(self.fingerprints)


def _keep(samples: Samples, digit: int, room: Room) -> bytes:
    sketch, track = Sound.of(samples).sketch(room.blocks), Movements.of(samples, warps=1).track(room.words)
    return layout.write_stretch(digit, sketch, track)
