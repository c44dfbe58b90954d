"""Replays, edited replays and fresh takes of a password, against 250 remembered recordings."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from phrases import ENROLLED, clients, some_clients, span
from sounds import LEAD, Sounds
from tally import REMEMBERED, Tally, hear

from picasso.audio import RATE, Recording
from picasso.audio.fingerprints import Stretch, fingerprint
from picasso.corpus.public.finding import require_corpora
from picasso.engine.enrolling import from_takes
from picasso.engine.judge import Judge
from picasso.errors import EnrolmentError
from picasso.formats.files import load_world
from picasso.training.speech import seeded

LINES = ("beep", "key", "echo before", "echo throughout")


def enrol(model, takes):
    """The judge, and the fingerprints that the guard would store."""
    enrolled, _ = from_takes(model, "client", [(samples, RATE) for samples in takes])
    return Judge(model, enrolled.voiceprint), list(enrolled.fingerprints)


def fillers(folder, split, words):
    """(client, fingerprint) of enough recordings to fill any client's memory with those of others."""
    every = ((key, samples) for key, takes in clients(folder, split, words) for samples in takes)
    return [
        (key, fingerprint(Recording(samples), [Stretch(*np.divide(span(samples), RATE))]))
        for key, samples in islice(every, REMEMBERED + 30)
    ]


def presentations(judge, takes, sounds, rng, line, kind):
    """(row, what was heard). All the takes count as remembered."""
    for name, attack in (sounds.attacks(rng) | sounds.edits(rng)).items():
        if not kind or name in ("loudspeaker, room and codec", "tempo, up to 12%"):
            for _ in range(3 if name.startswith("loudspeaker") else 1):
                yield name, hear(judge, line(attack(takes[rng.integers(len(takes))])))
    for name, attack in ({} if kind else sounds.blends(rng)).items():
        yield name, hear(judge, attack(*(takes[at] for at in rng.choice(len(takes), 3, replace=False))))


def prepare(takes, sounds, rng, kind):
    """With a `kind` of line, the same sound is in every call."""
    line = sounds.line(kind, takes[0], rng) if kind else np.asarray
    if kind:
        takes = [np.pad(samples, (LEAD + rng.integers(RATE // 4), 0)) for samples in takes]
    return [line(samples) for samples in takes], line


def try_client(model, takes, others, sounds, tally, rng, kind):
    takes, line = prepare(takes, sounds, rng, kind)
    judge, own = enrol(model, takes[:ENROLLED])
    heard = [hear(judge, samples) for samples in takes[ENROLLED:]]
    own += [fingerprint(each.recording, each.stretches or [Stretch(0, np.inf)]) for each in heard]
    suffix = ", a sound in every call" if kind else ""
    for index, each in enumerate(heard, ENROLLED):
        tally.add(f"fresh take{suffix}", each, [*own[:index], *own[index + 1 :], *others][:REMEMBERED])
        if kind:
            tally.add("fresh take, that sound in one remembered call", each, [own[0], *others][:REMEMBERED])
    for row, each in presentations(judge, takes, sounds, rng, line, kind):
        tally.add(row + suffix, each, [*own, *others][:REMEMBERED])


def main(
    names: Annotated[list[str], typer.Argument(help="Corpora with eight or more takes of a word.")],
    corpora: Path | None = None,
    split: str = "eval",
    words: Annotated[int, typer.Option(help="In a password.")] = 1,
    count: Annotated[int, typer.Option(help="Clients from each corpus.")] = 40,
    lines: Annotated[int, typer.Option(help="How many of them also call on a line with a sound.")] = 8,
    earlier: Annotated[bool, typer.Option(help="Remember only phases, as 0.2.0 did.")] = False,
):
    folders, sounds = require_corpora(names, corpora), Sounds(split, corpora)
    model, tally, refused = load_world(), Tally(earlier), 0
    for folder in folders.values():
        pool = fillers(folder, split, words)
        for number, (key, takes) in enumerate(some_clients(folder, split, words, count)):
            others = [each for whose, each in pool if whose != key]
            for kind in (None, LINES[number % len(LINES)])[: 1 + (number < lines)]:
                try:
                    try_client(model, takes, others, sounds, tally, seeded("replay", key, kind), kind)
                except EnrolmentError:
                    refused += 1
    tally.print(f"words: {words}")
    print(f"\n{refused} enrolments were refused, and are left out.")


if __name__ == "__main__":
    typer.run(main)
