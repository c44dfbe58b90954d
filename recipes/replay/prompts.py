"""Answers spliced from digits that were heard before, and fresh ones, against 250 remembered answers."""

from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from phrases import ENROLLED
from sounds import Sounds
from tally import REMEMBERED, Tally, hear

from picasso.audio import RATE, Recording
from picasso.audio.fingerprints import Stretch, fingerprint
from picasso.corpus import read_corpus
from picasso.corpus.public.finding import require_corpora
from picasso.engine.enrolling import from_strings
from picasso.engine.inputs import load_strings
from picasso.engine.judge import Judge
from picasso.errors import EnrolmentError
from picasso.formats.files import load_world
from picasso.training.speech import seeded
from picasso.world.digits import DIGITS, read_words

ATTACKS = ("padded, through a codec", "loudspeaker, room and codec", "the same, with noise")
EDITS = ("speed, up to 12%", "tempo, up to 12%", "pitch, up to 12%", "edited, then a codec")


def speakers(folder, split):
    """For each, the takes of each digit."""
    takes = defaultdict(lambda: defaultdict(list))
    for utterance in read_corpus(folder).select(split=split).values():
        takes[utterance.speaker][read_words(utterance.text)[0]].append(utterance.load().samples)
    return dict(sorted(takes.items()))


def strings(takes, count, rng):
    """Five-digit strings that hold the first takes of each digit, once each: (digits, their samples)."""
    for number in range(count):
        for digits in rng.permutation(DIGITS).reshape(2, -1).tolist():
            yield digits, [takes[digit][number] for digit in digits]


def stand_in(digits, parts):
    """The fingerprint of an answer whose digits' times are known, since it was joined from them."""
    times = np.cumsum([0, *map(len, parts)]) / RATE
    stretches = [Stretch(*times[at : at + 2], digit) for at, digit in enumerate(digits)]
    return fingerprint(Recording(np.concatenate(parts)), stretches)


def try_speaker(model, takes, others, sounds, tally, rng, answers):
    """Three takes of each digit enrol. Half of the rest were heard in answers, and half are fresh."""
    count = min(map(len, takes.values()))
    known = (count + ENROLLED + 1) // 2
    said = [(np.concatenate(parts), digits) for digits, parts in strings(takes, known, rng)]
    enrolling = [((samples, RATE), " ".join(digits)) for samples, digits in said[: 2 * ENROLLED]]
    enrolled, _ = from_strings(model, "client", load_strings(model.extractor, enrolling))
    judge = Judge(model, enrolled.voiceprint)
    heard = [fingerprint(*hear(judge, *each)[:2]) for each in said[2 * ENROLLED :]]
    memory = [*enrolled.fingerprints, *heard, *others][:REMEMBERED]

    def answer(row, first, end, attack=np.asarray):
        prompt = rng.permutation(DIGITS)[:5].tolist()
        samples = np.concatenate([takes[digit][rng.integers(first, end)] for digit in prompt])
        tally.add(row, hear(judge, attack(samples), prompt), memory)

    for _ in range(4 * answers):
        answer("fresh answer", known, count)
    for name in (ATTACKS + EDITS) * answers:
        answer(f"spliced: {name}", 0, known, (sounds.attacks(rng) | sounds.edits(rng))[name])


def main(
    names: Annotated[list[str], typer.Argument(help="digits-ar or digits-en.")],
    corpora: Path | None = None,
    split: str = "eval",
    count: Annotated[int, typer.Option(help="Speakers from each corpus.")] = 5,
    answers: Annotated[int, typer.Option(help="Spliced answers of each kind from each speaker.")] = 6,
):
    folders, sounds = require_corpora(names, corpora), Sounds(split, corpora)
    model, tally, refused = load_world(), Tally(), 0
    for folder in folders.values():
        everyone = speakers(folder, split)
        pool = [
            (speaker, stand_in(*each))
            for speaker, takes in everyone.items()
            for each in strings(takes, min(map(len, takes.values())), seeded("pool", speaker))
        ]
        for speaker, takes in islice(everyone.items(), count):
            others = [each for whose, each in pool if whose != speaker]
            try:
                try_speaker(model, takes, others, sounds, tally, seeded("replay", speaker), answers)
            except EnrolmentError:
                refused += 1
    tally.print("five digits")
    print(f"\n{refused} enrolments were refused, and are left out.")


if __name__ == "__main__":
    typer.run(main)
