"""How many development trials each condition gets, and how much each of them weighs."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from picasso.engine.result import MAX_PRESENTATIONS
from picasso.numerics.logistic import Floats
from picasso.training.calibration.conditions import Condition, thinned
from picasso.training.calibration.measuring import Measured

# Each condition's share of its corpus's weight.
SHARES = {
    "plain": 1.0,
    "two takes": 1.0,
    "six takes": 0.5,
    "two calls": 0.3,
    "noisy": 0.5,
    "machine": 0.4,
    "tight": 0.5,
    "among others": 0.6,
    "on a line": 0.3,
    "one room": 0.8,
    "other lines": 0.4,
    "backwards": 0.6,
    "phrases": 2.0,
}
# These teach which words were said, and little of the voice.
FOR_PHRASES = ("among others", "backwards")
# The models of a condition with a share of 1, each one's trials of a kind, and the fewest models in all.
MODELS, TRIALS, MIN_MODELS = 24, 6, 500
# No trial weighs more than this, so a condition with few trials of a kind gets less than its share.
MAX_WEIGHT = 0.025
# Words that are cut out of sentences are slurred and short, so they count for less.
CUT_WORDS = 0.4
# A service hears its clients on other calls than the one that enrolled them, so such trials count for more.
ACROSS_CALLS = 3.0
# Within a session a long phrase is easy, and teaches trust in whatever hears the line. So for the voice,
# phrases weigh this many times as much, within a session and across calls.
PHRASES_FOR_VOICE = (0.25, 3.0)
# Someone who has overheard most of a password is the likeliest to try other words, so near misses count more.
NEAR_MISS = 3.0
# Attempts of each class and length, for a condition with a share of 1.
ATTEMPTS = 500


def in_proportion(conditions: Sequence[Condition], *, voice_only: bool = False) -> list[Condition]:
    """Each with as many models as its weight calls for. The voice alone needs fewer wrong phrases."""
    if voice_only:
        conditions = [each for each in conditions if each.name not in FOR_PHRASES]
    shares = [_share(each) * (min(_for_voice(each), 1) if voice_only else 1) for each in conditions]
    wanted = [MODELS * max(share, 0.5) for share in shares]
    scale, wrong = max(1, MIN_MODELS / sum(wanted)), 1 if voice_only else TRIALS
    return [thinned(c, math.ceil(scale * n), TRIALS, wrong) for c, n in zip(conditions, wanted, strict=True)]


def pool(measured: Sequence[Measured], transcriber: str) -> tuple[dict[str, Floats], NDArray, Floats]:
    """All conditions' trials: their measurements, their kinds and their weights."""
    tables = [each.evidence[transcriber] for each in measured]
    evidence = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    kinds = np.array([trial.kind for each in measured for trial in each.condition.trials])
    return evidence, kinds, np.concatenate(list(map(_weights, measured)))


def _share(condition: Condition) -> float:
    cut = CUT_WORDS if condition.cut else 1
    return SHARES[condition.name] * (ACROSS_CALLS if condition.across_calls else 1) * cut


def _for_voice(condition: Condition) -> float:
    return PHRASES_FOR_VOICE[condition.across_calls] if condition.name == "phrases" else 1.0


def emphasis(measured: Sequence[Measured]) -> Floats:
    """What multiplies each trial's weight for the voice alone."""
    conditions = [each.condition for each in measured]
    return np.repeat(list(map(_for_voice, conditions)), [len(each.trials) for each in conditions])


def people(conditions: Sequence[Condition]) -> NDArray[np.intp]:
    """(trials, 2): a number for each model's speaker, and for each test's."""
    numbers: dict[tuple[str, str], int] = defaultdict(lambda: len(numbers))
    pairs = [
        [numbers[c.corpus, r.parts[0].speaker] for r in (c.enrolments[t.model][0], c.tests[t.utterance])]
        for c in conditions
        for t in c.trials
    ]
    return np.array(pairs, np.intp).reshape(-1, 2)


def _weights(measured: Measured) -> NDArray[np.float64]:
    names, kinds = np.unique([trial.kind for trial in measured.condition.trials], return_inverse=True)
    counted = ~_unlike(measured)
    near = np.array(
        [t.kind == "TW" and measured.condition.name == "phrases" for t in measured.condition.trials]
    )
    counts = np.bincount(kinds, counted)
    share = min(_share(measured.condition), min(counts[names != "TW"], default=0) * MAX_WEIGHT)
    each = np.minimum(share / np.maximum(counts, 1), MAX_WEIGHT)
    return each[kinds] * np.where(near, NEAR_MISS, 1) * counted


def _unlike(measured: Measured) -> NDArray[np.bool_]:
    """The impostor trials that are too easy to stand for an attack.

    An impostor shares the client's gender. Where that is unknown, the less alike half of the pairs of
    speakers are taken for those who do not.
    """
    condition, pairs = measured.condition, defaultdict(list)
    for row, trial in enumerate(condition.trials):
        both = condition.enrolments[trial.model][0].parts[0], condition.tests[trial.utterance].parts[0]
        if trial.kind == "IC" and not all(each.gender for each in both):
            pairs[frozenset(each.speaker for each in both)].append(row)
    if not pairs:
        return np.zeros(len(condition.trials), bool)
    voice = np.nan_to_num(
        next(iter(measured.evidence.values())).get("voice", np.zeros(len(condition.trials)))
    )
    likeness = np.full(len(voice), np.nan)
    for rows in pairs.values():
        likeness[rows] = voice[rows].mean()
    return likeness < np.nanmedian(likeness)


def attempts_of(measured: Sequence[Measured], rng: np.random.Generator) -> NDArray[np.intp]:
    """(attempts, presentations): trials in which one caller says one text to one model. -1 is none.

    Each condition gives as many attempts by impostors who know the phrase as by clients, of each length.
    Trial lists seldom draw an impostor twice, so otherwise the length alone would speak for the client.

    Where some attempts are on another call than the enrolment, none is longer than those. Within one
    session more takes add more than they do on another line, and impostors would be given that gain.
    """
    attempts, start, across_calls = [], 0, []
    for condition in (each.condition for each in measured):
        calls: dict[str, dict[tuple, list[int]]] = {kind: defaultdict(list) for kind in ("TC", "IC")}
        for row, trial in enumerate(condition.trials, start):
            if trial.kind in calls:
                said = condition.tests[trial.utterance].parts[0]
                calls[trial.kind][trial.model, said.speaker, said.session].append(row)
        start += len(condition.trials)
        for length in range(2, MAX_PRESENTATIONS + 1):
            classes = [[rows for rows in each.values() if len(rows) >= length] for each in calls.values()]
            for callers in classes if all(classes) else ():
                for caller in rng.integers(len(callers), size=round(ATTEMPTS * _share(condition))):
                    said_again = rng.permutation(callers[caller])[:length]
                    attempts.append([*said_again, *[-1] * (MAX_PRESENTATIONS - length)])
                across_calls += [length] * condition.across_calls
    table = np.array(attempts, np.intp).reshape(-1, MAX_PRESENTATIONS)
    return table[(table >= 0).sum(axis=1) <= max(across_calls, default=MAX_PRESENTATIONS)]
