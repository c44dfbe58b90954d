"""Counts what the replay check and the decision make of presentations, and prints the table."""

import time
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from picasso.audio import Recording
from picasso.audio.fingerprints import Memory, Stretch, Verdict, layout
from picasso.audio.fingerprints.movements import Track
from picasso.decision import DEFAULT_RISK
from picasso.engine.result import conclude
from picasso.world.strings import Answer

REMEMBERED = 250


class Heard(NamedTuple):
    recording: Recording
    stretches: tuple[Stretch, ...]
    accepted: bool  # by the engine, with no replay check


def hear(judge, samples, prompt=()):
    recording = Recording(samples)
    hearing = judge.hear(Answer(judge.model.extractor, recording), prompt)
    accepted = conclude(judge.model, [hearing.judgement], DEFAULT_RISK).accepted
    return Heard(recording, hearing.stretches, accepted)


def phases_only(fingerprint):
    kept, none = layout.read([fingerprint]), Track(np.zeros(0, np.uint64), np.zeros(0, bool))
    stretches = (layout.write_stretch(digit, kept.sketch(at), none) for at, digit in enumerate(kept.digits))
    return b"".join([layout.FORMAT, *layout.marks([fingerprint]), *stretches])


class Tally:
    def __init__(self, earlier=False):
        """With `earlier`, each fingerprint is cut down to what format 2 held."""
        self.kept = cache(phases_only) if earlier else bytes
        self.rows, self.seconds = defaultdict(list), defaultdict(list)

    def add(self, row, heard, fingerprints):
        fingerprints = list(map(self.kept, fingerprints))
        start = time.process_time()
        verdict = Memory(fingerprints).check(heard.recording, heard.stretches)
        self.seconds[row].append(time.process_time() - start)
        passed = heard.accepted and verdict is Verdict.FRESH
        self.rows[row].append(
            (verdict is Verdict.REPLAYED, verdict is Verdict.DOUBTFUL, heard.accepted, passed)
        )

    def print(self, title):
        print(f"\n| {title} | trials | `replayed` | asked again | accepted unchecked | accepted | ms |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for row, outcomes in self.rows.items():
            cells = [row, len(outcomes), *(f"{each:.1%}" for each in np.mean(outcomes, axis=0))]
            print("|", *(f"{cell} |" for cell in cells), f"{1000 * np.median(self.seconds[row]):.1f} |")
