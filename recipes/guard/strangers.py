"""What a session's first answer tells a stranger about the name, and what hiding that costs a client."""

from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

from picasso import PicassoError, Verifier
from picasso.audio import RATE
from picasso.corpus import read_corpus
from picasso.corpus.public import require_corpora
from picasso.verifier import Limits, for_caller

NOISE = np.random.default_rng(0).normal(size=10 * RATE)
KINDS = {
    "the password": lambda right, other: right,
    "another word": lambda right, other: other,
    "another word, then the password": lambda right, other: np.concatenate([other, right]),
    "the password, in noise": lambda right, other: right + 0.3 * right.std() * NOISE[: len(right)],
}


def main(corpora: Path | None = None, world: Path | None = None, split: str = "eval", words: int = 4):
    takes = defaultdict(list)
    for each in read_corpus(require_corpora(["words"], corpora)["words"]).select(split=split).values():
        takes[each.speaker, each.text].append(each)
    speakers, texts = (sorted({key[part] for key in takes}) for part in (0, 1))
    counts = defaultdict(Counter)
    with (
        TemporaryDirectory() as folder,
        Verifier.open(f"{folder}/clients.db", world=world, limits=Limits(failures=10**6)) as verifier,
        Verifier.open(f"{folder}/clients.db", guarded=False) as plain,
    ):

        def answer(name, samples):
            ticket = verifier.sessions.start_attempt(name)
            return for_caller(verifier.sessions.present(ticket.id, (samples, RATE)))

        for speaker, stranger in zip(speakers, np.roll(speakers, 1), strict=True):
            for text, other in list(zip(texts, np.roll(texts, 3), strict=True))[:words]:
                try:
                    verifier.enroll(name := f"{speaker} {text}", [u.load() for u in takes[speaker, text][:3]])
                except PicassoError:
                    continue
                for number, (kind, make) in enumerate(KINDS.items(), 3):
                    own, foreign = (
                        make(*(takes[who, word][number].load().samples for word in (text, other)))
                        for who in (speaker, stranger)
                    )
                    real, count = answer(name, foreign), counts[kind]
                    count["trials"] += 1
                    count["accepted"] += real["decision"] == "accept"
                    count["told"] += real["decision"] != "accept" and real != answer("nobody", foreign)
                    count["call"] += plain.verify(name, (own, RATE)).decision == "reject"
                    count["session"] += answer(name, own)["decision"] == "reject"
    print(
        "| said | trials | stranger accepted | else answered unlike an unknown name "
        "| client rejected by `verify` | in a session |"
    )
    print("|---" * 6 + "|")
    for kind, count in counts.items():
        print(
            f"| {kind} | "
            + " | ".join(str(count[key]) for key in ("trials", "accepted", "told", "call", "session"))
            + " |"
        )


if __name__ == "__main__":
    typer.run(main)
