"""How the models of a trial list are enrolled."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from picasso.client import ClientModel, make_client
from picasso.client.separating import separate
from picasso.client.words import Said, learn_words
from picasso.corpus import Utterance
from picasso.decision import DEFAULT_RISK, Risk
from picasso.engine.model import WorldModel
from picasso.engine.prompts import enrol_words
from picasso.engine.screening import MAX_PASSWORD_SECONDS
from picasso.engine.voiceprint import PASSWORD, Voiceprint
from picasso.errors import AudioError, EnrolmentError
from picasso.hmm import NoPathError
from picasso.world import Phrase, Take
from picasso.world.digits import read_words
from picasso.world.strings import Answer

Mode = Literal["password", "fixed", "prompted"]
# Takes do not say their text if any other units fit them better by this many nats for each frame of speech.
MAX_MISFIT = 1.2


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
        names = self._transcribers(text)
        client: ClientModel | str = "no-enrolment" if text is None else "unknown-text"
        for name in names:
            with suppress(EnrolmentError):
                client = make_client(
                    self.model.extractor, takes, transcriber=name, text=text, graph=self.graph
                )
                if name == names[-1] or explains(client.phrase, takes):
                    break
        return client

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

    def _transcribers(self, text: str | None) -> list[str]:
        """Phones err less than whole words, so those are for a text that its phones do not fit."""
        if self.transcriber or text is None:
            return [self.transcriber or self.model.calibration.transcriber]
        return [self.model.extractor.best, *self.model.calibration.passwords.keys() & {"words"}]


def explains(phrase: Phrase, takes: Sequence[Take]) -> bool:
    misfits = []
    for take in takes:
        with suppress(NoPathError):
            free, own = take.free_path(phrase.transcriber), phrase.decode(take)
            misfits.append((free.log_likelihood - own.log_likelihood) / take.frames.speech.sum())
    return not misfits or bool(np.median(misfits) <= MAX_MISFIT)
