"""How the models of a trial list are enrolled."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from picasso.client import ClientModel
from picasso.client.words import Said
from picasso.corpus import Utterance
from picasso.decision import DEFAULT_RISK, Risk
from picasso.engine.draft import Draft
from picasso.engine.model import WorldModel
from picasso.engine.screening import screen
from picasso.engine.voiceprint import PASSWORD, Voiceprint
from picasso.errors import AudioError, EnrolmentError
from picasso.hmm import NoPathError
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

    def draft(self, utterances: Sequence[Utterance]) -> Draft:
        """Of those takes that can be read. A prompted client needs only the words that its trials ask for."""
        extractor, takes = self.model.extractor, []
        for utterance in utterances:
            with suppress(AudioError):
                words = read_words(utterance.text) if self.mode == "prompted" else ()
                takes.append(Said(Answer(extractor, utterance.load()), words))
        text = utterances[0].text if self.mode == "fixed" else None
        *first, last = (
            Draft(extractor, takes, transcriber=name, text=text, graph=self.graph)
            for name in self._transcribers(text)
        )
        if first and (_model(first[0]) and (explains(first[0]) or not _model(last))):
            return first[0]
        return last

    def voiceprint(self, utterances: Sequence[Utterance]) -> Voiceprint | str:
        """A client from whichever takes are usable, or else the reason for its trials."""
        return self._voiceprint(self.draft(utterances))

    def enrol(self, utterances: Sequence[Utterance]) -> tuple[Voiceprint | str, str]:
        """The `voiceprint`, and the code with which `enroll` would refuse these takes, if it would."""
        draft, refusal = self.draft(utterances), ""
        try:
            screen(self.model, draft)
        except EnrolmentError as error:
            refusal = error.faults[0].code if error.faults else error.code
        return self._voiceprint(draft), "unreadable" if len(draft.takes) < len(utterances) else refusal

    def _voiceprint(self, draft: Draft) -> Voiceprint | str:
        try:
            return draft.voiceprint
        except EnrolmentError as error:
            return "no-enrolment" if self.mode == "password" or error.code == "no-speech" else "unknown-text"

    def _transcribers(self, text: str | None) -> list[str]:
        """Phones err less than whole words, so those are for a text that its phones do not fit."""
        if self.transcriber or text is None:
            return [self.transcriber or self.model.calibration.transcriber]
        return [self.model.extractor.best, *self.model.calibration.passwords.keys() & {"words"}]


def _model(draft: Draft) -> ClientModel | None:
    try:
        return draft.models[PASSWORD]
    except EnrolmentError:
        return None


def explains(draft: Draft) -> bool:
    """Whether the takes of a password fit its phrase. They do if it has none."""
    misfits, model = [], _model(draft)
    for _, _, take in draft.pieces[PASSWORD] if model else ():
        with suppress(NoPathError):
            if model and take.has_speech:
                free, own = take.free_path(draft.transcriber), model.phrase.decode(take)
                misfits.append((free.log_likelihood - own.log_likelihood) / take.frames.speech.sum())
    return not misfits or bool(np.median(misfits) <= MAX_MISFIT)
