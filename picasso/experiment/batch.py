"""`picasso score`: many trials, with each recording read once."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.client.embedded import Said, learn_words
from picasso.corpus import Corpus, Trial, TrialList, Utterance, write_table
from picasso.decision import DEFAULT_RISK, Risk
from picasso.errors import AudioError, EnrolmentError, SettingError
from picasso.parallel import Workers, batches
from picasso.progress import track
from picasso.verifier import WorldModel
from picasso.verifier.client import Client
from picasso.verifier.enrolment import make_client
from picasso.verifier.judging import conclude
from picasso.verifier.prompts import enrol_words
from picasso.verifier.screening import MAX_PASSWORD_SECONDS
from picasso.verifier.voiceprint import PASSWORD, Voiceprint
from picasso.world.prompt import Answer, read_words
from picasso.world.pronunciation import readings, split_words

Mode = Literal["password", "fixed", "prompted"]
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
        takes = [said.answer.take for said in self._usable(utterances)]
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

    def voiceprint(self, utterances: Sequence[Utterance]) -> Voiceprint | str:
        """`enrol`, in any mode. A prompted client needs only the words that its trials ask for."""
        if self.mode != "prompted":
            client = self.enrol(utterances)
            return client if isinstance(client, str) else Voiceprint.of({PASSWORD: client})
        takes, transcriber = self._usable(utterances), self.transcriber or self.model.transcriber
        try:
            words = learn_words(self.model.world, takes, transcriber=transcriber)
        except EnrolmentError:
            return "unknown-text"
        return Voiceprint.of(enrol_words(self.model, words)) if words else "no-enrolment"

    def _usable(self, utterances: Sequence[Utterance]) -> list[Said]:
        takes = []
        for utterance in utterances:
            with suppress(AudioError):
                answer = Answer(self.model.world, utterance.load())
                if answer.take.has_speech and answer.take.frames.speech_seconds <= MAX_PASSWORD_SECONDS:
                    takes.append(Said(answer, read_words(utterance.text) if self.mode == "prompted" else ()))
        return takes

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
    prompts = _prompts(system, trials, takes)
    clients = list(track(workers.map(System.voiceprint, system, takes), "enrolling", total=len(takes)))

    order = np.lexsort((models, tests // _UTTERANCES))
    parts = batches(len(ids), _UTTERANCES)
    groups = np.split(order, np.searchsorted(tests[order] // _UTTERANCES, np.arange(1, len(parts))))
    tasks = (
        ([corpus[id] for id in ids[part]], models[group], tests[group] - part.start, prompts[group])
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


def _prompts(system: System, trials: Sequence[Trial], takes: Sequence[Sequence[Utterance]]) -> NDArray:
    """(trials,): the words that each trial asks for, which are none for a password."""
    prompts, read = np.empty(len(trials), object), cache(read_words)
    prompts.fill(())
    if system.mode != "prompted":
        return prompts
    if system.graph:
        raise SettingError("--graph is for passwords; leave it out with --mode prompted")
    if mute := [take.id for each in takes for take in each if not read(take.text)]:
        raise SettingError(f"--mode prompted: the take {mute[0]!r} has no text; add it to the manifest")
    for number, trial in enumerate(trials):
        prompts[number] = read(trial.prompt)
        if not prompts[number]:
            raise SettingError(
                f"--mode prompted: {trial.model!r} against {trial.utterance!r} has no prompt; "
                "fill in the trials' column `prompt`"
            )
    return prompts


def _numbered(names: Sequence[str]) -> tuple[list[str], NDArray[np.int32]]:
    numbers: dict[str, int] = {}
    codes = np.fromiter((numbers.setdefault(name, len(numbers)) for name in names), np.int32, len(names))
    return list(numbers), codes


def _score_group(
    shared: tuple[System, list[Voiceprint | str]], task: tuple[list[Utterance], NDArray, NDArray, NDArray]
) -> list[Row]:
    (system, voiceprints), (utterances, models, tests, prompts) = shared, task
    answers: dict[int, Answer] = {}
    for number, utterance in enumerate(utterances):
        with suppress(AudioError):
            answers[number] = Answer(system.model.world, utterance.load())
    rows: list[Row] = []
    for number, group in groupby(zip(models.tolist(), tests.tolist(), prompts, strict=True), itemgetter(0)):
        voiceprint = voiceprints[number]
        client = voiceprint if isinstance(voiceprint, str) else Client(system.model, voiceprint)
        rows += (_score(system, client, answers.get(test), prompt) for _, test, prompt in group)
    return rows


def _score(system: System, client: Client | str, answer: Answer | None, prompt: Sequence[str]) -> Row:
    if isinstance(client, str):
        reason = client
    elif answer is None:
        reason = "unreadable"
    elif not client.knows(prompt):
        reason = "word-not-enrolled"
    else:
        result = conclude(system.model, [client.hear(answer, prompt).judgement], system.risk)
        if result.llr is not None:
            return result.llr, result.decision, result.reliability, result.reason
        reason = result.reason
    return -np.inf, "reject", None, reason
