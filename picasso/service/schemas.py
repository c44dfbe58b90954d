"""The bodies of requests and answers. Their descriptions and examples make up /openapi.json."""

from dataclasses import MISSING, fields
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

from picasso import verifier
from picasso.decision import DEFAULT_RISK

Name = Annotated[str, Field(min_length=1, examples=["alice"])]
Prompt = Annotated[
    str | None, Field(description="The digits to ask for, or null for a password.", examples=["4 7 0 2 9"])
]
Time = Annotated[str, Field(description="In UTC.", examples=["2026-01-31T09:30:00Z"])]
Reference = Annotated[str | None, Field(description="Your own, such as a call's id.", examples=["call-81"])]
Line = Annotated[
    str | None, Field(description="A trunk or an app, of which there are few.", examples=["ivr"])
]
Consent = Annotated[
    str | None, Field(description="Where the person's consent is recorded.", examples=["form-7"])
]

# What the fields of the verifier's own values mean, with an example of each.
_RATIO = "a natural-log likelihood ratio"
_MEANINGS: dict[str, tuple[str, object]] = {
    "name": ("The client's name.", "alice"),
    "time": ("In UTC.", "2026-01-31T09:30:00Z"),
    "created": ("When it enrolled, in UTC.", "2026-01-31T09:30:00Z"),
    "updated": ("When its voiceprint last changed, in UTC.", "2026-01-31T09:30:00Z"),
    "used": ("When it last enrolled, was updated or was accepted, in UTC.", "2026-01-31T09:30:00Z"),
    "kind": ("What happened.", "attempt"),
    "key": ("The label of the key that asked for it.", "shop"),
    "decision": ("accept, reject or repeat.", "accept"),
    "reason": ("Why it was decided so.", "match"),
    "repeats": ("Why the caller was asked again, each time.", ["no-speech"]),
    "llr": (f"This client saying the right text, against everything else: {_RATIO}.", 6.1),
    "threshold": ("What `llr` had to reach.", 0.0),
    "speaker_llr": (f"Of the voice alone: {_RATIO}.", 6.4),
    "phrase_llr": (f"Of the words alone: {_RATIO}.", 7.9),
    "likeness": (f"Of a new voice to the one that it replaced: {_RATIO}.", 5.2),
    "reliability": ("The probability that the threshold gives the right answer.", 0.998),
    "snr_db": ("The signal-to-noise ratio.", 31.0),
    "speech_seconds": ("How much speech was heard.", 1.1),
    "start": ("Where the phrase begins, in seconds.", 0.35),
    "end": ("Where the phrase ends, in seconds.", 1.3),
    "digits": ("Each digit of the last answer to a prompt.", []),
    "presentations": ("The recordings that were heard.", 1),
    "adapted": ("Whether the client's model learned from this attempt.", False),
    "retry_after": ("The seconds until a lock ends.", 30),
    "failures": ("Attempts in a row that were not accepted.", 0),
    "attempt": ("The id of the attempt or the enrolment.", "9b1deb4d3b7d4bad9bdd2b0d7b3dcb6d"),
    "reference": ("The application's own.", "call-81"),
    "line": ("The application's label for the trunk or the app.", "ivr"),
    "consent": ("Where the person's consent is recorded.", "form-7"),
    "recordings": ("The SHA-256 of each uploaded file. A stream has none.", []),
    "world_id": ("The id of the world model.", "3f9a0c"),
    "calibration_id": ("The id of the calibration, or null for the world model's own.", "b71e44"),
    "changes": ("Of the policy: each field's old and new value.", {"failures": [5, 3]}),
    "mode": ("password or prompted.", "password"),
    "transcriber": ("How the password was transcribed.", "neural"),
    "takes": ("How many takes the password, or an average digit, rests on.", 3),
    "size": ("Of the voiceprint, in bytes.", 9000),
    "added": ("The takes that were learned from.", 1),
    "skipped": ("Those that had been used before.", []),
}


def _fields_of(value: type, *, optional: bool = False) -> type[BaseModel]:
    """A model with every field of a dataclass, so that none can be returned and be missing from OpenAPI."""
    kinds, declared = get_type_hints(value), dict[str, Any]()
    for each in fields(value):
        kind, default = kinds[each.name], ... if each.default is MISSING else each.default
        if optional and default is ...:
            kind, default = kind | None, None
        meaning, example = _MEANINGS.get(each.name, (None, None))
        declared[each.name] = (
            kind,
            Field(default, description=meaning, examples=[example] if meaning else None),
        )
    return create_model(value.__name__, **declared)


class _Request(BaseModel):
    # A misspelt cost must not fall back to the default in silence.
    model_config = ConfigDict(extra="forbid", strict=True)


class NewEnrolment(_Request):
    name: Name
    mode: Literal["password", "prompted"] = "password"
    replace: bool = Field(False, description="Overwrite a client of this name once the enrolment is done.")
    reference: Reference = None
    line: Line = None
    consent: Consent = None


class Costs(_Request):
    """The threshold is log(p/(1−p) · cost_fa/cost_fr), where p is the impostor prior."""

    impostor_prior: float = Field(default=DEFAULT_RISK.impostor_prior, gt=0, lt=1)
    cost_fa: float = Field(default=DEFAULT_RISK.cost_fa, gt=0, description="The cost of a false acceptance.")
    cost_fr: float = Field(default=DEFAULT_RISK.cost_fr, gt=0, description="The cost of a false rejection.")


class NewAttempt(_Request):
    name: Name
    risk: Costs | None = Field(None, description="Without it, the policy's threshold holds.")
    limit: int = Field(3, ge=1, le=5, description="Presentations before a decision is forced.")
    adapt: bool = Field(False, description="Learn from acceptances that are beyond doubt.")
    reference: Reference = None
    line: Line = None


class Started(BaseModel):
    id: str = Field(examples=["9b1deb4d3b7d4bad9bdd2b0d7b3dcb6d"])
    token: str = Field(
        description="For the caller's browser or telephone. It can only send audio here.",
        examples=["1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed"],
    )
    prompt: Prompt
    expires: Time


class StartedEnrolment(Started):
    takes_needed: int = Field(examples=[3])


class Step(BaseModel):
    """Where an enrolment stands. It is safe to show to the caller."""

    state: Literal["more", "done"]
    reason: str | None = Field(description="What was wrong with the last take.", examples=["noisy"])
    takes_needed: int = Field(description="Those still to come.", examples=[2])
    prompt: Prompt
    advice: str | None = Field(examples=["too noisy, at an SNR of 7 dB; record it again in a quieter place"])
    strength: Literal["weak", "fair", "strong"] | None = Field(description="Of the password, once done.")
    heard: int = Field(0, description="The takes that were sent so far.")
    kept: tuple[int, ...] = Field((), description="The numbers, from 1, of those that count.")

    @property
    def final(self) -> bool:
        return self.state == "done"


class Progress(Step):
    """Where an enrolment stands, for the application alone."""

    likeness: float | None = Field(None, description=_MEANINGS["likeness"][0], examples=[5.2])


class Decision(BaseModel):
    """What a caller may know of an attempt."""

    decision: Literal["accept", "reject", "repeat"]
    reason: str | None = Field(description="Why to repeat, and otherwise null.", examples=["no-speech"])

    @property
    def final(self) -> bool:
        return self.decision != "repeat"


class Outcome(_fields_of(verifier.Result, optional=True)):  # type: ignore[misc]
    """An attempt, with every key of `picasso verify --json`. At first its `decision` is null."""

    name: Name
    prompt: Prompt
    expires: Time
    finished: bool
    reference: Reference
    line: Line
    presentations: int = 0


class Key(BaseModel):
    label: str = Field(examples=["shop"])
    role: str = Field(examples=["app"])


class Listed(BaseModel):
    name: Name
    created: Time
    updated: Time


class Client(_fields_of(verifier.ClientInfo)):  # type: ignore[misc]
    """What may be shown of a client. It says nothing of the password."""


class Event(_fields_of(verifier.Event)):  # type: ignore[misc]
    """One line of the history. What does not apply to its kind is null."""


class Update(_fields_of(verifier.Update)):  # type: ignore[misc]
    """What an update did."""


class ClientData(Client):
    """All that is held about a client."""

    model_config = ConfigDict(extra="allow")  # so that nothing is ever withheld

    voiceprints: dict[str, Any] = Field(description="What they are, and their sizes.")
    fingerprints: dict[str, Any] = Field(description="What they are, and how many are kept.")
    open_sessions: int = Field(description="Its attempts and enrolments that have not ended.")
    history_days: float | None = Field(description="For how long an event is kept.")
    expire_days: float | None = Field(description="For how long an unused voiceprint is kept.")
    history: list[Event]
