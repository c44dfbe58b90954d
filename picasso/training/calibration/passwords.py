"""Scores development trials, and fits on them all that turns measurements into decisions."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache as memoised
from functools import partial

import numpy as np
from numpy.typing import NDArray

from picasso.audio.recording import Samples
from picasso.batch.cache import Cache, digest, identity
from picasso.client.words import Said
from picasso.decision import Combination, Reliability
from picasso.engine.draft import Draft
from picasso.engine.judgement import MAX_PRESENTATIONS
from picasso.engine.model import Calibration
from picasso.engine.voiceprint import PASSWORD
from picasso.errors import EnrolmentError
from picasso.evaluation import cllr
from picasso.hmm import NoPathError
from picasso.numerics.logistic import Floats
from picasso.parallel import Workers
from picasso.progress import track
from picasso.scoring import BackEnd, Evidence, Fusion, Scorer, tabulate
from picasso.training.calibration.conditions import Condition, thinned
from picasso.training.calibration.fitting import fit_fusion
from picasso.training.calibration.renditions import Rendition
from picasso.world import Extractor
from picasso.world.strings import Answer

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
    "backwards": 0.2,
    "phrases": 2.0,
}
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
NEAR_MISS = 2.0
# Beside impostors who know the phrase. Easy rejections would make all rejections seem more reliable.
WRONG_PHRASE_SHARE = 0.2
# Attempts of each class and length, for a condition with a share of 1.
ATTEMPTS = 500


@dataclass(frozen=True, eq=False)
class Measured:
    """A condition's trials with, for each transcriber, their measurements by name: NaN if not scored."""

    condition: Condition
    evidence: dict[str, dict[str, Floats]]


def in_proportion(conditions: Sequence[Condition], *, part: float = 1.0) -> list[Condition]:
    """Each with as many models as its weight calls for or, if those are plenty, with a `part` of them."""
    wanted = [MODELS * max(_share(condition), 0.5) for condition in conditions]
    scale = max(part, MIN_MODELS / sum(wanted))
    return [thinned(each, math.ceil(scale * n), TRIALS) for each, n in zip(conditions, wanted, strict=True)]


def measure_conditions(
    extractor: Extractor,
    back_ends: dict[str, BackEnd],
    conditions: Sequence[Condition],
    measures: Iterable[str],
    transcribers: Iterable[str],
    *,
    crowd: Samples,
    workers: Workers,
    cache: Cache,
    evidence: type[Evidence] = Evidence,
) -> list[Measured]:
    """Takes `measures`, and those by which trials are weighed and their reliability is fitted."""
    names = sorted({*measures, "snr_db", *extractor.voices.keys() & {"voice"}})
    key = digest(extractor, back_ends, crowd, names)
    shared = extractor, back_ends, evidence, names, list(transcribers), crowd, cache, key
    results = track(workers.map(_measure, shared, conditions), "development trials", total=len(conditions))
    return [Measured(condition, tables) for tables, condition in zip(results, conditions, strict=True)]


def pool(measured: Sequence[Measured], transcriber: str) -> tuple[dict[str, Floats], NDArray, Floats]:
    """All conditions' trials: their measurements, their kinds and their weights."""
    tables = [each.evidence[transcriber] for each in measured]
    evidence = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    kinds = np.array([trial.kind for each in measured for trial in each.condition.trials])
    return evidence, kinds, np.concatenate(list(map(_weights, measured)))


def calibrate(trials: Mapping[str, Sequence[Measured]], start: Fusion) -> Calibration:
    """From each transcriber's trials, of speakers whom the extractor that scored them had never heard.

    The fusions read what `start` reads. The default is the best of those that had the most trials.
    """
    fusions, merits = {}, {}
    for name, measured in trials.items():
        evidence, kinds, weights = pool(measured, name)
        if np.isfinite(evidence["snr_db"]).mean() > 0.1:
            fusions[name] = fit_fusion(start, evidence, kinds, weights, _emphasis(measured))
            llr = np.maximum(fusions[name](evidence).total, -30)
            merits[name] = len(llr), -cllr(llr[kinds == "TC"], llr[kinds != "TC"])
    # Whole words need the text, so they cannot be the default.
    best = max(merits.keys() - {"words"}, key=merits.__getitem__)
    evidence, kinds, weights = pool(measured := trials[best], best)
    llr, snr_db, target = fusions[best](evidence).total, evidence["snr_db"], kinds == "TC"

    # These two take no weights, so trials are drawn in proportion to theirs.
    rng = np.random.default_rng(0)
    chances = weights * np.where(kinds == "TW", WRONG_PHRASE_SHARE, 1)
    drawn = rng.choice(len(llr), len(llr), p=chances / chances.sum())
    reliability = Reliability.fit(llr[drawn], target[drawn], snr_db[drawn])
    combination = Combination()
    if len(attempts := _attempts(measured, rng)):
        scores = np.where(attempts >= 0, llr[attempts], -np.inf)
        alone = reliability(llr, snr_db)[attempts]
        longest = (attempts >= 0).sum(axis=1).max()
        combination = Combination.fit(scores[:, :longest], alone[:, :longest], target[attempts[:, 0]])
    return Calibration(best, fusions, reliability, combination)


def _share(condition: Condition) -> float:
    cut = CUT_WORDS if condition.cut else 1
    return SHARES[condition.name] * (ACROSS_CALLS if condition.across_calls else 1) * cut


def _emphasis(measured: Sequence[Measured]) -> Floats:
    conditions = [each.condition for each in measured]
    factors = [PHRASES_FOR_VOICE[c.across_calls] if c.name == "phrases" else 1.0 for c in conditions]
    return np.repeat(factors, [len(condition.trials) for condition in conditions])


def _weights(measured: Measured) -> NDArray[np.float64]:
    kinds = np.unique([trial.kind for trial in measured.condition.trials], return_inverse=True)[1]
    counted = ~_unlike(measured)
    near = np.array(
        [t.kind == "TW" and measured.condition.name == "phrases" for t in measured.condition.trials]
    )
    counts = np.bincount(kinds, counted)
    share = min(_share(measured.condition), min(counts, default=0) * MAX_WEIGHT)
    return share * np.where(near, NEAR_MISS, 1) * counted / np.maximum(counts, 1)[kinds]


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


def _attempts(measured: Sequence[Measured], rng: np.random.Generator) -> NDArray[np.intp]:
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


def _measure(
    shared: tuple[Extractor, dict[str, BackEnd], type[Evidence], list[str], list[str], Samples, Cache, str],
    condition: Condition,
) -> dict[str, dict[str, Floats]]:
    extractor, back_ends, measure, names, transcribers, crowd, cache, key = shared
    rows = defaultdict(list)
    for number, trial in enumerate(condition.trials):
        rows[trial.model].append((number, condition.tests[trial.utterance]))

    @memoised
    def hear(rendition: Rendition) -> Said:
        return Said(Answer(extractor, rendition.load(crowd)), ())

    def measure_with(transcriber: str) -> dict[str, Floats]:
        evidence = tabulate([None] * len(condition.trials), names)
        for model, renditions in condition.enrolments.items():
            text = " ".join(part.text for part in renditions[0].parts) if transcriber == "words" else None
            draft = Draft(extractor, list(map(hear, renditions)), transcriber=transcriber, text=text)
            try:
                scorer = Scorer(extractor, draft.models[PASSWORD], back_ends)
            except EnrolmentError:
                continue
            for number, rendition in rows[model]:
                if (take := hear(rendition).answer.take).has_speech:
                    with suppress(NoPathError):
                        measured = measure(scorer, take)
                        for name in names if measured.take.surely_speech else ():
                            evidence[name][number] = measured[name]
        return evidence

    used = [
        *(r for takes in condition.enrolments.values() for r in takes),
        *(r for v in rows.values() for _, r in v),
    ]
    inputs = [
        ([identity(u) for u in (*each.parts, *each.others)], repr(replace(each, parts=(), others=())))
        for each in used
    ]
    return {
        name: cache.fetch(
            "development", digest(key, inputs, name), dict[str, Floats], partial(measure_with, name)
        )
        for name in transcribers
    }
