"""What an enrolment found, and how strong a password is."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from picasso.engine.draft import Draft
from picasso.engine.model import WorldModel
from picasso.engine.prompts import WANTED_TAKES
from picasso.engine.voiceprint import PASSWORD
from picasso.notebook import fields_html
from picasso.world import GARBAGE, Take
from picasso.world.digits import DIGITS, meaning

# Seconds of speech in a take: below the first a password is weak, and from the second it may be strong.
WEAK_SECONDS, STRONG_SECONDS = 0.45, 1.0
# A password is weak if pseudo-impostors get this share of the score that the client's own takes get.
WEAK_MATCH = 0.35


@dataclass(frozen=True)
class Enrolment:
    """What `enroll` found."""

    name: str
    takes: int
    speech_seconds: float  # in a typical take
    snr_db: float  # of the noisiest take
    impostor_match: float  # pseudo-impostors' score, as a share of the client's own
    strength: Literal["weak", "fair", "strong"]
    advice: str | None
    likeness: float | None = None  # of the new voice to the voiceprint that it replaces, as a log ratio

    _repr_html_ = fields_html


@dataclass(frozen=True)
class PromptedEnrolment:
    """What `enroll_prompted` found."""

    name: str
    takes: int
    digits: dict[str, int]  # how often each was said
    snr_db: float  # of the noisiest take
    advice: str | None
    likeness: float | None = None  # of the new voice to the voiceprint that it replaces, as a log ratio

    _repr_html_ = fields_html


def describe_digits(name: str, draft: Draft) -> PromptedEnrolment:
    counts = Counter(meaning(word) for cut in draft.cuts.values() for word in cut.words)
    few = " ".join(digit for digit in DIGITS if counts[digit] < WANTED_TAKES)
    advice = f"said fewer than {WANTED_TAKES} times: {few}; add takes with `picasso update`" if few else None
    snr_db = min(said.answer.take.frames.snr_db for said in draft.takes.values())
    return PromptedEnrolment(
        name, len(draft.cuts), {digit: counts[digit] for digit in DIGITS}, snr_db, advice
    )


def describe_password(name: str, model: WorldModel, draft: Draft) -> Enrolment:
    """Rate the password by its length, and by how well other voices that say it would match."""
    scorer, takes = model.scorer(draft.models[PASSWORD]), [each.own for each in draft.pieces[PASSWORD]]

    def ratio(take: Take, warp: float) -> float:
        warped = replace(take.frames, cepstra=take.extractor.front_end.warp(take.frames, warp))
        alignment = scorer.align(Take(take.extractor, warped))
        return float(alignment.ratios[scorer.phrase.mixtures_on(alignment.path) > GARBAGE].mean())

    warps = 1, *takes[0].extractor.settings.enrolling.cohort_warps
    own, *others = (np.mean([ratio(take, warp) for take in takes[:5]]) for warp in warps)
    match = float(np.clip(np.mean(others) / max(own, 1e-6), 0, 1))
    seconds = float(np.median([take.speech_seconds for take in takes]))
    snr_db = min(take.frames.snr_db for take in takes)
    if seconds < WEAK_SECONDS or match > WEAK_MATCH:
        fault = "is short" if seconds < WEAK_SECONDS else "sounds much the same in other voices"
        advice = f"this password {fault}; a longer one, of about three words, is much harder to imitate"
        return Enrolment(name, len(takes), seconds, snr_db, match, "weak", advice)
    strength: Literal["fair", "strong"] = "strong" if seconds >= STRONG_SECONDS else "fair"
    return Enrolment(name, len(takes), seconds, snr_db, match, strength, None)
