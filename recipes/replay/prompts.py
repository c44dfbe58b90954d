"""Answers spliced from digits that were heard before, and fresh ones, against 250 remembered answers."""

from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from sounds import Sounds
from tally import REMEMBERED, Tally, hear, speeds

from picasso.audio import RATE, Recording
from picasso.audio.simulate import change_speed
from picasso.corpus import read_corpus
from picasso.corpus.public.finding import require_corpora
from picasso.engine import replays
from picasso.engine.inputs import load_strings
from picasso.engine.judge import Hearing, Judge
from picasso.engine.judgement import Digit, Judgement
from picasso.engine.prompts import enrol_digits
from picasso.formats.files import load_world
from picasso.training.speech import seeded
from picasso.world.digits import DIGITS, read_words

ATTACKS = ("padded, through a codec", "loudspeaker, room and codec", "the same, with noise")
ENROLLED = 3


def strings(takes, number, rng):
    """Two five-digit strings that hold that take of each digit: (digits, the samples of each)."""
    for digits in rng.permutation(DIGITS).reshape(2, -1).tolist():
        yield digits, [takes[digit][number] for digit in digits]


def stand_in(digits, parts):
    """The fingerprint of an answer whose digits' times are known, since it was joined from them."""
    times = np.cumsum([0, *map(len, parts)]) / RATE
    spans = tuple(Digit(digit, *times[at : at + 2], 0, 0) for at, digit in enumerate(digits))
    hearing = Hearing(Judgement(0, 0, 0, 0, times[-1]), digits=spans)
    return replays.fingerprint(Recording(np.concatenate(parts)), hearing)


def try_speaker(model, takes, sounds, tally, rng, answers):
    """Three takes of each digit enrol. Half of the rest were heard in answers, and half are fresh."""
    count = min(map(len, takes.values()))
    known = (count + ENROLLED + 1) // 2
    said = [each for number in range(known) for each in strings(takes, number, rng)]
    enrolling, answered = said[: 2 * ENROLLED], said[2 * ENROLLED :]
    audio = [((np.concatenate(parts), RATE), " ".join(digits)) for digits, parts in enrolling]
    loaded = load_strings(model.extractor, audio)
    judge = Judge(model, enrol_digits("client", model, loaded, model.calibration.transcriber)[0])
    memory = [replays.fingerprint(each.answer.recording) for each in loaded]
    memory += [replays.fingerprint(*hear(judge, np.concatenate(parts), text)) for text, parts in answered]
    others = (
        stand_in(digits, [change_speed(part, speed) for part in parts])
        for speed in speeds()
        for digits, parts in said
    )
    memory += islice(others, REMEMBERED - len(memory))

    def answer(row, first, end, attack=np.asarray):
        prompt = rng.permutation(DIGITS)[:5].tolist()
        samples = np.concatenate([takes[digit][rng.integers(first, end)] for digit in prompt])
        tally.add(row, judge, hear(judge, attack(samples), prompt), memory)

    for _ in range(3 * answers):
        answer("fresh answer", known, count)
    for name in ATTACKS * answers:
        answer(f"spliced: {name}", 0, known, sounds.attacks(rng)[name])


def main(
    names: Annotated[list[str], typer.Argument(help="digits-ar or digits-en.")],
    corpora: Path | None = None,
    split: str = "eval",
    count: Annotated[int, typer.Option(help="Speakers from each corpus.")] = 4,
    answers: Annotated[int, typer.Option(help="Spliced answers of each kind from each speaker.")] = 6,
):
    folders, sounds = require_corpora(names, corpora), Sounds(split, corpora)
    model, tally = load_world(), Tally()
    for folder in folders.values():
        corpus = read_corpus(folder).select(split=split)
        for speaker in sorted({utterance.speaker for utterance in corpus.values()})[:count]:
            takes = defaultdict(list)
            for utterance in corpus.select(speaker=speaker).values():
                takes[read_words(utterance.text)[0]].append(utterance.load().samples)
            try_speaker(model, takes, sounds, tally, seeded("replay", speaker), answers)
    tally.print()


if __name__ == "__main__":
    typer.run(main)
