"""Seeks one sound among the remembered stretches: by its movements, and then, if need be, by its phases."""

from functools import cached_property

import numpy as np

from picasso.audio.fingerprints import shortlist
from picasso.audio.fingerprints.layout import NO_DIGIT, Kept
from picasso.audio.fingerprints.movement_match import best_alignments, judge_movements
from picasso.audio.fingerprints.movements import Movements
from picasso.audio.fingerprints.phase_match import Found, best_matches, judge_phases
from picasso.audio.fingerprints.phases import Sound
from picasso.audio.fingerprints.verdict import Verdict
from picasso.audio.recording import Samples


class Search:
    """A digit is compared with earlier takes of that digit, and with the stretches that have no label."""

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
        if moved is Verdict.REPLAYED:
            return moved
        return max(moved, judge_phases(self.sound, self.kept, self.matched))

    @property
    def original(self) -> int | None:
        """A stretch that the sound is a copy of. Two takes that only share an echo match in part."""
        if copies := [each.stretch for each in self.aligned if each.alignment.is_entire]:
            return copies[0]
        partial = {each.stretch for each in self.aligned if each.alignment.is_partial}
        copies = [each.stretch for each in self.matched if each.match.is_copy and each.stretch not in partial]
        return copies[0] if copies else None
