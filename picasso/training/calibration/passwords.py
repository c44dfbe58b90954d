"""The one fit. `train`, `--base`, `--embedder` and `calibrate` differ only in the weights they start from.

Weights that are blank are fitted anew. Others are the prior, and move as far as the speakers warrant.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from picasso.corpus import Corpus
from picasso.decision import Combination, Reliability
from picasso.engine.model import Calibration, WorldModel
from picasso.errors import SettingError
from picasso.evaluation import cllr
from picasso.numerics.logistic import Floats
from picasso.scoring import BackEnd, Evidence, Fusion, Llr, Regression
from picasso.training.calibration.adapting import Trials, adapted
from picasso.training.calibration.conditions import conditions
from picasso.training.calibration.fitting import (
    PHRASE_PRIOR,
    VOICE_PRIOR,
    Prior,
    fit_regression,
    is_blank,
    passwords_for,
)
from picasso.training.calibration.joining import joined_by, with_stand_ins
from picasso.training.calibration.measuring import Bench, Measured, Probe, measure_conditions
from picasso.training.calibration.prompts import calibrate_prompts
from picasso.training.calibration.weighting import attempts_of, emphasis, in_proportion, people, pool
from picasso.training.calibration.words import cut_words
from picasso.world import Extractor
from picasso.world.voices import WideVoice

# With fewer development speakers a base's weights are better than new ones, and with fewer than the
# second so are its reliability network and its pooling of presentations.
MIN_SPEAKERS, MANY_SPEAKERS = 8, 40
# Beside impostors who know the phrase. Easy rejections would make all rejections seem more reliable.
WRONG_PHRASE_SHARE = 0.2
# Chosen on development trials of populations that were recorded alike, and of others.
POPULATION_WEIGHT = 20.0


@dataclass(frozen=True, eq=False)
class Start:
    """Where a fit starts."""

    extractor: Extractor
    back_ends: dict[str, BackEnd]
    passwords: dict[str, Fusion]  # by transcriber
    base: Calibration | None = None  # it gives all that is not fitted
    new: str = ""  # a voice that is to join the base, whose own weights then keep their proportions

    @classmethod
    def of(cls, extractor: Extractor, back_ends: dict[str, BackEnd], base: Calibration | None) -> "Start":
        usual = base.fusion(base.transcriber) if base else passwords_for(back_ends)
        known = base.passwords if base else {}
        return cls(extractor, back_ends, {n: known.get(n, usual) for n in extractor.transcribers}, base)

    @property
    def probe(self) -> Probe:
        reads = {name for fusion in self.passwords.values() for name in fusion.reads}
        reads |= {name for name, voice in self.extractor.voices.items() if isinstance(voice, WideVoice)}
        reads |= {self.new} - {""}
        evidence = self.base.evidence if self.base else Evidence
        return Probe(self.extractor, self.back_ends, evidence, reads, self.passwords)


class Fitted(NamedTuple):
    """One transcriber's weights, and its scored trials."""

    fusion: Fusion
    trials: Trials  # with both kinds of rival weighed as the fusion weighs them
    ratios: Llr  # cross-validated, where weights were adapted


def calibrated(start: Start, development: Sequence[Corpus], bench: Bench) -> Calibration:
    """A whole calibration, from speakers whom the extractor has never heard, in all conditions."""
    measured, words = measured_trials(start, development, bench)
    if (base := start.base) and start.new:
        best, passwords = base.transcriber, joined_by(start.new, base, measured)
    elif (fits := fit_passwords(start, measured)).keys() - {"words"}:
        best = _best(fits)
        passwords = (base.passwords if base else {}) | {name: each.fusion for name, each in fits.items()}
    else:
        raise SettingError("too few development trials could be scored; check that the takes hold speech")
    if base and len(np.unique(people([each.condition for each in measured]))) < MANY_SPEAKERS:
        reliability, combination = base.reliability, base.combination
    else:
        reliability, combination = _deciding(passwords[best], measured, best)
    if base and len(base.combination.scales) > len(combination.scales):
        combination = base.combination  # It was fitted on longer attempts than these trials make.
    calibration = replace(
        base or Calibration(best, passwords, reliability),
        transcriber=best,
        passwords=passwords,
        reliability=reliability,
        combination=combination,
        back_ends=with_stand_ins(start.extractor, start.back_ends, measured, best),
        population_weight=POPULATION_WEIGHT,
        extractor_id="",
    )
    return calibrate_prompts(WorldModel(start.extractor, calibration), development, words, bench)


def measured_trials(
    start: Start, development: Sequence[Corpus], bench: Bench
) -> tuple[list[Measured], list[Corpus]]:
    """Also gives the corpora, with sentences cut into words."""
    words = [cut_words(c, start.extractor, workers=bench.workers, cache=bench.cache) for c in development]
    trials = [
        replace(condition, cut=cut is not corpus)
        for corpus, cut in zip(development, words, strict=True)
        for condition in conditions(cut)
    ]
    if not trials:
        raise SettingError("no held-out speaker repeats a word that can be cut out; add takes of short texts")
    trials = in_proportion(trials, voice_only=bool(start.new))
    return measure_conditions(start.probe, trials, bench), words


def fit_passwords(start: Start, measured: Sequence[Measured]) -> dict[str, Fitted]:
    """For each transcriber that could score enough of the trials."""
    fits, numbers = {}, people([each.condition for each in measured])
    for name, fusion in start.passwords.items():
        evidence, kinds, weights = pool(measured, name)
        scored = np.isfinite(fusion(evidence).total)
        kinds, for_voice = kinds[scored], emphasis(measured)[scored]
        evidence = {measure: values[scored] for measure, values in evidence.items()}
        trials = Trials(evidence, kinds == "TC", weights[scored], numbers[scored])
        clients = np.intersect1d(*(trials.people[kinds == kind, 0] for kind in ("TC", "IC")))
        if len(clients) < MIN_SPEAKERS if start.base else scored.mean() <= 0.1:
            continue
        # With no wrong phrases, as in a corpus of one, a blank phrase is told apart from other voices.
        rival = "IC" if "TW" not in kinds and is_blank(fusion.phrase) else "TW"
        voices = trials._replace(weights=trials.weights * for_voice * (kinds != "TW"))
        phrases = trials._replace(weights=trials.weights * np.isin(kinds, ("TC", rival)))
        speaker, by_voice = _fit(fusion.speaker, voices, VOICE_PRIOR)
        phrase, by_phrase = _fit(fusion.phrase, phrases, PHRASE_PRIOR)
        shares = np.where(kinds == "TW", fusion.rivals[1] / fusion.rivals[0], 1)
        fits[name] = Fitted(
            replace(fusion, speaker=speaker, phrase=phrase),
            trials._replace(weights=trials.weights * shares),
            Llr(fusion.total(by_voice, by_phrase), by_voice, by_phrase),
        )
    return fits


def _fit(start: Regression, trials: Trials, prior: Prior) -> tuple[Regression, Floats]:
    if not is_blank(start):
        return adapted(start, trials)
    fitted = fit_regression(start, *trials[:3], prior)
    return fitted, fitted(trials.evidence)


def _best(fits: dict[str, Fitted]) -> str:
    """Whole words need the text, so they cannot be the default. Nor can what leaves many trials unscored."""
    most = max(len(each.trials.target) for name, each in fits.items() if name != "words")
    costs = {
        name: cllr(ratios.total[trials.target], ratios.total[~trials.target])
        for name, (_, trials, ratios) in fits.items()
        if name != "words" and len(trials.target) > 0.95 * most
    }
    return min(costs, key=costs.__getitem__)


def _deciding(fusion: Fusion, measured: Sequence[Measured], name: str) -> tuple[Reliability, Combination]:
    """These two take no weights, so trials are drawn in proportion to theirs."""
    (evidence, kinds, weights), rng = pool(measured, name), np.random.default_rng(0)
    llr, snr_db, target = fusion(evidence).total, evidence["snr_db"], kinds == "TC"
    chances = weights * np.where(kinds == "TW", WRONG_PHRASE_SHARE, 1)
    drawn = rng.choice(len(llr), len(llr), p=chances / chances.sum())
    reliability = Reliability.fit(llr[drawn], target[drawn], snr_db[drawn])
    if not len(attempts := attempts_of(measured, rng)):
        return reliability, Combination()
    scores, alone = np.where(attempts >= 0, llr[attempts], -np.inf), reliability(llr, snr_db)[attempts]
    longest = (attempts >= 0).sum(axis=1).max()
    return reliability, Combination.fit(scores[:, :longest], alone[:, :longest], target[attempts[:, 0]])
