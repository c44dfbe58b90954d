"""Draws prompts, and enrols a client who will answer them."""

import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from picasso.client import ClientModel
from picasso.client.embedded import Said, Word, learn_words
from picasso.client.fingerprints import Fingerprints
from picasso.errors import EnrolmentError, SettingError
from picasso.hmm import NoPathError
from picasso.scoring import Scorer
from picasso.scoring.prompted import HOPELESS
from picasso.verifier.model import WorldModel
from picasso.verifier.screening import screen_take
from picasso.verifier.voiceprint import Voiceprint
from picasso.world import Take
from picasso.world.prompt import DIGITS, MAX_WORDS, meaning

PROMPT_DIGITS, MIN_PROMPT_DIGITS = 5, 3
MAX_DIGITS = 1000  # in all of an enrolment's takes
# Of each digit, for a good model.
WANTED_TAKES = 3
# A digit's text is wrong if its other takes fit it this much worse than another digit does. On
# development speakers that holds for 94% of wrong texts, and for none of 980 right ones.
MIN_AGREEMENT = -5.0
_REFERENCES = 4


@dataclass(frozen=True)
class PromptedEnrolment:
    """What `enroll_prompted` found."""

    name: str
    takes: int
    digits: dict[str, int]  # how often each was said
    snr_db: float  # of the noisiest take
    advice: str | None


def draw_prompt(length: int = PROMPT_DIGITS) -> str:
    """Digits from the system's secure source. None follows itself: "4 4" could pass for one long 4."""
    if not MIN_PROMPT_DIGITS <= length <= MAX_WORDS:
        raise SettingError(f"--digits is {length}; give {MIN_PROMPT_DIGITS} to {MAX_WORDS}")
    digits: list[str] = []
    while len(digits) < length:
        digits.append(secrets.choice([digit for digit in DIGITS if digit not in digits[-1:]]))
    return " ".join(digits)


def enrol_words(model: WorldModel, words: Mapping[str, Word]) -> dict[str, ClientModel]:
    return {name: model.training.enrol(model.world, *word) for name, word in words.items()}


def enrol_digits(
    name: str, model: WorldModel, takes: Sequence[Said], transcriber: str
) -> tuple[Voiceprint, PromptedEnrolment]:
    """Raises `EnrolmentError` if a digit is missing, or a take is unfit, a copy, or not its text."""
    counts = Counter(meaning(word) for said in takes for word in said.words)
    if missing := [digit for digit in DIGITS if not counts[digit]]:
        raise EnrolmentError(f"digits missing from the takes: {' '.join(missing)}; add takes that say them")
    if counts.total() > MAX_DIGITS:
        raise EnrolmentError(f"the takes have {counts.total()} digits; give at most {MAX_DIGITS}")
    _screen(takes)
    words = learn_words(model.world, takes, transcriber=transcriber)
    models = enrol_words(model, words)
    lead, odd, word = min(agreements(model, words, models), default=(0.0, "", ""))
    if lead < MIN_AGREEMENT:
        raise EnrolmentError(
            f"{odd}: its {word} is unlike the other takes'; check the text, or record it again"
        )
    few = " ".join(digit for digit in DIGITS if counts[digit] < WANTED_TAKES)
    advice = f"said fewer than {WANTED_TAKES} times: {few}; add takes with `picasso update`" if few else None
    snr_db = min(said.answer.take.frames.snr_db for said in takes)
    enrolment = PromptedEnrolment(
        name, len(takes), {digit: counts[digit] for digit in DIGITS}, snr_db, advice
    )
    return Voiceprint.of(models, (said.answer.recording for said in takes)), enrolment


def _screen(takes: Sequence[Said]) -> None:
    used = Fingerprints()
    for answer, _ in takes:
        screen_take(answer.recording, answer.take)
        if answer.recording in used:
            raise EnrolmentError(f"{answer.take.name}: is a copy of an earlier take; record it anew")
        used = used.plus(answer.recording)


def agreements(
    model: WorldModel, words: Mapping[str, Word], models: Mapping[str, ClientModel]
) -> Iterator[tuple[float, str, str]]:
    """For each piece: how much better its word's other pieces fit it than any rival; its take; its word."""
    scorers = {name: Scorer(model.world, each) for name, each in models.items()}

    def fit(scorer: Scorer, take: Take) -> float:
        try:
            evidence = scorer.measure_phrase(take)
        except NoPathError:
            return HOPELESS
        return max(float(model.calibration(scorer.phrase.transcriber)(evidence).phrase[0]), HOPELESS)

    for name, (phrase, takes) in words.items():
        rivals = [scorer for other, scorer in scorers.items() if meaning(other) != meaning(name)]
        for take in takes if len(takes) > 1 else ():
            others = [other for other in takes if other is not take][:_REFERENCES]
            own = fit(Scorer(model.world, model.training.enrol(model.world, phrase, others)), take)
            yield own - max(fit(rival, take) for rival in rivals), take.name, name
