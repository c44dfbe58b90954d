"""Whether enrolment takes say their texts. In the modes that read texts, a wrong one spoils a model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from picasso.batch.system import System, explains
from picasso.client.words import Said, learn_words
from picasso.corpus import Utterance
from picasso.engine.prompts import MIN_LEAD, agreements, enrol_words
from picasso.errors import AudioError, EnrolmentError
from picasso.parallel import Workers
from picasso.world.digits import read_words
from picasso.world.strings import Answer

# How many models are checked in each mode. A text in the wrong language or column spoils most of them.
CHECKED = {"fixed": 100, "prompted": 5}


class TextCheck(NamedTuple):
    checked: int
    misfits: list[str]  # the names of the models whose takes do not fit their texts


def check_texts(system: System, takes: Mapping[str, Sequence[Utterance]], *, workers: Workers) -> TextCheck:
    """Check an even sample of the models. For passwords, which have no text, it checks none."""
    names = list(takes)
    places = np.linspace(0, len(names) - 1, min(len(names), CHECKED.get(system.mode, 0))).round()
    sample = [names[int(place)] for place in places]
    if not sample:
        return TextCheck(0, [])
    fits = workers.map(_fits, system, (takes[name] for name in sample))
    return TextCheck(len(sample), [name for fit, name in zip(fits, sample, strict=True) if not fit])


def _fits(system: System, utterances: Sequence[Utterance]) -> bool:
    """True too for a model that cannot be enrolled, since its trials give the reason."""
    model, heard = system.model, []
    for utterance in utterances:
        with suppress(AudioError):
            if (answer := Answer(model.extractor, utterance.load())).take.has_speech:
                heard.append((answer, utterance.text))
    if system.mode == "prompted":
        said = [Said(answer, read_words(text)) for answer, text in heard]
        try:
            words = learn_words(
                model.extractor, said, transcriber=system.transcriber or model.calibration.transcriber
            )
        except EnrolmentError:
            return True
        return all(lead >= MIN_LEAD for lead, _, _ in agreements(model, words, enrol_words(model, words)))
    if isinstance(client := system.enrol(utterances), str):
        return True
    takes = [answer.take for answer, _ in heard]
    if explains(client.phrase, takes):
        return True
    # A whole word that few speakers have said fits a new voice badly, so its phones have a say too.
    by_phones = replace(system, transcriber=model.extractor.best).enrol(utterances)
    return not isinstance(by_phones, str) and explains(by_phones.phrase, takes)
