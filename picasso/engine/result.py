"""The judgements of an attempt's presentations, and the result that they add up to."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

from picasso.decision import Presentation, Repair, Risk
from picasso.engine.model import WorldModel
from picasso.notebook import fields_html

MAX_PRESENTATIONS = 3


class Judgement(NamedTuple):
    """One presentation's ratios. With a `fault` it does not count, and if not even scored they are -inf."""

    llr: float
    speaker_llr: float
    phrase_llr: float
    snr_db: float
    speech_seconds: float
    fault: str | None = None
    start: float | None = None  # of the phrase in the recording, in seconds
    end: float | None = None
    doubt: str | None = None  # a reason to ask again, where the ratios alone would reject

    @classmethod
    def unscored(cls, fault: str, snr_db: float = math.nan, speech_seconds: float = 0.0) -> "Judgement":
        return cls(-math.inf, -math.inf, -math.inf, snr_db, speech_seconds, fault)


@dataclass(frozen=True)
class Digit:
    """One digit of a prompt, as it was answered. Times are in seconds."""

    digit: str
    start: float
    end: float
    speaker_llr: float  # against another voice, by this digit alone
    phrase_llr: float  # against another digit in its place


@dataclass(frozen=True)
class Result:
    """The answer to an attempt. It is true only if the attempt was accepted. None stands for no number."""

    decision: Literal["accept", "reject", "repeat"]
    reason: str
    llr: float | None  # natural log: this client saying the right text, against everything else
    threshold: float
    speaker_llr: float | None
    phrase_llr: float | None
    reliability: float | None  # the probability that comparing llr with threshold gives the right answer
    snr_db: float | None  # of the speech over its pauses, from 0 to 60
    speech_seconds: float  # in all presentations together
    presentations: int  # that were heard
    digits: tuple[Digit, ...] = ()  # of the last answer to a prompt that could be scored
    adapted: bool = False  # whether the client's model learned from this attempt
    retry_after: float | None = None  # for a client who is locked: the seconds until the next attempt
    start: float | None = None  # where the phrase lies in the last presentation that was scored, in seconds
    end: float | None = None

    _repr_html_ = fields_html

    @property
    def accepted(self) -> bool:
        return self.decision == "accept"

    def __bool__(self) -> bool:
        return self.accepted

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def conclude(
    model: WorldModel, judgements: Sequence[Judgement], risk: Risk, *, limit: int = MAX_PRESENTATIONS
) -> Result:
    """Accept, reject, or ask for another presentation if there are fewer than `limit`."""
    presentations = [
        Presentation(-math.inf if each.fault else each.llr, each.snr_db, each.speech_seconds, each.doubt)
        for each in judgements
    ]
    calibration = model.calibration
    outcome = Repair(calibration.reliability, calibration.combination, limit).decide(presentations, risk)
    heard = judgements[: len(outcome.weights)]
    counted = [(weight, each) for weight, each in zip(outcome.weights, heard, strict=True) if weight]
    seconds = sum(each.speech_seconds for each in heard)
    if not counted:
        last = heard[-1]
        llr, snr = (value if math.isfinite(value) else None for value in (last.llr, last.snr_db))
        reason = last.fault or "no-speech"
        return Result(
            outcome.decision, reason, llr, risk.threshold, None, None, None, snr, seconds, len(heard)
        )
    speaker = phrase = snr_db = 0.0
    for weight, each in counted:
        speaker += weight * each.speaker_llr
        phrase += weight * each.phrase_llr
        snr_db += weight * each.snr_db
    reasons = {
        "accept": "match",
        "reject": "voice-mismatch" if speaker < phrase else "phrase-mismatch",
        "repeat": heard[-1].fault or outcome.reason or "unclear",
    }
    return Result(
        outcome.decision,
        reasons[outcome.decision],
        outcome.llr,
        risk.threshold,
        speaker,
        phrase,
        outcome.reliability,
        snr_db,
        seconds,
        len(heard),
        start=counted[-1][1].start,
        end=counted[-1][1].end,
    )
