"""Counts what the replay check and the decision make of presentations, and prints the table."""

import time
from collections import defaultdict

import numpy as np

from picasso.audio import Recording
from picasso.decision import DEFAULT_RISK
from picasso.engine import replays
from picasso.engine.judgement import conclude
from picasso.world.strings import Answer

REMEMBERED = 250


def speeds():
    """0.5% faster, 0.5% slower, 1% faster and so on. To the check, each speed makes another take."""
    return (1 + sign * step / 200 for step in range(1, 100) for sign in (1, -1))


def hear(judge, samples, prompt=()):
    recording = Recording(samples)
    return recording, judge.hear(Answer(judge.model.extractor, recording), prompt)


class Tally:
    def __init__(self):
        self.rows, self.seconds = defaultdict(list), defaultdict(list)

    def add(self, row, judge, heard, memory):
        recording, hearing = heard
        start = time.process_time()
        replayed = replays.is_replay(recording, memory, hearing)
        self.seconds[row].append(time.process_time() - start)
        accepted = conclude(judge.model, [hearing.judgement], DEFAULT_RISK).accepted
        self.rows[row].append((replayed, bool(hearing.judgement.fault), accepted))

    def print(self):
        print("| presentation | trials | `replayed` | not scored | accepted unchecked | accepted | ms |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for row, outcomes in self.rows.items():
            replayed, faulty, accepted = np.array(outcomes).T
            shares = replayed, faulty & ~replayed, accepted, accepted & ~replayed
            cells = [row, len(outcomes), *(f"{each.mean():.1%}" for each in shares)]
            print("|", *(f"{cell} |" for cell in cells), f"{1000 * np.median(self.seconds[row]):.1f} |")
