"""Draws prompts, and enrols a client who will answer them."""

import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from picasso.client import ClientModel, enrol
from picasso.client.words import Said, Word, learn_words
from picasso.engine.model import WorldModel
from picasso.engine.screening import screen_takes
from picasso.engine.voiceprint import Voiceprint
from picasso.errors import EnrolmentError, Fault, SettingError
from picasso.hmm import NoPathError
from picasso.notebook import fields_html
from picasso.scoring import Evidence, Scorer
from picasso.world import Take
from picasso.world.digits import DIGITS, meaning

PROMPT_DIGITS, MIN_PROMPT_DIGITS, MAX_PROMPT_DIGITS = 5, 3, 40
MAX_DIGITS = 1000  # in all of an enrolment's takes
# Of each digit, for a good model.
WANTED_TAKES = 3
# A digit's text is wrong if its other takes fit it this much worse than another digit does.
MIN_LEAD = -5.0
_REFERENCES = 4


@dataclass(frozen=True)
class PromptedEnrolment:
    """What `enroll_prompted` found."""

    name: str
    takes: int
    digits: dict[str, int]  # how often each was said
    snr_db: float  # of the noisiest take
    advice: str | None

    _repr_html_ = fields_html


def draw_prompt(length: int = PROMPT_DIGITS) -> str:
    """Digits from the system's secure source. None follows itself: "4 4" could pass for one long 4."""
    if not MIN_PROMPT_DIGITS <= length <= MAX_PROMPT_DIGITS:
        raise SettingError(
            f"a prompt cannot have {length} digits; give {MIN_PROMPT_DIGITS} to {MAX_PROMPT_DIGITS}",
            settings=["digits"],
        )
    digits: list[str] = []
    while len(digits) < length:
        digits.append(secrets.choice([digit for digit in DIGITS if digit not in digits[-1:]]))
    return " ".join(digits)


def enrol_words(model: WorldModel, words: Mapping[str, Word]) -> dict[str, ClientModel]:
    return {name: enrol(model.extractor, *word) for name, word in words.items()}


def enrol_digits(
    name: str, model: WorldModel, takes: Sequence[Said], transcriber: str
) -> tuple[Voiceprint, PromptedEnrolment]:
    """Raises `EnrolmentError` if a digit is missing, or a take is unfit, a copy, or not its text."""
    counts = Counter(meaning(word) for said in takes for word in said.words)
    if missing := [digit for digit in DIGITS if not counts[digit]]:
        raise EnrolmentError(
            f"digits missing from the takes: {' '.join(missing)}; add takes that say them",
            code="digits-missing",
        )
    if counts.total() > MAX_DIGITS:
        raise EnrolmentError(
            f"the takes have {counts.total()} digits; give at most {MAX_DIGITS}", code="too-long"
        )
    screen_takes([said.answer.take for said in takes])
    words = learn_words(model.extractor, takes, transcriber=transcriber)
    models = enrol_words(model, words)
    # A wrong text lowers the agreement of that digit's right takes too, so only its worst is blamed.
    worst = {
        word: odd
        for lead, odd, word in sorted(agreements(model, words, models), reverse=True)
        if lead < MIN_LEAD
    }
    if worst:
        names = [said.answer.take.name for said in takes]
        unlike = "is unlike the other takes'; check the text, or record it again"
        raise EnrolmentError.of(
            Fault(names.index(odd), "other-text", f"{odd}: its {word} {unlike}")
            for word, odd in worst.items()
        )
    few = " ".join(digit for digit in DIGITS if counts[digit] < WANTED_TAKES)
    advice = f"said fewer than {WANTED_TAKES} times: {few}; add takes with `picasso update`" if few else None
    snr_db = min(said.answer.take.frames.snr_db for said in takes)
    enrolment = PromptedEnrolment(
        name, len(takes), {digit: counts[digit] for digit in DIGITS}, snr_db, advice
    )
    return Voiceprint.of(models, (said.answer.take.core for said in takes)), enrolment


def agreements(
    model: WorldModel, words: Mapping[str, Word], models: Mapping[str, ClientModel]
) -> Iterator[tuple[float, str, str]]:
    """For each piece: how much better its word's other pieces fit it than any rival; its take; its word."""
    scorers = {name: Scorer(model.extractor, each) for name, each in models.items()}

    def fit(scorer: Scorer, take: Take) -> float:
        hopeless = model.extractor.settings.cutting.hopeless
        try:
            evidence = Evidence(scorer, take, whole=True)
        except NoPathError:
            return hopeless
        return max(model.calibration.fusion(scorer.phrase.transcriber).phrase(evidence).item(), hopeless)

    for name, (phrase, takes) in words.items():
        rivals = [scorer for other, scorer in scorers.items() if meaning(other) != meaning(name)]
        for take in takes if len(takes) > 1 else ():
            others = [other for other in takes if other is not take][:_REFERENCES]
            own = fit(Scorer(model.extractor, enrol(model.extractor, phrase, others)), take)
            yield own - max(fit(rival, take) for rival in rivals), take.name, name
