"""Who is tested, against which models, and in what noise. Both scripts of this recipe start here."""

import argparse
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from picasso.batch.system import System
from picasso.corpus import Corpus, make_trials, read_corpus
from picasso.corpus.public import require_corpora
from picasso.engine.judge import Judge
from picasso.experiment.attempts import Noise, write_scripts
from picasso.formats.files import load_world
from picasso.training.calibration.held_out import hold_out
from picasso.training.speech import crowd_of

ROOT = Path(__file__).resolve().parents[2]
CORPORA = ("telephone", "words", "commands", "digits-ar", "digits-en")
BABBLE = ("librispeech", "an4")
# Of each text by each speaker. Only digits-en has more.
MAX_TAKES = 10
# Trials of each other kind for each model.
NONTARGETS = 12


@dataclass(frozen=True)
class Speech:
    folders: dict[str, Path]

    def split(self, name, split):
        return read_corpus(self.folders[name]).select(split=split)

    def development(self):
        """The `train` speakers whom the shipped extractor has not heard."""
        return hold_out([self.split(name, "train") for name in CORPORA[:4]])

    def evaluation(self):
        return [first_takes(self.split(name, "eval")) for name in CORPORA]

    def babble(self, split):
        """Eight talkers at once, from two corpora that give no trials, at 5 to 55 dB."""
        talkers = [take for name in BABBLE for take in self.split(name, split).values()]
        return Noise(crowd_of(talkers), 5, 55)


class Panel:
    """A corpus's enrolled clients, and an attempt for each of its trials."""

    def __init__(self, model, corpus):
        enrolments, trials = make_trials(corpus, nontargets=NONTARGETS)
        clients = {
            name: System(model).voiceprint([corpus[id] for id in ids]) for name, ids in enrolments.items()
        }
        self.clients = {
            name: Judge(model, client) for name, client in clients.items() if not isinstance(client, str)
        }
        # A third of the wrong phrases is plenty.
        trials = [
            t for n, t in enumerate(trials) if t.model in self.clients and (t.kind[1] == "C" or n % 3 == 0)
        ]
        self.speakers = {name: corpus[ids[0]].speaker for name, ids in enrolments.items()}
        self.scripts = write_scripts(corpus, enrolments, trials)
        # Where a call has only two takes, an impostor gets the third from another call.
        attacks = write_scripts(corpus, enrolments, [t for t in trials if t.kind == "IC"], one_call=False)
        self.attacks = [script for script in attacks if len(script.takes) == 3]


def first_takes(corpus):
    seen, kept = Counter(), []
    for take in corpus.values():
        seen[take.speaker, take.text] += 1
        if seen[take.speaker, take.text] <= MAX_TAKES:
            kept.append(take)
    return Corpus(corpus.name, kept)


def read_arguments(description):
    """The corpora, the held-out model, the model to report on, and the folder for outputs."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--corpora", type=Path, help="a folder to look in before the usual places")
    parser.add_argument(
        "--held-out", help="a model that has not heard the development speakers; by default the shipped one"
    )
    parser.add_argument("--world", help="the model to report on; by default the shipped one")
    parser.add_argument("--out", type=Path, default=ROOT / "exp" / "reliability")
    given = parser.parse_args()
    speech = Speech(require_corpora([*CORPORA, *BABBLE, "noise"], given.corpora))
    given.out.mkdir(parents=True, exist_ok=True)
    return speech, load_world(given.held_out), load_world(given.world), given.out


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
