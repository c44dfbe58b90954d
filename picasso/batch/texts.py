"""Whether enrolment takes say their texts. In the modes that read texts, a wrong one spoils a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from picasso.batch.system import System, explains
from picasso.corpus import Utterance
from picasso.engine.digit_agreement import odd_digits
from picasso.errors import EnrolmentError
from picasso.parallel import Workers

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
    draft = system.draft(utterances)
    if system.mode == "prompted":
        try:
            return all(fault.code != "other-text" for fault in odd_digits(system.model, draft))
        except EnrolmentError:
            return True
    # A whole word that few speakers have said fits a new voice badly, so its phones have a say too.
    by_phones = replace(system, transcriber=system.model.extractor.best)
    return explains(draft) or (
        not isinstance(by_phones.voiceprint(utterances), str) and explains(by_phones.draft(utterances))
    )
