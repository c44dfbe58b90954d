"""Replays and fresh takes of a password, against 250 remembered recordings of that word by that speaker."""

from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from sounds import LEAD, Sounds
from tally import REMEMBERED, Tally, hear, speeds

from picasso.audio import RATE, Recording
from picasso.audio.simulate import change_speed
from picasso.corpus import read_corpus
from picasso.corpus.public.finding import require_corpora
from picasso.engine import replays
from picasso.engine.enrolling import from_takes
from picasso.engine.judge import Hearing, Judge
from picasso.errors import EnrolmentError
from picasso.formats.files import load_world
from picasso.training.speech import seeded

LINES = ("beep", "key", "echo before", "echo throughout")
ENROLLED, FEWEST_TAKES = 3, 8


def clients(folder, split, count):
    """So many (speaker, word) pairs, drawn at random, each with all its takes."""
    groups = defaultdict(list)
    for utterance in read_corpus(folder).select(split=split).values():
        groups[utterance.speaker, utterance.text].append(utterance)
    keys = sorted(key for key, takes in groups.items() if len(takes) >= FEWEST_TAKES)
    for index in seeded("replay", folder.name).permutation(len(keys))[:count]:
        yield keys[index], [utterance.load().samples for utterance in groups[keys[index]]]


def enrol(model, takes):
    return Judge(model, from_takes(model, "client", map(Recording, takes))[0].voiceprint)


def memories(takes, heard, line):
    """A function that gives 250 fingerprints, none of which comes from the take that it is told to skip.

    The real takes come first, and the enrolment's are remembered whole, as the guard does. No corpus has
    250 takes of a word, so the same takes at other speeds fill the rest.
    """
    made = [
        (index, replays.fingerprint(recording, hearing if index >= ENROLLED else None))
        for index, (recording, hearing) in enumerate(heard)
    ]
    for speed in islice(speeds(), REMEMBERED // (len(takes) - 1)):
        for index, (samples, (recording, hearing)) in enumerate(zip(takes, heard, strict=True)):
            start, end = hearing.judgement.start or 0, hearing.judgement.end or recording.seconds
            moved = Hearing(hearing.judgement._replace(start=start / speed, end=end / speed))
            made.append((index, replays.fingerprint(Recording(line(change_speed(samples, speed))), moved)))
    return lambda skip=None: [each for index, each in made if index != skip][:REMEMBERED]


def try_client(model, takes, sounds, tally, rng, kind=None):
    """With a `kind` of line, the same sound is in every call."""
    line = sounds.line(kind, takes[0], rng) if kind else np.asarray
    if kind:
        takes = [np.pad(samples, (LEAD + rng.integers(RATE // 4), 0)) for samples in takes]
    judge = enrol(model, map(line, takes[:ENROLLED]))
    heard = [hear(judge, line(samples)) for samples in takes]
    memory, suffix = memories(takes, heard, line), f", {kind} in every call" if kind else ""
    for index in range(ENROLLED, len(takes)):
        tally.add(f"fresh take{suffix}", judge, heard[index], memory(index))
        if kind:
            tally.add("fresh take, any of these, 3 remembered", judge, heard[index], memory()[:ENROLLED])
    for name, attack in sounds.attacks(rng).items():
        if not kind or name.startswith("loudspeaker"):
            for index in rng.choice(len(takes), 4 if name.startswith("loudspeaker") else 2, replace=False):
                samples = line(attack(heard[index][0].samples))
                tally.add(name + suffix, judge, hear(judge, samples), memory())
    if not kind:
        faster = hear(judge, change_speed(takes[-1], 1.01))
        tally.add("played 1% faster, only real takes remembered", judge, faster, memory()[: len(takes)])


def main(
    names: Annotated[list[str], typer.Argument(help="Corpora with eight or more takes of a word.")],
    corpora: Path | None = None,
    split: str = "eval",
    count: Annotated[int, typer.Option(help="Clients from each corpus.")] = 40,
    lines: Annotated[int, typer.Option(help="How many of them also call on a line with a sound.")] = 8,
):
    folders, sounds = require_corpora(names, corpora), Sounds(split, corpora)
    model, tally, refused = load_world(), Tally(), 0
    for folder in folders.values():
        for number, (key, takes) in enumerate(clients(folder, split, count)):
            for kind in (None, LINES[number % len(LINES)])[: 1 + (number < lines)]:
                try:
                    try_client(model, takes, sounds, tally, seeded("replay", key, kind), kind)
                except EnrolmentError:
                    refused += 1
    tally.print()
    print(f"\n{refused} enrolments were refused, and are left out.")


if __name__ == "__main__":
    typer.run(main)
