"""`picasso score`: many trials, with each recording read once."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.corpus import Corpus, Trial, TrialList, Utterance, write_table
from picasso.decision import DEFAULT_RISK, Risk
from picasso.errors import AudioError, EnrolmentError, SettingError
from picasso.parallel import Workers, batches
from picasso.progress import track
from picasso.scoring import Scorer
from picasso.verifier import WorldModel
from picasso.verifier.enrolment import make_client
from picasso.verifier.judging import conclude, judge
from picasso.verifier.screening import MAX_PASSWORD_SECONDS
from picasso.world import Take
from picasso.world.pronunciation import readings, split_words

Mode = Literal["password", "fixed"]
COLUMNS = ("llr", "decision", "reliability", "reason")
# llr, decision, reliability and reason.
Row = tuple[float, str, float | None, str]

# Test recordings a task. Each client is laid out once for all of them.
_UTTERANCES = 128


@dataclass(frozen=True)
class System:
    """How clients are enrolled and judged. The defaults are those of `enroll` and `verify`."""

    model: WorldModel
    mode: Mode = "password"
    transcriber: str | None = None
    graph: bool = False
    risk: Risk = DEFAULT_RISK

    def enrol(self, utterances: Sequence[Utterance]) -> ClientModel | str:
        """A client from whichever takes are usable, or else the reason for its trials."""
        takes = []
        for utterance in utterances:
            with suppress(AudioError):
                takes.append(self.model.world.hear(utterance.load()))
        takes = [t for t in takes if t.has_speech and t.frames.speech_seconds <= MAX_PASSWORD_SECONDS]
        if not takes:
            return "no-enrolment"
        text = utterances[0].text if self.mode == "fixed" else None
        try:
            return make_client(
                self.model.world,
                self.model.training,
                takes,
                transcriber=self.transcriber or self._best_transcriber(text),
                text=text,
                graph=self.graph,
            )
        except EnrolmentError:
            return "no-enrolment" if text is None else "unknown-text"

    def _best_transcriber(self, text: str | None) -> str:
        """Whole words where the world has all of the text's, and otherwise phones."""
        world = self.model.world
        if text is None:
            return self.model.transcriber
        vocabulary = world.units["words"].numbers.keys() if "words" in self.model.calibrations else set()
        return "words" if all(vocabulary & {*readings(word)} for word in split_words(text)) else world.best


def score_trials(
    system: System,
    corpus: Corpus,
    enrolments: Mapping[str, Sequence[str]] | None,
    trials: Sequence[Trial],
    *,
    workers: Workers,
) -> list[Row]:
    """One row for each trial, in order. Without `enrolments`, a trial's model is one utterance."""
    if system.transcriber:
        system.model.calibration(system.transcriber)
    names, models = _numbered([trial.model for trial in trials])
    ids, tests = _numbered([trial.utterance for trial in trials])
    takes = [[corpus[id] for id in (enrolments[name] if enrolments else [name])] for name in names]
    if system.mode == "fixed":
        for name, utterances in zip(names, takes, strict=True):
            texts = {tuple(split_words(utterance.text)) for utterance in utterances}
            if len(texts) > 1 or texts == {()}:
                raise SettingError(f"--mode fixed: the takes of {name!r} need one text; check the manifest")
    clients = list(track(workers.map(System.enrol, system, takes), "enrolling", total=len(takes)))

    order = np.lexsort((models, tests // _UTTERANCES))
    parts = batches(len(ids), _UTTERANCES)
    groups = np.split(order, np.searchsorted(tests[order] // _UTTERANCES, np.arange(1, len(parts))))
    tasks = (
        ([corpus[id] for id in ids[part]], models[group], tests[group] - part.start)
        for part, group in zip(parts, groups, strict=False)
    )
    rows: list[Row] = [(-np.inf, "reject", None, "")] * len(trials)
    results = track(workers.map(_score_group, (system, clients), tasks), "scoring", total=len(parts))
    for scored, group in zip(results, groups, strict=False):
        for index, row in zip(group.tolist(), scored, strict=True):
            rows[index] = row
    return rows


def write_scores(path: Path, listed: TrialList, trials: Sequence[Trial], rows: Sequence[Row]) -> Counter[str]:
    """Write the trials' own columns and their scores. Returns how many were not scored, by reason."""
    own = [index for index, column in enumerate(listed.columns) if column not in COLUMNS]

    def lines() -> Iterator[list[str]]:
        for trial, (llr, decision, reliability, reason) in zip(trials, rows, strict=True):
            trust = "" if reliability is None else f"{reliability:.6f}"
            yield [*(trial.cells[index] for index in own), repr(llr), decision, trust, reason]

    write_table(path, [*(listed.columns[index] for index in own), *COLUMNS], lines())
    return Counter(reason for llr, _, _, reason in rows if llr == -np.inf)


def _numbered(names: Sequence[str]) -> tuple[list[str], NDArray[np.int32]]:
    numbers: dict[str, int] = {}
    codes = np.fromiter((numbers.setdefault(name, len(numbers)) for name in names), np.int32, len(names))
    return list(numbers), codes


def _score_group(
    shared: tuple[System, list[ClientModel | str]], task: tuple[list[Utterance], NDArray, NDArray]
) -> list[Row]:
    (system, clients), (utterances, models, tests) = shared, task
    model = system.model
    takes: dict[int, Take] = {}
    for number, utterance in enumerate(utterances):
        with suppress(AudioError):
            takes[number] = model.world.hear(utterance.load())
    rows: list[Row] = []
    for number, pairs in groupby(zip(models.tolist(), tests.tolist(), strict=True), key=lambda pair: pair[0]):
        client = clients[number]
        scorer = None if isinstance(client, str) else Scorer(model.world, client)
        for _, test in pairs:
            if scorer is None or test not in takes:
                rows.append((-np.inf, "reject", None, client if isinstance(client, str) else "unreadable"))
                continue
            result = conclude(model, [judge(model, scorer, takes[test])], system.risk)
            if result.llr is None:
                rows.append((-np.inf, "reject", None, result.reason))
            else:
                rows.append((result.llr, result.decision, result.reliability, result.reason))
    return rows
