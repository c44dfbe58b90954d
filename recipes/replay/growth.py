"""How false alarms grow with the number of remembered takes of one phrase, by one speaker in one sitting."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import typer
from phrases import some_clients, span
from tally import REMEMBERED

from picasso.audio import RATE, Recording
from picasso.audio.fingerprints import Memory, Stretch, Verdict, fingerprint
from picasso.corpus.public.finding import require_corpora

SIZES = (1, 3, 9, 19, 29)
APART = 5  # takes; those said one after another are more alike than any others


def main(names: list[str], corpora: Path | None = None, split: str = "eval", words: int = 1, count: int = 60):
    for name, folder in require_corpora(names, corpora).items():
        rows, rng = defaultdict(list), np.random.default_rng(0)
        for _, takes in some_clients(folder, split, words, count):
            heard = [(Recording(samples), [Stretch(*np.divide(span(samples), RATE))]) for samples in takes]
            kept = [fingerprint(*each) for each in heard]
            for index, each in enumerate(heard):
                others = rng.permutation(np.delete(np.arange(len(kept)), index))
                choices = {str(size): others[:size] for size in SIZES if size <= len(others)}
                choices[f"all that are {APART} or more takes away"] = others[abs(others - index) >= APART]
                for row, chosen in choices.items():
                    rows[row].append((len(chosen), Memory(kept[at] for at in chosen).check(*each)))
        print(f"\n| {name}: remembered | fresh takes | `replayed` | asked again | either, at {REMEMBERED} |")
        print("|---|--:|--:|--:|--:|")
        for row, outcomes in rows.items():
            sizes, verdicts = np.array(outcomes).T
            replayed, doubted = (np.mean(verdicts == each) for each in (Verdict.REPLAYED, Verdict.DOUBTFUL))
            projected = 1 - (1 - np.count_nonzero(verdicts) / sizes.sum()) ** REMEMBERED
            print(f"| {row} | {len(sizes)} | {replayed:.2%} | {doubted:.2%} | {projected:.1%} |")


if __name__ == "__main__":
    typer.run(main)
