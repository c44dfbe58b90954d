"""The one path from a presentation to its judgement, for the command, the API, `score` and recipes alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from picasso.audio import MAX_SECONDS
from picasso.audio.fingerprints import Stretch
from picasso.engine import strangeness
from picasso.engine.flaws import damage, whispered
from picasso.engine.model import WorldModel
from picasso.engine.population import Discount, Population
from picasso.engine.result import Digit, Judgement
from picasso.engine.voiceprint import PASSWORD, Voiceprint
from picasso.errors import SettingError
from picasso.hmm import NoPathError
from picasso.scoring import Llr
from picasso.scoring.prompted import PromptScorer
from picasso.world import Take
from picasso.world.digits import meaning, read_digits
from picasso.world.strings import Answer

# With more other speech than this around the phrase, a take may be a list of guesses.
MAX_OTHER_SECONDS, MAX_OTHER_BURSTS = 2.1, 4
# Other speech can spoil a take. Above this llr the phrase may be there, and the caller is asked again.
DOUBT_LLR = -4.0


class Part(NamedTuple):
    """The part of a presentation that one of the client's models stands for."""

    word: str
    take: Take
    offset: float = 0.0  # seconds into the presentation


class Hearing(NamedTuple):
    judgement: Judgement
    parts: tuple[Part, ...] = ()
    digits: tuple[Digit, ...] = ()

    @property
    def stretches(self) -> tuple[Stretch, ...]:
        """The parts of the recording that count: each digit, or the password."""
        if self.judgement.fault:
            return ()
        digits = tuple(Stretch(each.start, each.end, each.digit) for each in self.digits)
        return digits or (Stretch(self.judgement.start or 0.0, self.judgement.end or MAX_SECONDS),)


class Judge:
    """Hears presentations for one client. Keep it to hear many. Threads may share it."""

    def __init__(
        self, model: WorldModel, voiceprint: Voiceprint, population: Population | None = None
    ) -> None:
        self.model, self.voiceprint = model, voiceprint
        self.scorers = {word: model.scorer(each) for word, each in voiceprint.models.items()}
        self._discount = Discount(model, voiceprint, population)
        self.strings: PromptScorer | None = None
        self.fusion = model.calibration.fusion(voiceprint.transcriber)  # that makes a presentation's total
        if voiceprint.prompted:
            self.strings = PromptScorer(
                model.extractor, self.scorers, voiceprint.strings, self.fusion, model.calibration.evidence
            )
            self.fusion = model.calibration.prompts.answer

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
        take, strings = answer.take, self.strings
        hearing = self._hear_digits(strings, answer, prompt) if strings else self.hear_password(take)
        judgement = self._cautious(hearing)
        if found := damage(take, closely=judgement.llr <= 0):
            fault = found if judgement.fault or whispered(take) else None
            llr = min(judgement.llr, 0.0) if fault else judgement.llr
            judgement = judgement._replace(llr=llr, fault=fault, doubt=found)
        return hearing._replace(judgement=judgement)

    def _cautious(self, hearing: Hearing) -> Judgement:
        judgement = hearing.judgement
        if judgement.fault:
            return judgement
        nats = strangeness.caution(self.voiceprint.strangeness, [part.take for part in hearing.parts])
        if not nats:
            return judgement
        speaker = max(judgement.speaker_llr - nats, min(judgement.speaker_llr, 0.0))
        llr = self.fusion.total(np.array(speaker), np.array(judgement.phrase_llr)).item()
        return judgement._replace(llr=llr, speaker_llr=speaker, doubt="unclear")

    def hear_password(self, take: Take) -> Hearing:
        """By the calibration alone. `hear` adds what is wrong with the recording."""
        whole, calibration = (Part(PASSWORD, take),), self.model.calibration
        if not take.has_speech:
            return Hearing(Judgement.unscored("no-speech"), whole)
        try:
            evidence = calibration.evidence(self.scorers[PASSWORD], take)
            ratios = calibration.weigh(evidence)
        except NoPathError:
            return Hearing(Judgement.unscored("too-short", take.frames.snr_db, take.speech_seconds), whole)
        said, rivals = evidence.take, evidence.spot.rivals
        total, speaker, phrase = self._discounted(ratios, [said])
        crowded = sum(rivals) > MAX_OTHER_SECONDS or len(rivals) > MAX_OTHER_BURSTS
        fault = "no-speech" if not said.surely_speech else "extra-speech" if crowded else None
        # With a fault it is never accepted. It may still be the client, so -inf would claim too much.
        llr = min(total, 0.0) if fault else total
        doubt = "extra-speech" if said is not take and llr > DOUBT_LLR else None
        quality = said.frames.snr_db, said.speech_seconds
        judgement = Judgement(llr, speaker, phrase, *quality, fault, *evidence.stretch, doubt)
        return Hearing(judgement, (Part(PASSWORD, said),))

    def _discounted(self, ratios: Llr, words: Sequence[Take]) -> tuple[float, float, float]:
        total, speaker, phrase = ratios
        if discount := self._discount(words):
            total = self.fusion.total(speaker := speaker - discount, phrase)
        return total.item(), speaker.item(), phrase.item()

    def _hear_digits(self, strings: PromptScorer, answer: Answer, prompt: Sequence[str]) -> Hearing:
        take = answer.take
        if not take.surely_speech:
            return Hearing(Judgement.unscored("no-speech"))
        quality = take.frames.snr_db, take.speech_seconds
        try:
            heard = strings.measure(answer, prompt)
        except NoPathError:
            return Hearing(Judgement.unscored("too-short", *quality))
        fusion = self.model.calibration.prompts
        pieces = [piece.take for piece in heard.pieces]
        total, speaker, phrase = self._discounted(fusion(heard.evidence), pieces)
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
