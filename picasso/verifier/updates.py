"""Which takes may change a client's model: those vouched for, and those that leave no doubt."""

from collections.abc import Sequence
from dataclasses import dataclass

from picasso.client.embedded import Said
from picasso.client.updating import Updating
from picasso.decision import DEFAULT_RISK, Risk
from picasso.errors import EnrolmentError
from picasso.verifier.client import Client
from picasso.verifier.screening import screen_take
from picasso.verifier.voiceprint import Voiceprint

# A take that is vouched for is still refused if its words, or any one digit, have a ratio below these.
MIN_PHRASE_LLR, MIN_DIGIT_LLR = 0.0, -1.0


@dataclass(frozen=True)
class Update:
    """What `update` did."""

    name: str
    added: int
    skipped: tuple[str, ...]  # the takes that had been used before
    takes: float  # that the password, or an average digit, now rests on


@dataclass(frozen=True)
class Gate:
    """By how much an llr must pass the threshold for its take to be learned from without supervision.

    The enrolled model is asked too, so that a run of small steps cannot lead far from the enrolled
    voice. A lax risk does not lower the gate: a mistake here outlasts the call.
    """

    margin: float = 3.0
    enrolled_margin: float = 0.0

    def opens(self, llr: float, enrolled_llr: float, risk: Risk = DEFAULT_RISK) -> bool:
        threshold = max(risk.threshold, DEFAULT_RISK.threshold)
        return llr > threshold + self.margin and enrolled_llr > threshold + self.enrolled_margin


GATE = Gate()


def learn_vouched(
    client: Client, enrolled: Voiceprint, takes: Sequence[Said], updating: Updating
) -> tuple[Voiceprint, list[str]]:
    """The new voiceprint, and the names of the takes that it had used before. Raises `EnrolmentError`."""
    voiceprint, skipped = client.voiceprint, []
    for answer, words in takes:
        screen_take(answer.recording, answer.take)
        if answer.recording in voiceprint.used or answer.recording in enrolled.used:
            skipped.append(answer.take.name)
            continue
        judgement, parts, digits = client.hear(answer, words)
        each_digit = all(digit.phrase_llr >= MIN_DIGIT_LLR for digit in digits)
        if judgement.fault or not (judgement.phrase_llr >= MIN_PHRASE_LLR and each_digit):
            expected = f"the digits {' '.join(words)}" if words else "the enrolled password"
            raise EnrolmentError(
                f"{answer.take.name}: does not say {expected}; leave it out or record it again"
            )
        models = dict(voiceprint.models)
        for word, take, _ in parts:
            models[word] = updating(client.model.world, client.model.training, models[word], take)
        voiceprint = Voiceprint(models, voiceprint.used.plus(answer.recording))
    return voiceprint, skipped


def learn_if_sure(
    client: Client,
    enrolled: Client,
    said: Said,
    updating: Updating,
    gate: Gate = GATE,
    risk: Risk = DEFAULT_RISK,
) -> Voiceprint | None:
    """The new voiceprint, or None unless the take is new, fit to enrol with, and beyond doubt."""
    llr = client.hear(*said).judgement.llr
    if not (gate.opens(llr, llr, risk) and gate.opens(llr, enrolled.hear(*said).judgement.llr, risk)):
        return None
    try:
        voiceprint, skipped = learn_vouched(client, enrolled.voiceprint, [said], updating)
    except EnrolmentError:
        return None
    return None if skipped else voiceprint
