import numpy as np
import pytest
from scipy.stats import norm

from picasso.evaluation import eer
from picasso.networks.plda import Plda
from picasso.networks.projection import unit_length

SIZE, WORDS = 12, 20


@pytest.fixture(scope="module")
def say():
    """Vectors in which the words and the line are louder than the voice, and the contents of their speech."""
    rng = np.random.default_rng(0)
    effects, line = rng.normal(0, 2, (WORDS, SIZE)), np.where(np.arange(SIZE) < 3, 3, 0.3)

    def say(voices, words):
        vectors = voices + effects[words] + line * rng.standard_normal(voices.shape)
        return vectors.astype(np.float32), np.eye(WORDS, dtype=np.float32)[words]

    return say


@pytest.fixture(scope="module")
def plda(say):
    rng, groups = np.random.default_rng(1), np.arange(3000) // 3
    return Plda.fit(*say(rng.standard_normal((1000, SIZE))[groups], groups % WORDS), groups)


def test_it_hears_the_voice_through_the_words_and_the_line(say, plda):
    clients, impostors = np.random.default_rng(2).standard_normal((2, 400, SIZE))
    enrolled, *tests = (say(voices, np.arange(400) % WORDS) for voices in (clients, clients, impostors))
    cosines = [(unit_length(enrolled[0]) * unit_length(vectors)).sum(axis=1) for vectors, _ in tests]
    scorers = [plda.against(plda.place(*each)) for each in zip(*enrolled, strict=True)]
    ratios = [[f(plda.place(*take)) for f, *take in zip(scorers, *each, strict=True)] for each in tests]
    assert eer(*ratios) < eer(*cosines) / 2.5


def test_the_ratio_is_that_of_two_gaussians(plda):
    client, *places = unit_length(np.random.default_rng(3).standard_normal((5, SIZE)))
    between, radius = np.maximum(plda.spreads - 1, 0.02), np.sqrt(plda.spreads.sum())
    doubt = 1 / (1 / between + plda.takes)
    own = norm(doubt * plda.takes * radius * client, np.sqrt(1 + doubt))
    exact = [
        (own.logpdf(radius * x) - norm(0, np.sqrt(1 + between)).logpdf(radius * x)).sum() for x in places
    ]
    np.testing.assert_allclose(np.diff([*map(plda.against(client), places)]), np.diff(exact), rtol=1e-3)
