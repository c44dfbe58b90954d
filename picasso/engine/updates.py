"""Which takes may change a client's model: those vouched for, and those that leave no doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from picasso.audio.fingerprints import Memory, fingerprint, mark
from picasso.client.updating import Updating
from picasso.client.vectors import with_take
from picasso.client.words import Said
from picasso.decision import DEFAULT_RISK, Risk
from picasso.engine.judge import Judge
from picasso.engine.screening import take_fault
from picasso.engine.voiceprint import Voiceprint
from picasso.errors import EnrolmentError, Fault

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
    attempts: int = 3  # the trust that learning needs, and the most that there can be
    distrust: int = 5  # how far below 0 it can fall

    def trust_after(self, trust: int, sure: bool) -> int:
        """Trust rises by one with each attempt that is sure, and falls by one with any other.

        So an impostor who passes the margin now and then, among many tries, teaches the model nothing.
        """
        return min(trust + 1, self.attempts) if sure else max(trust - 1, -self.distrust)

    def is_sure(self, llr: float, risk: Risk = DEFAULT_RISK) -> bool:
        return llr > _threshold(risk) + self.margin

    def opens(self, llr: float, enrolled_llr: float, risk: Risk = DEFAULT_RISK) -> bool:
        return self.is_sure(llr, risk) and enrolled_llr > _threshold(risk) + self.enrolled_margin


def _threshold(risk: Risk) -> float:
    return max(risk.threshold, DEFAULT_RISK.threshold)


GATE = Gate()


class Learned(NamedTuple):
    voiceprint: Voiceprint
    skipped: list[str]  # the names of the takes that it had learned from before
    fingerprints: list[bytes]  # of the others


def learn_vouched(
    client: Judge,
    enrolled: Voiceprint,
    takes: Sequence[Said],
    updating: Updating,
    memory: Memory | None = None,
) -> Learned:
    """`memory` is that of the client's recordings, by which copies are known. Raises `EnrolmentError`."""
    voiceprint, memory = client.voiceprint, memory or Memory()
    skipped, fingerprints, faults = [], [], []
    for index, (answer, words) in enumerate(takes):
        if fault := take_fault(answer.take):
            faults.append(Fault(index, fault[0], f"{answer.take.name}: {fault[1]}"))
            continue
        if memory.has_copy(answer.recording, among=voiceprint.learned + enrolled.learned):
            skipped.append(answer.take.name)
            continue
        judgement, parts, digits = hearing = client.hear(answer, words)
        each_digit = all(digit.phrase_llr >= MIN_DIGIT_LLR for digit in digits)
        if judgement.fault or not (judgement.phrase_llr >= MIN_PHRASE_LLR and each_digit):
            expected = f"the digits {' '.join(words)}" if words else "the enrolled password"
            message = f"{answer.take.name}: does not say {expected}; leave it out or record it again"
            faults.append(Fault(index, "other-phrase", message))
            continue
        models = dict(voiceprint.models)
        for word, take, _ in parts:
            models[word] = updating(models[word], take)
        strings = voiceprint.strings
        if len(words) > 1:
            heard = max((float(each.count) for each in strings.values()), default=1.0)
            strings = with_take(strings, answer.take, updating.kept(heard))
        voiceprint = replace(voiceprint, models=models, strings=strings).knowing([mark(answer.recording)])
        fingerprints.append(fingerprint(answer.recording, hearing.stretches))
        memory = memory.plus(fingerprints[-1])
    if faults:
        raise EnrolmentError.of(faults)
    return Learned(voiceprint, skipped, fingerprints)


def learn_if_sure(
    client: Judge,
    enrolled: Judge,
    said: Said,
    updating: Updating,
    gate: Gate = GATE,
    risk: Risk = DEFAULT_RISK,
    memory: Memory | None = None,
) -> Learned | None:
    """None unless the take is new, fit to enrol with, and beyond doubt."""
    llr = client.hear(*said).judgement.llr
    if not (gate.is_sure(llr, risk) and gate.opens(llr, enrolled.hear(*said).judgement.llr, risk)):
        return None
    try:
        learned = learn_vouched(client, enrolled.voiceprint, [said], updating, memory)
    except EnrolmentError:
        return None
    return None if learned.skipped else learned
