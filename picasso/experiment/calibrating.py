"""Scores development trials, and fits on them all that turns measurements into decisions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache as memoised

import numpy as np
from numpy.typing import NDArray

from picasso.audio.recording import Samples
from picasso.client import Training
from picasso.decision import Combination, Reliability
from picasso.errors import EnrolmentError
from picasso.evaluation import cllr
from picasso.experiment.cache import Cache, digest, identity
from picasso.experiment.development import Condition, Rendition
from picasso.hmm import NoPathError
from picasso.parallel import Workers
from picasso.progress import track
from picasso.scoring import Calibration, Evidence, Scorer
from picasso.verifier import WorldModel
from picasso.verifier.enrolment import make_client
from picasso.verifier.judging import MAX_PRESENTATIONS
from picasso.world import Take, World

# Each condition's share of its corpus's weight.
SHARES = {"plain": 1.0, "two takes": 1.0, "six takes": 0.5, "noisy": 0.7, "phrases": 0.7}
# A service hears its clients on other calls than the one that enrolled them, so such trials count for more.
ACROSS_CALLS = 3.0


@dataclass(frozen=True, eq=False)
class Measured:
    """A condition's trials with, for each transcriber, their `Evidence` (N, fields): NaN if not scored."""

    condition: Condition
    evidence: dict[str, NDArray[np.float64]]


def measure_conditions(
    world: World,
    training: Training,
    conditions: Sequence[Condition],
    *,
    crowd: Samples,
    workers: Workers,
    cache: Cache,
) -> list[Measured]:
    shared = world, training, crowd, cache, digest(world, training, crowd, Evidence._fields)
    results = track(workers.map(_measure, shared, conditions), "development trials", total=len(conditions))
    return [Measured(condition, evidence) for evidence, condition in zip(results, conditions, strict=True)]


def calibrate(world: World, training: Training, measured: Sequence[Measured]) -> WorldModel:
    """`measured` must come from speakers whom the world that scored them had never heard."""
    kinds = np.array([trial.kind for each in measured for trial in each.condition.trials])
    weights = np.concatenate([_weights(each.condition) for each in measured])
    calibrations, llrs = {}, {}
    for name in measured[0].evidence.keys() & world.transcribers.keys():
        evidence = np.concatenate([each.evidence[name] for each in measured])
        if np.isfinite(evidence).all(axis=1).mean() > 0.1:
            calibrations[name] = Calibration.fit(evidence, kinds, weights)
            llrs[name] = np.maximum(calibrations[name](evidence).total, -30)
    target = kinds == "TC"
    # Whole words need the text, so they cannot be the default.
    best = min(llrs.keys() - {"words"}, key=lambda name: cllr(llrs[name][target], llrs[name][~target]))
    evidence = np.concatenate([each.evidence[best] for each in measured])
    llr, snr_db = calibrations[best](evidence).total, evidence[:, Evidence._fields.index("snr_db")]

    # These two take no weights, so trials are drawn in proportion to theirs.
    rng = np.random.default_rng(0)
    chances = weights * np.where(kinds == "TW", 0.5, 1)
    drawn = rng.choice(len(llr), len(llr), p=chances / chances.sum())
    reliability = Reliability.fit(llr[drawn], target[drawn], snr_db[drawn])
    attempts = _attempts(measured, drawn, rng)
    combination = Combination()
    if len(set(target[attempts[:, 0]])) == 2:
        scores = np.where(attempts >= 0, llr[attempts], -np.inf)
        combination = Combination.fit(scores, reliability(scores, snr_db[attempts]), target[attempts[:, 0]])
    ordered = {name: calibrations[name] for name in world.transcribers if name in calibrations}
    return WorldModel(world, best, ordered, reliability, combination, training)


def _weights(condition: Condition) -> NDArray[np.float64]:
    counts = Counter(trial.kind for trial in condition.trials)
    share = SHARES[condition.name] * (ACROSS_CALLS if condition.across_calls else 1)
    return np.array([share / counts[trial.kind] for trial in condition.trials])


def _attempts(measured: Sequence[Measured], firsts: NDArray, rng: np.random.Generator) -> NDArray[np.intp]:
    """(attempts, presentations): trials in which one caller says one text to one model. -1 is none."""
    keys, calls = [], defaultdict(list)
    for number, each in enumerate(measured):
        for trial in each.condition.trials:
            said = each.condition.tests[trial.utterance].parts
            keys.append(
                (number, trial.model, said[0].speaker, said[0].session, *(part.text for part in said))
            )
            calls[keys[-1]].append(len(keys) - 1)
    attempts = []
    for first in firsts:
        others = [row for row in rng.permutation(calls[keys[first]]) if row != first]
        if others:
            attempts.append([first, *others, *[-1] * MAX_PRESENTATIONS][:MAX_PRESENTATIONS])
    return np.array(attempts, np.intp).reshape(-1, MAX_PRESENTATIONS)


def _measure(shared: tuple[World, Training, Samples, Cache, str], condition: Condition) -> dict[str, NDArray]:
    world, training, crowd, cache, key = shared
    rows = defaultdict(list)
    for number, trial in enumerate(condition.trials):
        rows[trial.model].append((number, condition.tests[trial.utterance]))

    @memoised
    def hear(rendition: Rendition) -> Take:
        return world.hear(rendition.load(crowd))

    def measure_with(transcriber: str) -> NDArray[np.float64]:
        evidence = np.full((len(condition.trials), len(Evidence._fields)), np.nan)
        for model, renditions in condition.enrolments.items():
            takes = [take for take in map(hear, renditions) if take.has_speech]
            text = " ".join(part.text for part in renditions[0].parts) if transcriber == "words" else None
            try:
                scorer = Scorer(
                    world, make_client(world, training, takes, transcriber=transcriber, text=text)
                )
            except EnrolmentError:
                continue
            for number, rendition in rows[model]:
                if (take := hear(rendition)).has_speech:
                    with suppress(NoPathError):
                        evidence[number] = scorer.measure(take)
        return evidence

    used = [
        *(r for takes in condition.enrolments.values() for r in takes),
        *(r for v in rows.values() for _, r in v),
    ]
    inputs = [([identity(part) for part in each.parts], each.snr_db) for each in used]
    return {
        name: cache.fetch("development", digest(key, inputs, name), np.ndarray, lambda: measure_with(name))  # noqa: B023
        for name in world.transcribers
    }
