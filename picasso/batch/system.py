"""How the models of a trial list are enrolled."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from picasso.client import ClientModel, make_client
from picasso.client.separating import separate
from picasso.client.words import Said, learn_words
from picasso.corpus import Utterance
from picasso.decision import DEFAULT_RISK, Risk
from picasso.errors import AudioError, EnrolmentError
from picasso.verifier import WorldModel
from picasso.verifier.prompts import enrol_words
from picasso.verifier.screening import MAX_PASSWORD_SECONDS
from picasso.verifier.voiceprint import PASSWORD, Voiceprint
from picasso.world.digits import read_words
from picasso.world.pronunciation import readings, split_words
from picasso.world.strings import Answer

Mode = Literal["password", "fixed", "prompted"]


@dataclass(frozen=True)
class System:
    """How clients are enrolled and judged. The defaults are those of `enroll` and `verify`."""

    model: WorldModel
    mode: Mode = "password"
    transcriber: str | None = None
    graph: bool = False
    risk: Risk = DEFAULT_RISK

    def enrol(self, utterances: Sequence[Utterance]) -> ClientModel | str:
        """A client from whichever takes are usable, or else the reason for its trials."""
        heard = [said.answer.take for said in self._usable(utterances)]
        # A list may name one recording twice, and then it is all that there is.
        takes = [take for take in separate(heard) if take.has_speech] or heard
        if not takes:
            return "no-enrolment"
        text = utterances[0].text if self.mode == "fixed" else None
        try:
            return make_client(
                self.model.extractor,
                takes,
                transcriber=self.transcriber or self._best_transcriber(text),
                text=text,
                graph=self.graph,
            )
        except EnrolmentError:
            return "no-enrolment" if text is None else "unknown-text"

    def voiceprint(self, utterances: Sequence[Utterance]) -> Voiceprint | str:
        """`enrol`, in any mode. A prompted client needs only the words that its trials ask for."""
        if self.mode != "prompted":
            client = self.enrol(utterances)
            return client if isinstance(client, str) else Voiceprint.of({PASSWORD: client})
        takes, transcriber = self._usable(utterances), self.transcriber or self.model.calibration.transcriber
        try:
            words = learn_words(self.model.extractor, takes, transcriber=transcriber)
        except EnrolmentError:
            return "unknown-text"
        return Voiceprint.of(enrol_words(self.model, words)) if words else "no-enrolment"

    def _usable(self, utterances: Sequence[Utterance]) -> list[Said]:
        takes = []
        for utterance in utterances:
            with suppress(AudioError):
                answer = Answer(self.model.extractor, utterance.load())
                short = self.mode == "prompted" or answer.take.frames.speech_seconds <= MAX_PASSWORD_SECONDS
                if answer.take.has_speech and short:
                    takes.append(Said(answer, read_words(utterance.text) if self.mode == "prompted" else ()))
        return takes

    def _best_transcriber(self, text: str | None) -> str:
        """Whole words where the world has all of the text's, and otherwise phones."""
        extractor = self.model.extractor
        if text is None:
            return self.model.calibration.transcriber
        vocabulary = (
            extractor.units["words"].numbers.keys() if "words" in self.model.calibration.passwords else set()
        )
        return (
            "words" if all(vocabulary & {*readings(word)} for word in split_words(text)) else extractor.best
        )
