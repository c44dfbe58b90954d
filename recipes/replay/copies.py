"""How often `same_recording` knows a copy, and how often it takes two honest takes for one recording."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import typer
from passwords import clients
from sounds import LEAD, Sounds

from picasso.audio import Recording, same_recording
from picasso.audio.codecs import CODECS, through_codec
from picasso.audio.copies import find_copies
from picasso.corpus.public.finding import require_corpora
from picasso.training.speech import seeded


def main(names: list[str], corpora: Path | None = None, split: str = "eval", count: int = 25):
    sounds, rows = Sounds(split, corpora), defaultdict(list)
    for folder in require_corpora(names, corpora).values():
        for key, takes in clients(folder, split, count):
            rng, recordings = seeded("copies", key), [Recording(samples) for samples in takes[:10]]
            copies = dict(find_copies(recordings))
            rows["an honest take"] += [index in copies for index in range(1, len(recordings))]
            for codec in CODECS:
                coded = through_codec(np.pad(takes[0], rng.integers(LEAD, size=2)), codec)
                rows[f"padded, through {codec}"].append(same_recording(recordings[0], Recording(coded)))
            line = sounds.line("echo before", takes[0], rng)
            calls = (Recording(line(np.pad(samples, (LEAD, 0)))) for samples in takes[:2])
            rows["two honest takes after the same echo"].append(same_recording(*calls))
    for row, found in rows.items():
        print(f"{row}: {sum(found)} of {len(found)} are called copies")


if __name__ == "__main__":
    typer.run(main)
