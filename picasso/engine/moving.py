"""A client's voiceprint for another world model, built take by take as the present one vouches for each."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from picasso.audio import RATE, Recording
from picasso.audio.fingerprints import mark
from picasso.client import ClientModel, enrol
from picasso.client.updating import Updating
from picasso.client.words import Said
from picasso.engine.draft import Draft
from picasso.engine.enrolling import PASSWORD_TAKES
from picasso.engine.judge import Hearing, Judge, Part
from picasso.engine.model import WorldModel
from picasso.engine.prompts import WANTED_TAKES
from picasso.engine.screening import take_fault
from picasso.engine.strangeness import of_enrolment
from picasso.engine.voiceprint import PASSWORD, Voiceprint
from picasso.errors import EnrolmentError
from picasso.hmm import NoPathError
from picasso.world.digits import meaning
from picasso.world.strings import Answer

# The seconds that are kept on each side of a password that was found among other sounds.
_MARGIN = 0.15


def advance(
    model: WorldModel,
    successor: Voiceprint | None,
    present: Judge,
    said: Said,
    hearing: Hearing,
    *,
    vouched: bool,
) -> Voiceprint | None:
    """The successor after one more take, which `present` has heard. It holds statistics, and no frames.

    Unless the take is `vouched` for, it must be in the successor's voice too. If it is not, one of the two
    was another person's, and the successor begins anew.
    """
    recording = said.answer.recording
    if (
        take_fault(said.answer.take)
        or not hearing.stretches
        or (successor and mark(recording) in successor.learned)
    ):
        return successor
    models, own = dict(successor.models if successor else {}), []
    for part in hearing.parts:
        own.append((part.word, Answer(model.extractor, _sound(part, said, hearing))))
    if not vouched and _is_another_voice(model, models, own):
        models, successor = {}, None
    for word, answer in own:
        with suppress(EnrolmentError, NoPathError):
            known = models.get(word)
            models[word] = Updating()(known, answer.take) if known else _first(model, present, word, answer)
    if not models:
        return None
    begun = successor or Voiceprint(models, inherited=present.voiceprint.inherited)
    strange = of_enrolment([answer.take for _, answer in own])
    strange = strange if begun.strangeness is None else (begun.strangeness + strange) / 2
    return replace(begun, models=models, strangeness=strange).knowing([mark(recording)])


def is_ready(successor: Voiceprint, present: Voiceprint) -> bool:
    """Whether the password, or every digit, rests on as many takes as an enrolment asks for."""
    needed = WANTED_TAKES if present.prompted else PASSWORD_TAKES
    ready = {meaning(word) for word, model in successor.models.items() if model.takes >= needed}
    return ready >= set(map(meaning, present.models))


def _sound(part: Part, said: Said, hearing: Hearing) -> Recording:
    if part.word != PASSWORD or part.take is said.answer.take:
        return part.take.recording
    start, end, _ = hearing.stretches[0]
    return said.answer.recording.part(max(round((start - _MARGIN) * RATE), 0), round((end + _MARGIN) * RATE))


def _is_another_voice(
    model: WorldModel, models: dict[str, ClientModel], own: list[tuple[str, Answer]]
) -> bool:
    ratios = [
        Judge(model, Voiceprint({PASSWORD: models[word]})).hear_password(answer.take).judgement.speaker_llr
        for word, answer in own
        if word in models
    ]
    return sum(ratios) < 0


def _first(model: WorldModel, present: Judge, word: str, answer: Answer) -> ClientModel:
    """The phrase that the enrolment found is kept if the units are the same, since one take finds a worse."""
    phrase = present.voiceprint.models[word].phrase
    if phrase.transcriber in model.calibration.passwords:
        old, new = (each.extractor.transcriber(phrase.transcriber).units for each in (present.model, model))
        if np.array_equal(old.mixtures.means, new.mixtures.means):
            return enrol(model.extractor, phrase, [answer.take])
    said = Said(answer, () if word == PASSWORD else (word,))
    return Draft(model.extractor, [said], transcriber=model.calibration.transcriber).models[word]
