"""How soon clients move to the policy's world model, and whether impostors can move them."""

from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from picasso import PicassoError, Verifier
from picasso.corpus import read_corpus
from picasso.corpus.public import require_corpora
from picasso.verifier import Limits


def main(
    world: Path, corpora: Path | None = None, corpus: str = "words", split: str = "eval", words: int = 3
):
    """Clients enrol with the shipped model, and WORLD is the one to move to."""
    takes = defaultdict(list)
    for each in read_corpus(require_corpora([corpus], corpora)[corpus]).select(split=split).values():
        takes[each.text, each.speaker].append(each)
    texts, count = sorted({text for text, _ in takes})[:words], Counter()
    with (
        TemporaryDirectory() as folder,
        Verifier.open(f"{folder}/clients.db", limits=Limits(failures=10**6)) as verifier,
    ):
        clients = []
        for (text, speaker), own in takes.items():
            try:
                for use in ("honest", "attacked") if text in texts else ():
                    verifier.enroll(f"{use} {text} {speaker}", [each.load() for each in own[:3]])
            except PicassoError:
                continue
            clients += [(text, speaker)] * (text in texts)
        chosen = verifier.set_policy(world=world, population="off").world
        for text, speaker in clients:
            name, accepted = f"honest {text} {speaker}", 0
            attempt = verifier.attempt(name)
            for take in takes[text, speaker][3:]:
                if accepted < 5 and verifier.client(name).world_id != chosen:
                    attempt = verifier.attempt(name) if attempt.finished else attempt
                    accepted += attempt.present(take.load()).accepted
            moved = verifier.client(name).world_id == chosen
            count["moved"] += moved
            count["had five"] += moved or accepted == 5
            # Everyone else tries once, and the most alike then says the password nine times more.
            name = f"attacked {text} {speaker}"
            others = [own for (word, who), own in takes.items() if word == text and who != speaker]
            llrs = [verifier.verify(name, own[0].load(), limit=1).llr for own in others]
            best = max(zip(llrs, others, strict=True), key=lambda each: -99 if each[0] is None else each[0])[
                1
            ]
            count["passed"] += (
                sum(verifier.verify(name, take.load(), limit=1).accepted for take in best[1:10]) > 0
            )
            count["taken"] += verifier.client(name).world_id == chosen
    print(f"{len(clients)} clients of `{corpus}`, and no locks")
    print(f"moved within five accepted attempts: {count['moved']} of {count['had five']} who had that chance")
    print(f"the most alike impostor was accepted for {count['passed']}, and moved {count['taken']}")


if __name__ == "__main__":
    typer.run(main)
