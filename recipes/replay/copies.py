"""How often `same_recording` knows a copy, and how often it takes two honest takes for one recording."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import typer
from phrases import some_clients
from sounds import LEAD, Sounds

from picasso.audio import Recording, same_recording
from picasso.audio.fingerprints import find_copies
from picasso.corpus.public.finding import require_corpora
from picasso.training.speech import seeded

CHANGES = ("padded, through a codec", "speed, up to 12%", "tempo, up to 12%", "pitch, up to 12%")


def main(names: list[str], corpora: Path | None = None, split: str = "eval", count: int = 40):
    sounds, rows = Sounds(split, corpora), defaultdict(list)
    for folder in require_corpora(names, corpora).values():
        for key, takes in some_clients(folder, split, 1, count):
            rng, recordings = seeded("copies", key), [Recording(samples) for samples in takes[:10]]
            copies, changes = dict(find_copies(recordings)), sounds.attacks(rng) | sounds.edits(rng)
            rows["an honest take"] += [index in copies for index in range(1, len(recordings))]
            line = sounds.line("echo before", takes[0], rng)
            calls = (Recording(line(np.pad(samples, (LEAD, 0)))) for samples in takes[:2])
            rows["two honest takes after the same echo"].append(same_recording(*calls))
            for name in CHANGES:
                rows[name].append(same_recording(recordings[0], Recording(changes[name](takes[0]))))
    for row, found in rows.items():
        print(f"{row}: {sum(found)} of {len(found)} are called copies")


if __name__ == "__main__":
    typer.run(main)
