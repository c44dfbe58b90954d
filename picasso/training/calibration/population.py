"""`picasso calibrate`: moves a world model's calibration towards a population's own trials."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from picasso.batch.cache import Cache
from picasso.corpus import Corpus
from picasso.engine.model import Calibration, WorldModel
from picasso.errors import SettingError
from picasso.parallel import Workers
from picasso.scoring import Fusion
from picasso.training.calibration.conditions import Condition, conditions, thinned
from picasso.training.calibration.passwords import Measured, measure_conditions, pool
from picasso.training.calibration.rescaling import Change, Rescaling, weighted_cllr
from picasso.training.model import speaker_keys, unheard
from picasso.training.speech import crowd_of

MIN_SPEAKERS = 8
# The conditions that leave the population's recordings as they are.
AS_RECORDED = ("plain", "two takes", "two calls")
# Of one corpus in one condition, and of each kind for one model. More would barely move four numbers.
MAX_MODELS, MAX_TRIALS = 150, 10


@dataclass(frozen=True)
class Refit:
    """What happened to one transcriber's ratios. The costs are Cllr in bits."""

    fusion: Fusion
    trials: int
    speaker: Change
    phrase: Change
    before: float
    after: float  # cross-validated by speaker


@dataclass(frozen=True, eq=False)
class Recalibration:
    calibration: Calibration
    speakers: int
    refits: dict[str, Refit]  # by transcriber. One that scored too few speakers is left out, and unchanged.
    warnings: tuple[str, ...]


def recalibrate(model: WorldModel, corpora: Sequence[Corpus], *, workers: Workers) -> Recalibration:
    """Fit a scale and an offset for the voice's ratio and for the phrase's, for every transcriber."""
    old, fresh = model.calibration, unheard(corpora, model)
    heard = len(speaker_keys(corpora) - speaker_keys(fresh))
    trials = [
        thinned(each, MAX_MODELS, MAX_TRIALS)
        for corpus in fresh
        for each in conditions(corpus)
        if each.name in AS_RECORDED
    ]
    people, kinds = _people(trials), np.array([trial.kind for each in trials for trial in each.trials])
    if (count := _clients(people, kinds)) < MIN_SPEAKERS:
        raise SettingError(
            f"calibrating needs {MIN_SPEAKERS} speakers who say a text three times, and whose text another "
            f"speaker of their gender says too, but there are {count}"
            + f", apart from {heard} whom the world model was trained on" * bool(heard)
            + "; add speakers, and check the columns speaker, text and session",
            code="few-speakers",
        )
    reads = {name for fusion in old.passwords.values() for name in fusion.reads}
    crowd = crowd_of([next(iter(trials[0].tests.values())).parts[0]], seconds=1)  # No trial here has noise.
    measured = measure_conditions(
        model.extractor,
        old.back_ends,
        trials,
        reads,
        old.passwords,
        crowd=crowd,
        workers=workers,
        cache=Cache(),
        evidence=old.evidence,
    )
    refits = {name: refit for name in old.passwords if (refit := _refit(old, name, measured, people))}
    if old.transcriber not in refits:
        raise SettingError(
            f"fewer than {MIN_SPEAKERS} speakers could be scored; check that the recordings hold speech",
            code="few-speakers",
        )
    changed = {name: refit.fusion for name, refit in refits.items()}
    new = replace(old, passwords=old.passwords | changed, extractor_id=model.extractor.id)
    return Recalibration(new, count, refits, tuple(_warnings(trials, kinds, heard)))


def _people(trials: Sequence[Condition]) -> NDArray[np.intp]:
    """(trials, 2): a number for each model's speaker, and for each test's."""
    numbers: dict[tuple[str, str], int] = defaultdict(lambda: len(numbers))
    pairs = [
        [
            numbers[c.corpus, each.parts[0].speaker]
            for each in (c.enrolments[t.model][0], c.tests[t.utterance])
        ]
        for c in trials
        for t in c.trials
    ]
    return np.array(pairs, np.intp).reshape(-1, 2)


def _clients(people: NDArray[np.intp], kinds: NDArray) -> int:
    """How many speakers have both target trials and impostors."""
    return len(np.intersect1d(people[kinds == "TC", 0], people[kinds == "IC", 0]))


def _refit(old: Calibration, name: str, measured: Sequence[Measured], people: NDArray) -> Refit | None:
    fusion, (evidence, kinds, weights) = old.passwords[name], pool(measured, name)
    scored = np.isfinite(before := fusion(evidence).total)
    kinds, weights, people, target = kinds[scored], weights[scored], people[scored], kinds[scored] == "TC"
    if _clients(people, kinds) < MIN_SPEAKERS:
        return None
    evidence = {measure: values[scored] for measure, values in evidence.items()}
    voice = Rescaling(fusion.speaker, evidence, target, weights * (kinds != "TW"), people)
    words = Rescaling(fusion.phrase, evidence, target, weights * (kinds != "IC"), people)
    (speaker, voices), (phrase, phrases) = voice.learn(), words.learn()
    # The two kinds of rival weigh in the cost as they do in the fusion.
    weights = weights * np.where(kinds == "TW", fusion.rivals[1] / fusion.rivals[0], 1)
    cost, new_cost = (
        weighted_cllr(llr, target, weights) for llr in (before[scored], fusion.total(voices, phrases))
    )
    if not new_cost < cost:
        return Refit(fusion, len(kinds), Change(), Change(), cost, cost)
    changed = replace(fusion, speaker=voice.changed(speaker), phrase=words.changed(phrase))
    return Refit(changed, len(kinds), speaker, phrase, cost, new_cost)


def _warnings(trials: Sequence[Condition], kinds: NDArray, heard: int) -> Iterator[str]:
    if not any(each.across_calls for each in trials):
        yield (
            "No speaker has two sessions. Voices match better within a session than across calls, so this "
            "calibration may reject clients who call again. Record a second session, and fill in `session`."
        )
    if "TW" not in kinds:
        yield "No speaker says a second text, so the phrase's ratio is unchanged."
    if heard:
        yield f"Speakers left out because the world model was trained on them: {heard}."
