"""An attempt as a small value, which holds no audio and which any process can continue."""

import json
from base64 import b64decode, b64encode
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, is_dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from picasso.audio import Recording
from picasso.decision import DEFAULT_RISK, Risk
from picasso.engine import replays
from picasso.engine.judge import Hearing
from picasso.engine.judgement import MAX_PRESENTATIONS, Digit, Judgement, Result, conclude
from picasso.engine.model import WorldModel
from picasso.errors import SettingError


class Terms(NamedTuple):
    """What the application asked for."""

    prompt: tuple[str, ...] = ()
    risk: Risk = DEFAULT_RISK
    limit: int = MAX_PRESENTATIONS
    adapt: bool = False
    by: str | None = None  # the label of its key


@dataclass(frozen=True)
class AttemptState:
    name: str
    version: str | None = field(repr=False)  # the client's, at the start; None if there was no such client
    terms: Terms
    deadline: float  # in seconds since 1970
    judgements: tuple[Judgement, ...] = ()
    digests: tuple[str, ...] = field(default=(), repr=False)  # of each presentation's samples
    fingerprints: tuple[bytes, ...] = field(default=(), repr=False)  # of those that counted
    result: Result | None = None
    event: int = 0  # its number in the client's history

    def __post_init__(self) -> None:
        if not (isinstance(limit := self.terms.limit, int) and limit >= 1):
            raise SettingError(
                f"the limit of presentations is {limit}; give a whole number, 1 or more", settings=["limit"]
            )

    @property
    def finished(self) -> bool:
        return self.result is not None and self.result.decision != "repeat"

    def repeats(self, recording: Recording) -> bool:
        """Whether this attempt has counted the recording already."""
        return replays.is_copy(recording, self.fingerprints)

    def plus(
        self,
        model: WorldModel,
        recording: Recording,
        hearing: Hearing,
        *,
        remember: Collection[str] = ("repeat",),
    ) -> "AttemptState":
        """The attempt after one more presentation. One that it has heard before only uses up a turn.

        The recording's fingerprint is kept after the decisions that `remember` names.
        """
        judgement, digits = hearing.judgement, () if self.result is None else self.result.digits
        if self.result is not None and not judgement.fault and self.repeats(recording):
            judgement = Judgement.unscored(self.result.reason)
        judgements = (*self.judgements, judgement)
        result = conclude(model, judgements, self.terms.risk, limit=self.terms.limit)
        needed = not judgement.fault and result.decision in remember
        return replace(
            self,
            judgements=judgements,
            digests=(*self.digests, recording.digest.hex()),
            fingerprints=self.fingerprints + ((replays.fingerprint(recording, hearing),) if needed else ()),
            result=replace(result, digits=digits if judgement.fault else hearing.digits),
        )

    def refused(self, reason: str, *, retry_after: float | None = None) -> "AttemptState":
        """The attempt, rejected whatever its ratios are. They are left out, so that none can mislead."""
        result = Result(
            "reject",
            reason,
            llr=None,
            threshold=self.terms.risk.threshold,
            speaker_llr=None,
            phrase_llr=None,
            reliability=None,
            snr_db=None if self.result is None else self.result.snr_db,
            speech_seconds=0.0 if self.result is None else self.result.speech_seconds,
            presentations=max(len(self.judgements), 1),
            retry_after=retry_after,
        )
        return replace(self, result=result)

    def to_bytes(self) -> bytes:
        """A finished attempt keeps only its result."""
        kept = replace(self, judgements=(), digests=(), fingerprints=()) if self.finished else self
        judgements = [each._asdict() for each in kept.judgements]
        return json.dumps(vars(kept) | {"judgements": judgements}, default=_plain).encode()

    @staticmethod
    def from_bytes(data: bytes) -> "AttemptState":
        value = json.loads(data, object_hook=lambda node: {key: _frozen(each) for key, each in node.items()})
        prompt, risk, *rest = value["terms"]
        value["terms"] = Terms(prompt, Risk(**risk), *rest)
        value["judgements"] = tuple(Judgement(**each) for each in value["judgements"])
        value["fingerprints"] = tuple(map(b64decode, value["fingerprints"]))
        if result := value["result"]:
            value["result"] = Result(**result | {"digits": tuple(Digit(**each) for each in result["digits"])})
        return AttemptState(**value)


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.item() if isinstance(value, np.generic) else b64encode(value).decode()


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
