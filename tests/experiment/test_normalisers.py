"""Normalisers, against plain arithmetic on a full table of models and recordings."""

import numpy as np
import pytest

from picasso.corpus import read_corpus
from picasso.errors import FormatError
from picasso.experiment.crossing import crossing_threshold
from picasso.experiment.handset import HandsetClassifier
from picasso.experiment.normalisers import (
    SHRINKAGE,
    AdaptiveSNorm,
    Clip,
    Crossing,
    FalseAcceptance,
    Mean,
    SNorm,
    TNorm,
    ZNorm,
)
from picasso.experiment.ratios import Pairs, Ratios
from picasso.features import FrontEnd
from picasso.scoring.likelihoods import FrameLikelihoods

# Models 0 and 1 are clients, and the rest the cohort. Recordings 0 to 2 are tests, 3 enrolled every model,
# and the rest are pseudo-impostors'.
STATES, UNITS = np.array([2, 2, 2, 3, 4, 4]), np.array([1, 1, 1, 1, 2, 2])
FRAMES = np.random.default_rng(0).normal(size=(8, 14, 6)).astype(np.float32) + np.arange(8)[:, None, None]
MEANS = FRAMES.mean(axis=2)
LENGTH = Mean("utterance")


def normalised(*steps, unscored=()):
    """(2, 3): the clients' scores on the tests."""
    model, test = np.indices(MEANS.shape).reshape(2, -1)
    pairs = Pairs(model, test, test % 2, test < 9, test > 3, model > 1, test == 3)
    frames = FrameLikelihoods.of(
        [part[: 0 if (m, t) in unscored else 6] for part in (FRAMES[m, t], np.zeros(6), STATES, UNITS)]
        for m, t in zip(model, test, strict=True)
    )
    ratios = Ratios.of(frames, pairs)
    for step in steps:
        ratios = step(ratios)
    return ratios.scores().reshape(MEANS.shape)[:2, :3]


def standard(values, reference, axis):
    return (values - reference.mean(axis, keepdims=True)) / reference.std(axis, keepdims=True)


def shrunk(value, own, everyone):
    mean = (own.sum() + SHRINKAGE * everyone.mean()) / (own.size + SHRINKAGE)
    variance = (((own - mean) ** 2).sum() + SHRINKAGE * everyone.var()) / (own.size + SHRINKAGE)
    return (value - mean) / np.sqrt(variance)


def by_trial(score):
    return np.array([[score(m, t) for t in range(3)] for m in range(2)])


Z, T = standard(MEANS, MEANS[:, 4:], 1), standard(MEANS, MEANS[2:], 0)
TOP = standard(MEANS, np.sort(MEANS[:, 4:])[:, -3:], 1) + standard(MEANS, np.sort(MEANS[2:], 0)[-3:], 0)
CASES = {
    "none": ([], FRAMES.sum(axis=2)),
    "length": ([LENGTH], MEANS),
    "clip": ([Clip(1.0), LENGTH], FRAMES.clip(-1, 1).mean(axis=2)),
    "segment": ([Mean("segment"), LENGTH], FRAMES @ [1 / 9, 1 / 9, 1 / 9, 1 / 3, 1 / 6, 1 / 6]),
    "unit": ([Mean("unit"), LENGTH], FRAMES @ [1 / 8, 1 / 8, 1 / 8, 1 / 8, 1 / 4, 1 / 4]),
    "z": ([LENGTH, ZNorm()], Z),
    "z of frames": ([ZNorm(), LENGTH], standard(FRAMES, FRAMES[:, 4:], (1, 2)).mean(axis=2)),
    "t": ([LENGTH, TNorm()], T),
    "s": ([LENGTH, SNorm()], (Z + T) / 2),
    "zt": ([LENGTH, ZNorm(), TNorm()], standard(Z, Z[2:], 0)),
    "adaptive s": ([LENGTH, AdaptiveSNorm(3)], TOP / 2),
    "h": (
        [LENGTH, ZNorm("handset")],
        by_trial(lambda m, t: shrunk(MEANS[m, t], MEANS[m, 4 + t % 2 :: 2], MEANS[m, 4:])),
    ),
    "gender": (
        [LENGTH, ZNorm("gender")],
        by_trial(lambda m, t: shrunk(MEANS[m, t], MEANS[m, 4:9], MEANS[m, 4:])),
    ),
    "state": (
        [ZNorm("state")],
        by_trial(
            lambda m, t: sum(
                shrunk(value, FRAMES[m, 4:][:, state == STATES], FRAMES[m, 4:])
                for value, state in zip(FRAMES[m, t], STATES, strict=True)
            )
        ),
    ),
    "crossing": (
        [LENGTH, Crossing()],
        by_trial(lambda m, t: MEANS[m, t] - crossing_threshold(MEANS[m, 3:4], MEANS[m, 4:])),
    ),
    "far": ([LENGTH, FalseAcceptance(0.5)], MEANS - np.median(MEANS[:, 4:], axis=1, keepdims=True)),
}


@pytest.mark.parametrize("name", CASES)
def test_a_normaliser_follows_its_formula(name):
    steps, expected = CASES[name]
    np.testing.assert_allclose(normalised(*steps), expected[:2, :3], atol=1e-4)


@pytest.mark.parametrize("name", CASES)
def test_an_unscored_trial_fails_and_disturbs_no_other(name):
    steps, expected = CASES[name]
    expected = expected[:2, :3].copy()
    expected[0, 1] = -np.inf
    np.testing.assert_allclose(normalised(*steps, unscored={(0, 1)}), expected, atol=1e-4)


@pytest.mark.parametrize("step", [ZNorm(), ZNorm("handset"), AdaptiveSNorm(), Crossing(), FalseAcceptance()])
def test_a_client_with_no_pseudo_impostors_fails(step):
    scores = normalised(LENGTH, step, unscored={(0, test) for test in range(4, 14)})
    assert np.isneginf(scores[0]).all() and np.isfinite(scores[1]).all()


def test_frame_likelihoods_are_selected_saved_and_loaded(tmp_path):
    trials = [[np.arange(length) + 10 * length + column for column in range(4)] for length in (2, 0, 3)]
    FrameLikelihoods.of(trials).select(np.array([2, 1, 0])).save(tmp_path / "saved")
    loaded = FrameLikelihoods.load(tmp_path / "saved")
    assert loaded.lengths.tolist() == [3, 0, 2]
    assert loaded.client.tolist() == [30, 31, 32, 20, 21]
    assert loaded.units.tolist() == [33, 34, 35, 23, 24]
    (tmp_path / "saved").write_bytes((tmp_path / "saved").read_bytes()[:-9])
    with pytest.raises(FormatError, match="damaged"):
        FrameLikelihoods.load(tmp_path / "saved")


def test_the_handset_classifier_beats_the_commoner_class_on_new_speakers(corpora):
    speech = read_corpus(corpora / "telephone").select(split="train", handset=["landline", "mobile"])
    speakers = sorted({utterance.speaker for utterance in speech.values()})

    def heard(names):
        chosen = list(speech.select(speaker=names).values())[::3]
        return [FrontEnd().analyse(u.load().samples) for u in chosen], np.array([u.handset for u in chosen])

    classify = HandsetClassifier.fit(*heard(speakers[::2]))
    frames, truth = heard(speakers[1::2])
    commoner = max(np.mean(truth == "mobile"), np.mean(truth == "landline"))
    assert np.mean(truth == [classify(each) for each in frames]) > commoner + 0.1
