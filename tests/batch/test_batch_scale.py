"""How batch scoring divides its work: no division may change a result."""

import math
import random
from collections import Counter

import pytest

from picasso.audio import load
from picasso.batch import score_file
from picasso.batch import scoring as batch
from picasso.batch.scoring import score_trials
from picasso.batch.system import System
from picasso.corpus import Corpus, Trial, Utterance
from picasso.decision import DEFAULT_RISK
from picasso.engine.judge import Judge
from picasso.engine.result import conclude
from picasso.parallel import Workers
from picasso.world.strings import Answer

TEXTS = {"client-1": "open sesame", "client-wrong-phrase": "good morning", "client-2": "open sesame"}
TESTS = ["client-3", "client-4", "impostor-1", "impostor-2", "missing"]


@pytest.fixture(scope="module")
def job(demo):
    corpus = Corpus("demo", [Utterance(id, demo(id), text=TEXTS.get(id, "")) for id in [*TEXTS, *TESTS]])
    trials = [Trial(model, test) for model in TEXTS for test in TESTS][:-2]
    random.Random(0).shuffle(trials)
    return corpus, None, trials


@pytest.fixture
def tiny_tasks(monkeypatch):
    for name, value in {"_MODELS": 1, "_UTTERANCES": 3, "_SECONDS": 2}.items():
        monkeypatch.setattr(batch, name, value)
    monkeypatch.setattr(score_file, "_BLOCK", 4)


def alone(system, corpus, trial):
    if trial.utterance == "missing":
        return -math.inf, "reject", None, "unreadable"
    client = Judge(system.model, system.voiceprint([corpus[trial.model]]))
    hearing = client.hear(Answer(system.model.extractor, load(corpus[trial.utterance].path)))
    result = conclude(system.model, [hearing.judgement], DEFAULT_RISK)
    return result.llr, result.decision, result.reliability, result.reason


@pytest.mark.parametrize(
    ("mode", "jobs", "room"), [("password", 1, 10**9), ("password", 3, 1), ("fixed", 2, 1)]
)
def test_each_trial_gets_exactly_what_it_gets_alone(shipped, job, tiny_tasks, monkeypatch, mode, jobs, room):
    monkeypatch.setattr(batch, "ROUND_BYTES", room)
    system, (corpus, _, trials) = System(shipped, mode), job
    assert score_trials(system, *job, workers=Workers(jobs)) == [alone(system, corpus, t) for t in trials]


def test_each_file_is_read_once(shipped, job, tiny_tasks, monkeypatch):
    reads, read = Counter(), Utterance.load
    monkeypatch.setattr(Utterance, "load", lambda self: reads.update([self.id]) or read(self))
    score_trials(System(shipped), *job, workers=Workers())
    assert reads == Counter([*TEXTS, *TESTS])


def test_a_round_holds_only_the_voiceprints_that_fill_it(shipped, job, tiny_tasks, monkeypatch):
    held, score = set(), batch._score_group
    monkeypatch.setattr(batch, "ROUND_BYTES", 1)
    monkeypatch.setattr(batch, "_score_group", lambda s, task: held.add(tuple(s[1])) or score(s, task))
    score_trials(System(shipped), *job, workers=Workers())
    assert held == {(0,), (1,), (2,)}


def test_packed_trials_come_back_as_they_were(tiny_tasks):
    trials = [Trial(f"é{n}", 'a"\t\n', "target", "TC", "0 1", ("", "\udc80"), n) for n in range(9)]
    packed = score_file.PackedTrials(iter(trials))
    assert list(packed) == list(packed) == trials
