"""An attempt as a small value, which holds no audio and which any process can continue."""

from dataclasses import dataclass, field, replace

from picasso.audio import Recording
from picasso.decision import Risk
from picasso.engine.model import WorldModel
from picasso.engine.result import MAX_PRESENTATIONS, Digit, Judgement, Result, conclude
from picasso.errors import SettingError
from picasso.guard.events import Origin

# Clocks of different machines may differ by this much. A session that begins later still has ended.
_SKEW_SECONDS = 300
# Early takes may hold as many guesses for each presentation as a file may. The right words use them all up.
_GUESSES = 5


@dataclass(frozen=True)
class Terms:
    """What the application asked for."""

    risk: Risk
    prompt: tuple[str, ...] = ()
    limit: int = MAX_PRESENTATIONS
    adapt: bool = False
    origin: Origin = field(default_factory=Origin)

    def __post_init__(self) -> None:
        if not (isinstance(self.limit, int) and self.limit >= 1):
            wanted = "give a whole number, 1 or more"
            raise SettingError(f"the limit of presentations is {self.limit}; {wanted}", settings=["limit"])


@dataclass(frozen=True)
class Turn:
    """One presentation, and its answer."""

    digest: bytes  # of its samples
    file_sha256: str | None
    result: Result


@dataclass(frozen=True)
class AttemptState:
    id: str  # as its event gives it
    name: str
    version: str | None = field(repr=False)  # the client's, at the start; None if there was no such client
    terms: Terms
    started: float  # in seconds since 1970
    deadline: float
    turns: tuple[Turn, ...] = field(default=(), repr=False)
    judgements: tuple[Judgement, ...] = ()  # one for each turn, while the attempt is open
    fingerprints: tuple[bytes, ...] = field(default=(), repr=False)  # of the turns that counted
    counted: bool = False  # whether it has been let in, and is a failure until it is accepted
    barred: int | None = None  # for a prompt that was drawn during a lock, what was left of that
    event: int = 0  # its number in the client's history
    guesses: int = 0  # what the early takes of a stream that were not accepted have used up

    @property
    def result(self) -> Result | None:
        return self.turns[-1].result if self.turns else None

    @property
    def finished(self) -> bool:
        return self.result is not None and self.result.decision != "repeat"

    def has_expired(self, now: float) -> bool:
        return not self.started - _SKEW_SECONDS <= now < self.deadline

    def check_open(self, now: float) -> None:
        if self.finished:
            raise SettingError("this attempt has been decided; start a new one", code="session-over")
        if self.has_expired(now):
            raise SettingError("this attempt has expired; start a new one", code="session-expired")

    def concluded(
        self, model: WorldModel, judgement: Judgement, digits: tuple[Digit, ...], *, last: bool = False
    ) -> Result:
        """The result after one more presentation. With `last`, it is not `repeat`."""
        judgements = (*self.judgements, judgement)
        result = conclude(
            model, judgements, self.terms.risk, limit=len(judgements) if last else self.terms.limit
        )
        earlier = () if self.result is None else self.result.digits
        return replace(result, digits=earlier if judgement.fault else digits)

    def refusal(self, reason: str, heard: Judgement, *, retry_after: float | None = None) -> Result:
        """A rejection whatever the ratios are. They are left out, so that none can mislead."""
        return Result(
            "reject",
            reason,
            llr=None,
            threshold=self.terms.risk.threshold,
            speaker_llr=None,
            phrase_llr=None,
            reliability=None,
            snr_db=heard.snr_db if heard.speech_seconds else None,
            speech_seconds=heard.speech_seconds
            + (0.0 if self.result is None else self.result.speech_seconds),
            presentations=len(self.turns) + 1,
            retry_after=retry_after,
        )

    def plus(
        self, recording: Recording, judgement: Judgement, result: Result, fingerprint: bytes | None = None
    ) -> "AttemptState":
        return replace(
            self,
            turns=(*self.turns, Turn(recording.digest, recording.file_sha256, result)),
            judgements=(*self.judgements, judgement),
            fingerprints=(*self.fingerprints, fingerprint) if fingerprint else self.fingerprints,
        )

    @property
    def hears_early(self) -> bool:
        return self.guesses < _GUESSES * (len(self.turns) + 1)

    def unheard(self, heard: "AttemptState", *, said: bool) -> "AttemptState":
        """As it was before an early take that was not accepted. The failure stays counted."""
        guesses = self.guesses + (_GUESSES if said else 1)
        return replace(self, counted=heard.counted, event=heard.event, guesses=guesses)

    def adapted(self) -> "AttemptState":
        *earlier, last = self.turns
        return replace(self, turns=(*earlier, replace(last, result=replace(last.result, adapted=True))))

    def kept(self) -> "AttemptState":
        """What is stored of it. A finished attempt keeps only its answers."""
        return replace(self, judgements=(), fingerprints=()) if self.finished else self
