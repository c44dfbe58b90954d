from functools import reduce

import numpy as np
import pytest
from scipy.stats import norm

from picasso.client.vectors import Vectors
from picasso.evaluation import eer
from picasso.networks.projection import Projection, unit_length
from picasso.scoring.back_end import BackEnd, Placed, fit_plda

SIZE, WORDS = 12, 20


@pytest.fixture(scope="module")
def say():
    """Vectors in which the words and the line are louder than the voice, and the contents of their speech."""
    rng = np.random.default_rng(0)
    effects, line = rng.normal(0, 2, (WORDS, SIZE)), np.where(np.arange(SIZE) < 3, 3, 0.3)

    def say(voices, words):
        vectors = voices + effects[words] + line * rng.standard_normal(voices.shape)
        return np.hstack([vectors, np.eye(WORDS)[words]], dtype=np.float32)

    return say


@pytest.fixture(scope="module")
def back_end(say):
    rng, groups = np.random.default_rng(1), np.arange(3000) // 3
    return fit_plda(say(rng.standard_normal((1000, SIZE))[groups], groups % WORDS), SIZE, groups)


def test_it_hears_the_voice_through_the_words_and_the_line(say, back_end):
    clients, impostors = np.random.default_rng(2).standard_normal((2, 400, SIZE))
    enrolled, *tests = (say(voices, np.arange(400) % WORDS) for voices in (clients, clients, impostors))
    cosines = [(unit_length(enrolled[:, :SIZE]) * unit_length(each[:, :SIZE])).sum(axis=1) for each in tests]
    placed = [Placed(back_end, each[None]) for each in enrolled]
    ratios = [[c.ratio(take) for c, take in zip(placed, back_end.place(each), strict=True)] for each in tests]
    assert eer(*ratios) < eer(*cosines) / 2.5


@pytest.mark.parametrize(("count", "tolerance"), [(1, 1e-3), (2, 1e-3), (3, 1e-3), (12, 0.08)])
def test_a_clients_few_stored_vectors_stand_for_all_its_takes(count, tolerance):
    rng = np.random.default_rng(4)
    takes = (rng.standard_normal(200) + rng.standard_normal((count, 200))).astype(np.float32)
    back_end = BackEnd(Projection(np.zeros(200, np.float32), np.eye(200, dtype=np.float32)))
    stored = reduce(lambda known, take: known.plus(take, 1.0), takes[1:], Vectors.of(takes[:1]))
    exact = unit_length(takes).mean(axis=0)
    assert np.linalg.norm(Placed.client(back_end, stored).place - exact) < tolerance


def test_the_ratio_is_that_of_two_gaussians(back_end):
    plda = back_end.plda
    client, *places = unit_length(np.random.default_rng(3).standard_normal((5, SIZE)))
    between, radius = np.maximum(plda.spreads - 1, 0.02), np.sqrt(plda.spreads.sum())
    doubt = 1 / (1 / between + plda.takes)
    own = norm(doubt * plda.takes * radius * client, np.sqrt(1 + doubt))
    exact = [
        (own.logpdf(radius * x) - norm(0, np.sqrt(1 + between)).logpdf(radius * x)).sum() for x in places
    ]
    np.testing.assert_allclose(np.diff([*map(plda.against(client), places)]), np.diff(exact), rtol=1e-3)
