"""Counts what the replay check and the decision make of presentations, and prints the table."""

import time
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from picasso.audio import Recording
from picasso.audio.fingerprints import Memory, Stretch, Verdict
from picasso.decision import DEFAULT_RISK
from picasso.engine.judgement import conclude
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


class Tally:
    def __init__(self):
        self.rows, self.seconds = defaultdict(list), defaultdict(list)

    def add(self, row, heard, fingerprints):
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
