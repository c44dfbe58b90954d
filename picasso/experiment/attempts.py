"""Attempts of several presentations from a corpus, played through the product's own judging."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from picasso.audio import Recording, simulate
from picasso.audio.recording import Samples
from picasso.corpus import Corpus, Trial, Utterance
from picasso.decision import DEFAULT_RISK, Risk
from picasso.engine.judge import Judge
from picasso.engine.model import WorldModel
from picasso.engine.result import MAX_PRESENTATIONS, Judgement, conclude
from picasso.training.speech import seeded
from picasso.verifier import Result
from picasso.world.strings import Answer


class Script(NamedTuple):
    """What one caller would say to one client's model, take by take, if asked again each time."""

    model: str
    kind: str  # TC, IC, TW or IW
    takes: tuple[Utterance, ...]


@dataclass(frozen=True, eq=False)
class Noise:
    """Each take gets a stretch of its own, at an SNR drawn uniformly from `low_db` to `high_db`."""

    samples: Samples
    low_db: float
    high_db: float
    seed: int = 0

    def add_to(self, recording: Recording, *, name: str) -> Recording:
        """The same `name` always gets the same noise."""
        rng = seeded(name, self.seed)
        snr_db = rng.uniform(self.low_db, self.high_db)
        return Recording(simulate.add_noise(recording.samples, self.samples, snr_db, rng), name)


def write_scripts(
    corpus: Corpus,
    enrolments: Mapping[str, Iterable[str]],
    trials: Iterable[Trial],
    *,
    one_call: bool = True,
    limit: int = MAX_PRESENTATIONS,
) -> list[Script]:
    """Follow each trial's take with its speaker's other takes of that text, up to `limit` in all.

    No take comes twice, and none that the model enrolled from, so a script may be shorter than `limit`.
    With `one_call` they all come from one session, as a real attempt's do.
    """

    def caller(take: Utterance) -> tuple[str, ...]:
        return take.speaker, take.phrase, take.session if one_call else ""

    said = defaultdict(list)
    for take in corpus.values():
        said[caller(take)].append(take)
    scripts = []
    for trial in trials:
        first = corpus[trial.utterance]
        free = [take for take in said[caller(first)] if take.id not in enrolments[trial.model]]
        start = free.index(first)
        scripts.append(Script(trial.model, trial.kind, tuple(free[start:] + free[:start])[:limit]))
    return scripts


class Listener:
    """Judges takes in one noise, or in none. It keeps what it has heard, so let it go after a corpus."""

    def __init__(self, model: WorldModel, clients: Mapping[str, Judge], noise: Noise | None = None) -> None:
        self._model, self._clients, self._noise = model, clients, noise
        self._takes: dict[str, Answer] = {}
        self._judgements: dict[tuple[str, str], Judgement] = {}

    def judge(self, client: str, take: Utterance) -> Judgement:
        if take.id not in self._takes:
            recording = self._noise.add_to(take.load(), name=take.id) if self._noise else take.load()
            self._takes[take.id] = Answer(self._model.extractor, recording)
        if (key := (client, take.id)) not in self._judgements:
            self._judgements[key] = self._clients[client].hear(self._takes[take.id]).judgement
        return self._judgements[key]

    def play(self, script: Script, risk: Risk = DEFAULT_RISK) -> Result:
        """Present takes until the answer is not `repeat`. The script's last take forces a decision."""
        heard = []
        for take in script.takes:
            heard.append(self.judge(script.model, take))
            result = conclude(self._model, heard, risk, limit=len(script.takes))
            if result.decision != "repeat":
                break
        return result
