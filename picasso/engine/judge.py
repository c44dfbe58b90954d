"""Hears presentations for one client, of a password or of prompts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from picasso.engine.judgement import Digit, Judgement, find_and_judge
from picasso.engine.model import WorldModel
from picasso.engine.voiceprint import PASSWORD, Voiceprint
from picasso.errors import FormatError, SettingError
from picasso.hmm import NoPathError
from picasso.scoring import Scorer
from picasso.scoring.prompted import PromptScorer
from picasso.world import Take
from picasso.world.digits import meaning, read_digits
from picasso.world.strings import Answer


class Part(NamedTuple):
    """The part of a presentation that one of the client's models stands for."""

    word: str
    take: Take
    offset: float = 0.0  # seconds into the presentation


class Hearing(NamedTuple):
    judgement: Judgement
    parts: tuple[Part, ...] = ()
    digits: tuple[Digit, ...] = ()


class Judge:
    """Keep it to hear many presentations. Threads may share it."""

    def __init__(self, model: WorldModel, voiceprint: Voiceprint) -> None:
        self.model, self.voiceprint = model, voiceprint
        self.strings: PromptScorer | None = None
        if voiceprint.prompted:
            fusion = model.calibration.fusion(voiceprint.transcriber)
            self.strings = PromptScorer(model.extractor, voiceprint.models, fusion)
            self.scorers = self.strings.scorers
        else:
            self.scorers = {PASSWORD: Scorer(model.extractor, voiceprint.models[PASSWORD])}

    @staticmethod
    def from_bytes(model: WorldModel, data: bytes, *, name: str) -> "Judge":
        try:
            return Judge(model, Voiceprint.from_bytes(data, name=name))
        except (ValueError, IndexError, StopIteration) as error:
            raise FormatError(
                f"{name}: the voiceprint does not fit its world model; enrol it again"
            ) from error

    def read_prompt(self, prompt: str | None) -> tuple[str, ...]:
        """The digits that are to be said, and none for a password. A prompt is never guessed or ignored."""
        if self.strings and prompt is None:
            raise SettingError(
                "this client answers prompts; give the digits that were asked for",
                code="prompt-needed",
                settings=["prompt"],
            )
        if not self.strings and prompt is not None:
            raise SettingError(
                "this client has a password, and answers no prompts; leave out the prompt",
                code="no-prompts",
                settings=["prompt"],
            )
        return () if prompt is None else read_digits(prompt)

    def knows(self, prompt: Sequence[str]) -> bool:
        return self.strings.knows(prompt) if self.strings else not prompt

    def hear(self, answer: Answer, prompt: Sequence[str] = ()) -> Hearing:
        take = answer.take
        if not self.strings:
            judgement, part = find_and_judge(self.model, self.scorers[PASSWORD], take)
            return Hearing(judgement, (Part(PASSWORD, part),))
        if not take.surely_speech:
            return Hearing(Judgement.unscored("no-speech"))
        quality = take.frames.snr_db, take.speech_seconds
        try:
            heard = self.strings.measure(answer, prompt)
        except NoPathError:
            return Hearing(Judgement.unscored("too-short", *quality))
        fusion = self.model.calibration.prompts
        total, speaker, phrase = (each.item() for each in fusion(heard.evidence))
        words = fusion.words(heard.evidence)
        # A cough or a lost packet spoils one digit, where a replay gets most of them wrong.
        doubt = "unclear" if np.count_nonzero(words < 0) == 1 < len(words) and speaker > 0 else None
        ratios = zip(heard.evidence["speaker"].tolist(), words.tolist(), strict=True)
        said = list(zip(heard.words, heard.pieces, ratios, strict=True))
        return Hearing(
            Judgement(
                total, speaker, phrase, *quality, None, heard.pieces[0].start, heard.pieces[-1].end, doubt
            ),
            tuple(Part(word, piece.take, piece.offset) for word, piece, _ in said),
            tuple(Digit(meaning(word), piece.start, piece.end, *llrs) for word, piece, llrs in said),
        )
