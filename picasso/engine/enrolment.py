"""Takes to a client's model, and how strong a password they make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from picasso.client import ClientModel, make_client
from picasso.engine.model import WorldModel
from picasso.engine.screening import screen_password
from picasso.notebook import fields_html
from picasso.scoring import Scorer
from picasso.world import GARBAGE, Take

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

    _repr_html_ = fields_html


def enrol_password(
    name: str,
    model: WorldModel,
    takes: Sequence[Take],
    *,
    transcriber: str | None = None,
    text: str | None = None,
    graph: bool = False,
) -> tuple[ClientModel, Enrolment]:
    """From takes that have passed `screen_takes`. Raises `EnrolmentError` if they do not go together."""
    transcriber = transcriber or model.calibration.transcriber
    model.calibration.fusion(transcriber)
    takes = screen_password(model, takes)
    client = make_client(model.extractor, takes, transcriber=transcriber, text=text, graph=graph)
    return client, _describe(name, Scorer(model.extractor, client), takes)


def _describe(name: str, scorer: Scorer, takes: Sequence[Take]) -> Enrolment:
    """Rate the password by its length, and by how well other voices that say it would match."""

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
