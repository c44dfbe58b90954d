"""`picasso score`: any number of trials, in bounded memory.

Models are enrolled until they fill a round. Each test recording of the round is then read and heard
once, for all of its trials.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache
from itertools import count, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picasso.batch.measures import measurements
from picasso.batch.score_file import DETAILS, Row, Rows
from picasso.batch.system import System
from picasso.corpus import Corpus, Trial, Utterance
from picasso.engine.judge import Judge
from picasso.engine.result import conclude
from picasso.engine.voiceprint import Voiceprint
from picasso.errors import AudioError, SettingError
from picasso.formats.files import write_voiceprint
from picasso.parallel import Workers
from picasso.progress import track
from picasso.world.digits import read_words
from picasso.world.pronunciation import split_words
from picasso.world.strings import Answer

# The voiceprints that a worker holds at a time: those of a thousand passwords or more.
ROUND_BYTES = 64_000_000
# Models and test recordings a task. Each client is laid out once for all of a task's recordings.
_MODELS, _UTTERANCES = 8, 128
# The audio that a task holds at a time. Once heard, a second of it takes about 0.3 MB.
_SECONDS = 600

Words = tuple[str, ...]
Model = tuple[Voiceprint | str, str]  # see `System.enrol`


def score_trials(
    system: System,
    corpus: Corpus,
    enrolments: Mapping[str, Sequence[str]] | None,
    trials: Iterable[Trial],
    *,
    workers: Workers,
) -> list[Row]:
    """One row for each trial, in order. Without `enrolments`, a trial's model is one utterance."""
    return list(score_packed(system, corpus, enrolments, trials, workers=workers))


def score_packed(
    system: System,
    corpus: Corpus,
    enrolments: Mapping[str, Sequence[str]] | None,
    trials: Iterable[Trial],
    *,
    workers: Workers,
    measures: Sequence[str] = (),
) -> Rows:
    """`score_trials` for millions: of each trial it keeps a few numbers and `measures`, and no object."""
    if system.transcriber:
        system.model.calibration.fusion(system.transcriber)
    names, ids, prompts, codes = _number(system, trials)
    takes = [[corpus[id] for id in (enrolments[name] if enrolments else [name])] for name in names]
    _check_texts(system, names, takes)
    if system.mode == "fixed":
        # Clients of one text come together, so that they share the world's path through each take.
        by_text = np.argsort([" ".join(split_words(each[0].text)) for each in takes], kind="stable")
        takes, codes[:, 0] = [takes[number] for number in by_text], by_text.argsort()[codes[:, 0]]

    rows, first = Rows(len(codes), measures), 0
    while first < len(takes):
        enrolled = _enrol_round(system, takes, first, workers)
        voiceprints = {number: each for number, (each, _) in enrolled.items()}
        places = np.flatnonzero((first <= codes[:, 0]) & (codes[:, 0] < first + len(voiceprints)))
        rows.refuse(places, codes[places, 0] - first, [refusal for _, refusal in enrolled.values()])
        groups = _by_recordings(places, codes[places, 1])
        tasks = (
            ({test: corpus[ids[test]] for test in np.unique(codes[group, 1]).tolist()}, codes[group])
            for group in groups
        )
        results = workers.map(_score_group, (system, voiceprints, prompts, measures), tasks)
        first += len(voiceprints)
        label = "scoring" if len(voiceprints) == len(takes) else f"scoring, to model {first} of {len(takes)}"
        for scored, group in zip(track(results, label, total=len(groups)), groups, strict=True):
            rows.put(group, *scored)
        del enrolled, voiceprints  # before the next round's are made
    return rows


def _number(system: System, trials: Iterable[Trial]) -> tuple[list[str], list[str], list[Words], NDArray]:
    """The distinct models, tests and prompts, and (trials, 3) the numbers of each trial's."""
    models, tests, prompts = (defaultdict[Any, int](count().__next__) for _ in range(3))
    codes, read = array("i"), cache(read_words)
    for trial in trials:
        words = read(trial.prompt) if system.mode == "prompted" else ()
        if system.mode == "prompted" and not words:
            raise SettingError(
                f"{trial.model!r} against {trial.utterance!r} has no prompt; fill in the column `prompt`",
                settings=["mode"],
            )
        codes.extend((models[trial.model], tests[trial.utterance], prompts[words]))
    return list(models), list(tests), list(prompts), np.array(codes).reshape(-1, 3)


def _check_texts(system: System, names: Sequence[str], takes: Sequence[Sequence[Utterance]]) -> None:
    if system.mode == "fixed":
        for name, utterances in zip(names, takes, strict=True):
            texts = {tuple(split_words(utterance.text)) for utterance in utterances}
            if len(texts) > 1 or texts == {()}:
                raise SettingError(
                    f"the takes of {name!r} need one text for a fixed phrase; check the manifest",
                    settings=["mode"],
                )
    if system.mode == "prompted":
        if system.graph:
            raise SettingError("a graph is for passwords; leave it out with prompts", settings=["graph"])
        if mute := [take.id for each in takes for take in each if not split_words(take.text)]:
            raise SettingError(
                f"the take {mute[0]!r} has no text, which prompts need; add it to the manifest",
                settings=["mode"],
            )


def _enrol_round(
    system: System, takes: Sequence[Sequence[Utterance]], first: int, workers: Workers
) -> dict[int, Model]:
    """The voiceprints from model `first` on, by number, until they fill a round."""
    tasks = (takes[start : start + _MODELS] for start in range(first, len(takes), _MODELS))

    def until_full(results: Iterable[tuple[list[Model], int]]) -> Iterator[Model]:
        held = 0
        for made, size in results:
            yield from made
            if (held := held + size) >= ROUND_BYTES:
                return

    with closing(workers.map(_enrol_group, system, tasks)) as results:
        return dict(enumerate(track(until_full(results), "enrolling", total=len(takes) - first), first))


def _enrol_group(system: System, takes: Sequence[Sequence[Utterance]]) -> tuple[list[Model], int]:
    """Also returns their size in bytes."""
    made = [system.enrol(utterances) for utterances in takes]
    return made, sum(len(write_voiceprint(each)) for each, _ in made if not isinstance(each, str))


def _by_recordings(places: NDArray, tests: NDArray) -> list[NDArray]:
    """`places` in groups, each of which has all the trials of some of the `tests`."""
    groups = np.unique(tests, return_inverse=True)[1] // _UTTERANCES
    return np.split(places[groups.argsort(kind="stable")], np.bincount(groups).cumsum()[:-1])


def _score_group(
    shared: tuple[System, dict[int, Voiceprint | str], list[Words], Sequence[str]],
    task: tuple[dict[int, Utterance], NDArray],
) -> tuple[list[Row], NDArray]:
    """Also returns the details of `Rows`."""
    (system, voiceprints, prompts, measures), (utterances, codes) = shared, task
    rows: dict[int, Row] = {}
    details = np.full((len(codes), len(DETAILS) + len(measures)), np.nan, np.float32)
    for answers in _hear(system, utterances):
        places = np.flatnonzero(np.isin(codes[:, 1], list(answers)))
        for model, own in groupby(places[codes[places, 0].argsort(kind="stable")].tolist(), codes[:, 0].item):
            voiceprint = voiceprints[model]
            client = voiceprint if isinstance(voiceprint, str) else Judge(system.model, voiceprint)
            for place in own:
                _, test, prompt = codes[place].tolist()
                rows[place], known = _score(system, client, answers[test], prompts[prompt], measures)
                details[place, : len(known)] = known
    return [rows[place] for place in range(len(codes))], details


def _hear(system: System, utterances: Mapping[int, Utterance]) -> Iterator[dict[int, Answer | None]]:
    """As many at a time as fit. None is unreadable."""
    answers: dict[int, Answer | None] = {}
    seconds = 0.0
    for number, utterance in utterances.items():
        try:
            recording = utterance.load()
        except AudioError:
            answers[number] = None
        else:
            answers[number], seconds = Answer(system.model.extractor, recording), seconds + recording.seconds
        if seconds >= _SECONDS:
            yield answers
            answers.clear()
            seconds = 0.0
    yield answers


def _score(
    system: System, client: Judge | str, answer: Answer | None, prompt: Words, measures: Sequence[str]
) -> tuple[Row, list[float]]:
    """Also returns as many of the trial's details as are known."""
    details = []
    if isinstance(client, str):
        reason = client
    elif answer is None:
        reason = "unreadable"
    elif not client.knows(prompt):
        reason = "word-not-enrolled"
    else:
        judgement = client.hear(answer, prompt).judgement
        result = conclude(system.model, [judgement], system.risk)
        details, reason = [getattr(judgement, name) for name in DETAILS], result.reason
        if result.llr is not None:
            if measures:
                details += map(measurements(client, answer, prompt).__getitem__, measures)
            return (result.llr, result.decision, result.reliability, reason), details
    return (-np.inf, "reject", None, reason), details
