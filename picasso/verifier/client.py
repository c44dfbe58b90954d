"""A client of either kind, laid out to hear presentations."""

from collections.abc import Sequence
from typing import NamedTuple

from picasso.errors import FormatError, SettingError
from picasso.hmm import NoPathError
from picasso.scoring import Scorer
from picasso.scoring.prompted import PromptScorer
from picasso.verifier.judging import Digit, Judgement, judge
from picasso.verifier.model import WorldModel
from picasso.verifier.voiceprint import PASSWORD, Voiceprint
from picasso.world import Take
from picasso.world.prompt import Answer, meaning, read_digits


class Part(NamedTuple):
    """The part of a presentation that one of the client's models stands for."""

    word: str
    take: Take
    offset: float = 0.0  # seconds into the presentation


class Hearing(NamedTuple):
    judgement: Judgement
    parts: tuple[Part, ...] = ()
    digits: tuple[Digit, ...] = ()


class Client:
    """Keep it to hear many presentations. Threads may share it."""

    def __init__(self, model: WorldModel, voiceprint: Voiceprint) -> None:
        self.model, self.voiceprint = model, voiceprint
        self._strings: PromptScorer | None = None
        if voiceprint.prompted:
            calibration = model.calibration(voiceprint.transcriber)
            self._strings = PromptScorer(model.world, voiceprint.models, calibration)
            self.scorers = self._strings.scorers
        else:
            self.scorers = {PASSWORD: Scorer(model.world, voiceprint.models[PASSWORD])}

    @staticmethod
    def from_bytes(model: WorldModel, data: bytes, *, name: str) -> "Client":
        try:
            return Client(model, Voiceprint.from_bytes(data, name=name))
        except (ValueError, IndexError, StopIteration) as error:
            raise FormatError(
                f"{name}: the voiceprint does not fit its world model; enrol it again"
            ) from error

    def read_prompt(self, prompt: str | None) -> tuple[str, ...]:
        """The digits that are to be said, and none for a password. A prompt is never guessed or ignored."""
        if self._strings and prompt is None:
            raise SettingError(
                "this client answers prompts; give the digits that were asked for with --prompt"
            )
        if not self._strings and prompt is not None:
            raise SettingError("this client has a password, and answers no prompts; leave out --prompt")
        return () if prompt is None else read_digits(prompt)

    def knows(self, prompt: Sequence[str]) -> bool:
        return self._strings.knows(prompt) if self._strings else not prompt

    def hear(self, answer: Answer, prompt: Sequence[str] = ()) -> Hearing:
        take = answer.take
        if not self._strings:
            return Hearing(judge(self.model, self.scorers[PASSWORD], take), (Part(PASSWORD, take),))
        if not take.surely_speech:
            return Hearing(Judgement.unscored("no-speech"))
        quality = take.frames.snr_db, take.speech_seconds
        try:
            heard = self._strings.measure(answer, prompt)
        except NoPathError:
            return Hearing(Judgement.unscored("too-short", *quality))
        llr = self.model.prompting([each.evidence for each in heard])
        return Hearing(
            Judgement(llr.total, llr.speaker, llr.phrase, *quality),
            tuple(Part(word, piece.take, piece.offset) for word, piece, _ in heard),
            tuple(
                Digit(meaning(word), piece.start, piece.end, float(evidence.speaker), ratio)
                for (word, piece, evidence), ratio in zip(heard, llr.words.tolist(), strict=True)
            ),
        )
