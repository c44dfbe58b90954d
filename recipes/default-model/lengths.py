"""Passwords of one, three and five words, joined from the takes of `eval` speakers in one session."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import typer
from sets import show

from picasso.client.words import Said
from picasso.corpus import read_corpus
from picasso.corpus.public import require_corpora
from picasso.decision import DEFAULT_RISK
from picasso.engine.draft import Draft
from picasso.engine.judge import Judge
from picasso.engine.result import conclude
from picasso.formats.files import load_world
from picasso.training.calibration.callers import callers, passwords
from picasso.training.calibration.renditions import Rendition
from picasso.training.speech import seeded
from picasso.world.strings import Answer

NAMES = ["words", "digits-ar", "words-zh", "commands-ar"]


def outcomes(model, people, length):
    def hear(rendition):
        return Said(Answer(model.extractor, rendition.load(None)), ())

    for takes, tests in passwords(people, length, each=2, tests=2):
        draft = Draft(model.extractor, list(map(hear, takes)), transcriber=model.calibration.transcriber)
        judge = Judge(model, draft.voiceprint)
        for right in (test for kind, test in tests if kind == "right"):
            *first, last = right.parts
            others = [u for u in people[last.speaker].calls[0] if u.text != last.text]
            wrong = Rendition((*first, others[seeded(last.id).integers(len(others))]))
            own, changed = (judge.hear(*hear(each)).judgement for each in (right, wrong))
            yield "accepted at once", conclude(model, [own], DEFAULT_RISK).accepted
            yield "pass", own.llr > DEFAULT_RISK.threshold
            yield "pass with the last word changed", changed.llr > DEFAULT_RISK.threshold


def main(world: Path | None = None):
    model, found = load_world(world), defaultdict(lambda: defaultdict(list))
    for name, folder in require_corpora(NAMES).items():
        people = callers(read_corpus(folder).select(split="eval"))
        for length in 1, 3, 5:
            for column, outcome in outcomes(model, people, length):
                for row in name, "all":
                    found[f"{row}, {length}"][column].append(outcome)
    show({r: {c: f"{100 * np.mean(x):.1f} of {len(x)}" for c, x in found[r].items()} for r in sorted(found)})


if __name__ == "__main__":
    typer.run(main)
