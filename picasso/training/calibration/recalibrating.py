"""`picasso calibrate`: moves a world model's calibration towards a population's own recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from picasso.batch.cache import Cache
from picasso.corpus import Corpus
from picasso.engine.model import Calibration, WorldModel
from picasso.errors import SettingError
from picasso.numerics.logistic import Floats
from picasso.parallel import Workers
from picasso.scoring import Fusion
from picasso.training.calibration.cohort import TAKES_A_SPEAKER, Cohort, cohort_of, moved_to
from picasso.training.calibration.conditions import Condition, conditions, thinned
from picasso.training.calibration.held_out import speaker_keys, unheard
from picasso.training.calibration.measuring import Bench, Measured, measure_conditions
from picasso.training.calibration.passwords import MIN_SPEAKERS, Fitted, Start, fit_passwords
from picasso.training.calibration.weighting import pool

CONDITIONS = ("plain", "two takes", "two calls")
# Of one corpus in one condition, and of each kind for one model. More would barely move the weights.
MAX_MODELS, MAX_TRIALS = 150, 10


class Change(NamedTuple):
    """The straight line that comes closest to turning the old ratios into the new."""

    scale: float = 1.0
    offset: float = 0.0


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
    centred: bool  # whether the back ends have moved to the cohort
    refits: dict[str, Refit]  # by transcriber. One that scored too few speakers is left out, and unchanged.
    warnings: tuple[str, ...]


def recalibrate(model: WorldModel, corpora: Sequence[Corpus], *, workers: Workers) -> Recalibration:
    """The cohort needs no labels. With trials the weights move too, and only what gains is kept."""
    fresh = unheard(corpora, model)
    named = tuple(sorted({*model.calibration.speakers, *speaker_keys(fresh)}))
    old = replace(model.calibration, extractor_id=model.extractor.id, speakers=named)
    speech, count = [u for corpus in fresh for u in corpus.values()], len(speaker_keys(fresh))
    heard = len(speaker_keys(corpora)) - count
    if (count or len(speech) // TAKES_A_SPEAKER) < MIN_SPEAKERS:
        raise SettingError(
            f"calibrating needs {MIN_SPEAKERS} speakers, or {MIN_SPEAKERS * TAKES_A_SPEAKER} takes with no "
            f"speaker's name, and there are {count or len(speech)}"
            + " in the split `train`" * any(u.split for corpus in corpora for u in corpus.values())
            + f", apart from {heard} whom the world model was trained on" * bool(heard)
            + "; add speakers",
            code="few-speakers",
        )
    cohort = cohort_of(model.extractor, speech, workers)
    centred = moved_to(cohort, old.back_ends)
    trials = [
        thinned(c, MAX_MODELS, MAX_TRIALS) for f in fresh for c in conditions(f) if c.name in CONDITIONS
    ]
    bench, start = (
        Bench(np.zeros(0, np.float32), workers, Cache()),
        Start.of(model.extractor, old.back_ends, old),
    )
    start = replace(start, passwords=old.passwords)
    before = measure_conditions(start.probe, trials, bench) if trials else []
    fits = fit_passwords(start, before) if trials else {}
    if old.transcriber not in fits:
        warning = (
            f"Fewer than {MIN_SPEAKERS} speakers have trials that can be scored, so only their cohort "
            "was taken, and no gain was measured. Fill in the columns speaker, text and session."
        )
        return Recalibration(replace(old, back_ends=centred), 0, centred != old.back_ends, {}, (warning,))
    back_ends, refits = old.back_ends, {n: _refit(old, n, before, each) for n, each in fits.items()}
    if centred != old.back_ends:
        others = fit_passwords(start, _in_cohort(start, before, cohort, bench))
        rivals = {name: _refit(old, name, before, each) for name, each in others.items()}
        if rivals[old.transcriber].after < refits[old.transcriber].after:
            back_ends, refits = centred, rivals
    new = replace(
        old, passwords=old.passwords | {n: r.fusion for n, r in refits.items()}, back_ends=back_ends
    )
    fitted = fits[old.transcriber].trials
    clients = np.intersect1d(
        fitted.people[fitted.target, 0], fitted.people[np.ptp(fitted.people, axis=1) > 0, 0]
    )
    return Recalibration(new, len(clients), back_ends is centred, refits, tuple(_warnings(trials, heard)))


def _in_cohort(start: Start, before: Sequence[Measured], cohort: Cohort, bench: Bench) -> list[Measured]:
    """The same trials once more. A voice counts for less in a cohort that holds it, as no new client's does.

    So each half of the clients is measured with the cohort of the other speakers.
    """
    trials, halves = [each.condition for each in before], []
    names = sorted({c.speaker_of(model) for c in trials for model in c.enrolments})
    for half in {*names[::2]}, {*names[1::2]}:
        others = {said: vectors for said, vectors in cohort.items() if said.speaker not in half}
        probe = replace(start, back_ends=moved_to(others, start.back_ends)).probe
        models = [{m: takes for m, takes in c.enrolments.items() if c.speaker_of(m) in half} for c in trials]
        own = [replace(c, enrolments=each) for c, each in zip(trials, models, strict=True)]
        halves.append([each.evidence for each in measure_conditions(probe, own, bench)])
    # Each half leaves the other's trials NaN.
    return [
        Measured(c, {t: {name: np.fmax(one[t][name], other[t][name]) for name in one[t]} for t in one})
        for c, one, other in zip(trials, *halves, strict=True)
    ]


def _refit(old: Calibration, name: str, measured: Sequence[Measured], fit: Fitted) -> Refit:
    ratios, new = old.passwords[name](pool(measured, name)[0]), fit.fusion(fit.trials.evidence)
    total, speaker, phrase = (each[np.isfinite(ratios.total)] for each in ratios)
    costs = (float(fit.trials.cost(each).sum()) for each in (total, fit.ratios.total))
    return Refit(fit.fusion, len(total), _change(speaker, new.speaker), _change(phrase, new.phrase), *costs)


def _change(old: Floats, new: Floats) -> Change:
    return Change() if np.array_equal(old, new) else Change(*np.polyfit(old, new, 1).tolist())


def _warnings(trials: Sequence[Condition], heard: int) -> Iterator[str]:
    if not any(each.across_calls for each in trials):
        yield (
            "No speaker has two sessions. Voices match better within a session than across calls, so this "
            "calibration may reject clients who call again. Record a second session, and fill in `session`."
        )
    if not any(trial.kind == "TW" for each in trials for trial in each.trials):
        yield "No speaker says a second text, so the phrase's ratio is unchanged."
    if heard:
        yield f"Speakers left out because the world model was trained on them: {heard}."
