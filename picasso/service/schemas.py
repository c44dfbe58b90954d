"""The bodies of requests and answers. Their descriptions and examples make up /openapi.json."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from picasso.decision import DEFAULT_RISK

Name = Annotated[str, Field(min_length=1, examples=["alice"])]
Prompt = Annotated[
    str | None, Field(description="The digits to ask for, or null for a password.", examples=["4 7 0 2 9"])
]
Time = Annotated[str, Field(description="In UTC.", examples=["2026-01-31T09:30:00Z"])]
Ratio = Annotated[float | None, Field(description="A natural-log likelihood ratio.", examples=[6.1])]
Wait = Annotated[float | None, Field(description="The seconds until a lock ends.", examples=[None])]


class _Request(BaseModel):
    # A misspelt cost must not fall back to the default in silence.
    model_config = ConfigDict(extra="forbid", strict=True)


class NewEnrolment(_Request):
    name: Name
    mode: Literal["password", "prompted"] = "password"
    replace: bool = Field(False, description="Overwrite a client of this name once the enrolment is done.")


class Costs(_Request):
    """The threshold is log(p/(1−p) · cost_fa/cost_fr), where p is the impostor prior."""

    impostor_prior: float = Field(default=DEFAULT_RISK.impostor_prior, gt=0, lt=1)
    cost_fa: float = Field(default=DEFAULT_RISK.cost_fa, gt=0, description="The cost of a false acceptance.")
    cost_fr: float = Field(default=DEFAULT_RISK.cost_fr, gt=0, description="The cost of a false rejection.")


class NewAttempt(_Request):
    name: Name
    risk: Costs | None = None
    limit: int = Field(3, ge=1, le=5, description="Presentations before a decision is forced.")
    adapt: bool = Field(False, description="Learn from acceptances that are beyond doubt.")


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

    @property
    def final(self) -> bool:
        return self.state == "done"


class Decision(BaseModel):
    """What a caller may know of an attempt."""

    decision: Literal["accept", "reject", "repeat"]
    reason: str | None = Field(description="Why to repeat, and otherwise null.", examples=["no-speech"])

    @property
    def final(self) -> bool:
        return self.decision != "repeat"


class Outcome(BaseModel):
    """An attempt, with every key of `picasso verify --json`. At first its `decision` is null."""

    model_config = ConfigDict(extra="allow")

    name: Name
    prompt: Prompt
    expires: Time
    finished: bool
    decision: Literal["accept", "reject", "repeat"] | None = None
    reason: str | None = Field(None, examples=["match"])
    llr: Ratio = None
    threshold: Ratio = None
    speaker_llr: Ratio = None
    phrase_llr: Ratio = None
    reliability: float | None = Field(None, examples=[0.998])
    presentations: int = 0
    retry_after: Wait = None


class Key(BaseModel):
    label: str = Field(examples=["shop"])
    role: str = Field(examples=["app"])


class Listed(BaseModel):
    name: Name
    created: Time
    updated: Time


class Client(Listed):
    model_config = ConfigDict(extra="allow")

    mode: Literal["password", "prompted"]
    takes: float = Field(examples=[3])
    failures: int = Field(description="Attempts in a row that were not accepted.", examples=[0])
    retry_after: Wait


class Event(BaseModel):
    model_config = ConfigDict(extra="allow")

    time: Time
    kind: str = Field(examples=["attempt"])
    key: str | None = Field(description="The label of the key that asked for it.", examples=["shop"])
    decision: str | None = Field(examples=["reject"])
    reason: str | None = Field(examples=["replayed"])
    llr: Ratio
