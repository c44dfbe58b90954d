"""A store's own clients as a cohort: it lowers ratios where all were recorded alike, and never raises one."""

from dataclasses import replace

import numpy as np
import pytest

from picasso.batch.system import System
from picasso.corpus import read_corpus
from picasso.engine.judge import Judge
from picasso.engine.population import MIN_CLIENTS, Population, fit_population
from picasso.world.strings import Answer


@pytest.fixture(scope="module")
def digits(corpora):
    return read_corpus(corpora / "digits-ar").select(split="eval")


def clients(model, corpus, speakers, texts):
    return [System(model).voiceprint([corpus[f"{s}-{text}-01"]]) for s in speakers for text in texts]


@pytest.fixture(scope="module")
def store(shipped, digits):
    """Sixteen people, of whom each is three clients."""
    speakers = sorted({take.speaker for take in digits.values()})
    return speakers, clients(shipped, digits, speakers, "378")


def test_a_population_only_lowers_the_ratio_of_the_voice(shipped, digits, store):
    speakers, voiceprints = store
    population = Population.from_bytes(fit_population(shipped, voiceprints).to_bytes())
    assert population.clients == 48 and 12 <= population.people <= 30
    answers = [Answer(shipped.extractor, digits[f"{speaker}-3-05"].load()) for speaker in speakers[:6]]
    plain, lowered = (
        np.array([Judge(shipped, v, p).hear(a).judgement[:3] for v in voiceprints[:18:3] for a in answers])
        for p in (None, population)
    )
    assert (lowered <= plain).all() and (lowered[:, 2] == plain[:, 2]).all()
    assert 0.3 < (plain - lowered)[:, 1].mean() < 2


def test_a_client_does_not_count_against_themselves(shipped, digits, store):
    speakers, voiceprints = store
    own = clients(shipped, digits, speakers[:1], "0123456789")
    assert fit_population(shipped, 4 * own) is None
    answer = Answer(shipped.extractor, digits[f"{speakers[0]}-3-05"].load())
    alone, flooded = (
        Judge(shipped, voiceprints[0], fit_population(shipped, voiceprints[3:] + more))
        .hear(answer)
        .judgement.llr
        for more in ([], 20 * own)
    )
    assert flooded == pytest.approx(alone, abs=0.4)


def test_few_clients_and_another_calibration_have_none(shipped, digits, store):
    speakers, voiceprints = store
    assert fit_population(shipped, voiceprints[: MIN_CLIENTS - 1]) is None
    back_ends = {
        name: replace(each, space=replace(each.space, mean=each.space.mean / 2))
        for name, each in shipped.calibration.back_ends.items()
    }
    other = replace(shipped, calibration=replace(shipped.calibration, back_ends=back_ends))
    answer, stale = (
        Answer(shipped.extractor, digits[f"{speakers[0]}-3-05"].load()),
        fit_population(shipped, voiceprints),
    )
    assert len({Judge(other, voiceprints[0], each).hear(answer).judgement for each in (None, stale)}) == 1
