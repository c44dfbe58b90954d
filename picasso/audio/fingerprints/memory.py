"""Makes fingerprints, and says whether a recording, or the part of it that was judged, is among them."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from picasso.audio.fingerprints import layout, shortlist
from picasso.audio.fingerprints.layout import DIGIT_ROOM, NO_DIGIT, PASSWORD_ROOM, STRING_ROOM, Kept, Room
from picasso.audio.fingerprints.movement_match import best_alignments, judge_movements
from picasso.audio.fingerprints.movements import Movements
from picasso.audio.fingerprints.phase_match import Found, best_matches, judge_phases
from picasso.audio.fingerprints.phases import Sound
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
            verdicts.append(_Search(stretch.around(recording), self._kept, stretch.digit).verdict)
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
        stretch = _Search(recording.samples, self._kept).original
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


class _Search:
    """A sound among the kept stretches. A digit meets earlier takes of that digit, and what has no label."""

    def __init__(self, samples: Samples, kept: Kept, digit: str | None = None) -> None:
        self.samples, self.kept, self.movements = samples, kept, Movements.of(samples)
        unlabelled = kept.digits == NO_DIGIT
        alike = np.ones_like(unlabelled) if digit is None else kept.digits == int(digit)
        # The first passes rank a track by a few parts of it, which may miss one digit of a string.
        self.ranked = np.flatnonzero(ranked := alike & (np.diff(kept.track_bounds) > 0))
        self.unranked = np.flatnonzero((alike | unlabelled) & ~ranked)
        picked = shortlist.for_movements(self.movements, kept, self.ranked)
        self.aligned = best_alignments(self.movements, kept, np.append(picked, self.unranked))

    @cached_property
    def sound(self) -> Sound:
        return Sound.of(self.samples)

    @cached_property
    def matched(self) -> list[Found]:
        picked = shortlist.for_phases(self.movements, self.kept, self.ranked).tolist()
        picked += [*self.unranked, *(each.stretch for each in self.aligned)]
        return best_matches(self.sound, self.kept, np.array(sorted(set(picked)), np.int64))

    @property
    def verdict(self) -> Verdict:
        moved = judge_movements(self.movements, self.aligned)
        return (
            moved
            if moved is Verdict.REPLAYED
            else max(moved, judge_phases(self.sound, self.kept, self.matched))
        )

    @property
    def original(self) -> int | None:
        """A stretch that the sound is a copy of. Two takes that only share an echo match in part."""
        if copies := [each.stretch for each in self.aligned if each.alignment.is_copy]:
            return copies[0]
        partial = {each.stretch for each in self.aligned if each.alignment.is_partial}
        copies = [each.stretch for each in self.matched if each.match.is_copy and each.stretch not in partial]
        return copies[0] if copies else None
