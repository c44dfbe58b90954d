"""Clients who keep calling: how each way of updating fares, take by take, and under attack."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from picasso.audio import simulate
from picasso.client.updating import Updating
from picasso.client.words import Said
from picasso.corpus import Corpus, Utterance
from picasso.corpus.protocol import natural_order
from picasso.engine.draft import Draft
from picasso.engine.judge import Judge
from picasso.engine.model import WorldModel
from picasso.engine.updates import GATE, Gate, learn_if_sure, learn_vouched
from picasso.errors import EnrolmentError
from picasso.training.speech import seeded
from picasso.world.strings import Answer

ENROLMENT_TAKES = 3
# An attacker with few takes plays each at several speeds, within this much of its own.
ATTACK_SPEEDS = 0.04


class History(NamedTuple):
    """One speaker's takes of one password."""

    enrolment: list[Utterance]
    later: list[Utterance]
    tests: list[Utterance]


class Point(NamedTuple):
    """The llrs of one client's tests, after some takes."""

    method: str
    takes: int  # after an attack: 1 if the model was changed, else 0
    targets: list[float]
    impostors: list[float]


def histories(corpus: Corpus, *, later: int) -> list[list[History]]:
    """For each text, everyone who says it. Three takes enrol, `later` update, and the rest are tests.

    In a corpus with several sessions, the first enrols, the second updates, and the rest are tests.
    """
    takes: dict[str, dict[str, list[Utterance]]] = defaultdict(lambda: defaultdict(list))
    for utterance in corpus.values():
        takes[utterance.phrase][utterance.speaker].append(utterance)
    across_calls = len({utterance.session for utterance in corpus.values()}) > 1

    def split(said: list[Utterance]) -> History:
        if not across_calls:
            end = ENROLMENT_TAKES + later
            return History(said[:ENROLMENT_TAKES], said[ENROLMENT_TAKES:end], said[end:])
        sessions = sorted({u.session for u in said}, key=natural_order)
        return History(*([u for u in said if min(sessions.index(u.session), 2) == n] for n in range(3)))

    return [[split(said) for said in speakers.values()] for speakers in takes.values()]


@dataclass(frozen=True)
class Study:
    """Every update goes through the checks of `picasso update`, or the gate of adaptation."""

    model: WorldModel
    steps: tuple[int, ...]  # the numbers of later takes after which the tests are scored
    impostor_shares: tuple[float, ...] = (0.0, 0.1, 0.5)  # of the unsupervised attempts
    baselines: bool = True  # no updates, and enrolling anew from all takes so far
    impostors: int = 24  # tests a client
    drift: float = 0.0  # with each later take, the client's pitch, formants and pace rise by this share
    updating: Updating = field(default_factory=Updating)
    gate: Gate = GATE

    def follow(self, people: Sequence[History]) -> list[Point]:
        """All `people` say one text, and are each other's impostors."""
        hear, points = cache(self._hear), []
        for own, others, enrolled in self._clients(people):
            name, first = own.enrolment[0].id, [hear(u) for u in own.enrolment]
            later = [hear(u, self._speed(number)) for number, u in enumerate(own.later, 1)]
            rivals = [u for other in others for u in other.tests]
            rivals = [rivals[index] for index in seeded(name).permutation(len(rivals))[: self.impostors]]
            intruders = [u for other in others for u in other.later or other.enrolment]
            courses = {"supervised": list(self._supervised(enrolled, later))}
            for share in self.impostor_shares:
                rng = seeded(name, share)
                # The number of impostors who call before each of the client's takes is geometric.
                drawn = [rng.integers(len(intruders), size=rng.geometric(1 - share) - 1) for _ in later]
                calls = [
                    [*(hear(intruders[i]) for i in at), said] for at, said in zip(drawn, later, strict=True)
                ]
                courses[f"unsupervised, {share:.0%} impostors"] = list(self._unsupervised(enrolled, calls))
            for step in (0, *self.steps):
                clients = {method: course[min(step, len(later))] for method, course in courses.items()}
                if self.baselines:
                    batch = self._enrol(first + later[:step]) if step else enrolled
                    clients = {"none": enrolled, "batch": batch or enrolled} | clients
                tests = [hear(u, self._speed(step)) for u in own.tests], [hear(u) for u in rivals]
                scored: dict[Judge, list[list[float]]] = {}
                for method, client in clients.items():
                    if client not in scored:
                        scored[client] = [_llrs(client, each) for each in tests]
                    points.append(Point(method, len(first) + step, *scored[client]))
        return points

    def attack(self, people: Sequence[History], *, attempts: int = 50) -> list[Point]:
        """The tests before and after `attempts` by one impostor: one at random, or the most alike."""
        hear, points = cache(self._hear), []
        for own, others, enrolled in self._clients(people):
            tests = [hear(u) for u in own.tests], [hear(u) for other in others for u in other.tests]
            before = [_llrs(enrolled, each) for each in tests]
            points.append(Point("before", 0, *before))
            likeness = [np.median(_llrs(enrolled, [hear(u) for u in other.enrolment])) for other in others]
            at_random = seeded(own.enrolment[0].id).integers(len(others))
            for method, index in (("random", at_random), ("most alike", np.argmax(likeness))):
                takes = others[index].enrolment + others[index].later
                speeds = 1 + ATTACK_SPEEDS * np.linspace(-1, 1, -(-attempts // len(takes)) | 1)
                tries = [(u, speed) for speed in sorted(speeds, key=lambda s: abs(s - 1)) for u in takes]
                *_, client = self._unsupervised(enrolled, [[hear(*each) for each in tries[:attempts]]])
                after = before if client is enrolled else [_llrs(client, each) for each in tests]
                points.append(Point(method, int(client is not enrolled), *after))
        return points

    def _clients(self, people: Sequence[History]) -> Iterator[tuple[History, list[History], Judge]]:
        for own in people:
            gender = own.enrolment[0].gender
            others = [other for other in people if other is not own and other.enrolment[0].gender == gender]
            usable = len(own.enrolment) > 1 and own.later and own.tests and others
            if usable and (client := self._enrol([self._hear(u) for u in own.enrolment])):
                yield own, others, client

    def _speed(self, number: int) -> float:
        return 1 + self.drift * number

    def _hear(self, utterance: Utterance, speed: float = 1.0) -> Said:
        recording = utterance.load()
        if speed != 1:
            recording = replace(recording, samples=simulate.change_speed(recording.samples, speed), wide=None)
        return Said(Answer(self.model.extractor, recording), ())

    def _enrol(self, said: Sequence[Said]) -> Judge | None:
        draft = Draft(self.model.extractor, said, transcriber=self.model.calibration.transcriber)
        try:
            return Judge(self.model, draft.voiceprint)
        except EnrolmentError:
            return None

    def _supervised(self, enrolled: Judge, takes: Sequence[Said]) -> Iterator[Judge]:
        yield (client := enrolled)
        for said in takes:
            with suppress(EnrolmentError):
                client = Judge(
                    self.model, learn_vouched(client, enrolled.voiceprint, [said], self.updating)[0]
                )
            yield client

    def _unsupervised(self, enrolled: Judge, calls: Sequence[Sequence[Said]]) -> Iterator[Judge]:
        yield (client := enrolled)
        trust = 0
        for attempts in calls:
            for said in attempts:
                trust = self.gate.trust_after(trust, self.gate.is_sure(client.hear(*said).judgement.llr))
                if trust < self.gate.attempts:
                    continue
                if learned := learn_if_sure(client, enrolled, said, self.updating, self.gate):
                    client = Judge(self.model, learned.voiceprint)
            yield client


def _llrs(client: Judge, tests: Sequence[Said]) -> list[float]:
    return [client.hear(*said).judgement.llr for said in tests]


def pool(points: Iterable[Point]) -> dict[tuple[str, int], tuple[list[float], list[float]]]:
    """All clients' target and impostor llrs, by method and number of takes."""
    pooled: dict[tuple[str, int], tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for method, takes, targets, impostors in points:
        pooled[method, takes][0].extend(targets)
        pooled[method, takes][1].extend(impostors)
    return pooled
