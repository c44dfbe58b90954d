"""The scorer's kernels against their formulas in numpy."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from picasso.audio import RATE, Recording, load
from picasso.audio.simulate import add_noise
from picasso.client import enrol as adapt
from picasso.client.template import state_means
from picasso.errors import SettingError
from picasso.hmm import follow, viterbi
from picasso.networks.projection import unit_length
from picasso.scoring import Evidence
from picasso.scoring.phrase_check import lowest_mean
from picasso.world import GARBAGE, Take, infer_phrase

DEMO = Path(__file__).parents[2] / "demo" / "takes"
TAKES = ["client-4", "impostor-1", "client-wrong-phrase"]


def measure(scorer, take):
    evidence = Evidence(scorer, take)
    return SimpleNamespace(
        **{name: evidence[name] for name in Evidence.measurements(tuple(take.extractor.voices))}
    )


@pytest.fixture(scope="module")
def enrol(shipped, hear):
    def client(*names):
        takes = [hear(name) for name in names]
        return adapt(shipped.extractor, infer_phrase(shipped.extractor, takes), takes)

    return client


@pytest.fixture(scope="module")
def client(enrol):
    return enrol("client-1", "client-2", "client-3")


@pytest.mark.parametrize("name", TAKES)
def test_the_measures_of_the_voice(shipped, client, hear, name):
    take, phrase = hear(name), client.phrase
    evidence = measure(shipped.scorer(client), take)
    prior, path, cepstra = phrase.hmm(shipped.extractor), phrase.decode(take), take.frames.cepstra
    mixtures = phrase.mixtures_on(path)
    models = [each.hmm(prior) for each in (client.client, *client.cohort)]
    ratios = np.array([follow(each, cepstra, path) - follow(prior, cepstra, path) for each in models])
    own, *cohort = ratios[:, mixtures > GARBAGE].clip(-8, 8).mean(axis=1)
    assert [evidence.capped_ratio, evidence.capped_cohort] == pytest.approx([own, np.mean(cohort)], abs=1e-4)


@pytest.mark.parametrize("name", TAKES)
def test_the_distance_from_the_clients_spectra(shipped, client, hear, name):
    evidence, template = Evidence(shipped.scorer(client), hear(name)), client.template
    world = client.phrase.hmm(shipped.extractor).mixtures
    frames, means = state_means(
        evidence.take.frames.cepstra, evidence.match.mixtures, len(template.occupancy)
    )
    weights = np.sqrt(np.minimum(frames, template.occupancy))[GARBAGE + 1 :]
    gaps = (means - template.means["cepstra"])[GARBAGE + 1 :, 1:13]
    gaps -= np.average(gaps, axis=0, weights=weights)
    variances = np.einsum("mk,mkd->md", world.weights, world.variances)[GARBAGE + 1 :, 1:13]
    by_state = np.log(np.mean(gaps**2 / variances, axis=1) + 1e-3, dtype=float)
    mean = np.average(by_state, weights=weights)
    worst = -lowest_mean(-by_state, weights.astype(float), template.occupancy[GARBAGE + 1 :] / 3.0, 40.0)
    assert evidence["spectral_distance"] == pytest.approx(mean, abs=1e-4)
    assert evidence["spectral_dip"] == pytest.approx(worst - mean, abs=1e-4)


def test_noise_fills_the_quiet_of_a_take_and_fluent_speech_does_not(shipped, client):
    samples, rng = load(DEMO / "client-4.flac").samples, np.random.default_rng(0)
    loud = np.flatnonzero(abs(samples) > 0.1 * abs(samples).max())
    fluent = np.insert(samples, loud[0], np.tile(samples[loud[0] : loud[-1]], 3))
    clean, long, noisy = (
        Evidence(shipped.scorer(client), Take.of(shipped.extractor, Recording(each, "take")), whole=True)
        for each in (samples, fluent, add_noise(samples, rng.standard_normal(RATE, np.float32), 10, rng))
    )
    assert long["quiet_db"] == pytest.approx(clean["quiet_db"], abs=3)
    assert noisy["quiet_db"] == pytest.approx(10, abs=3) and clean["quiet_db"] > 30


@pytest.mark.parametrize("name", TAKES)
def test_the_measures_of_the_phrase(shipped, client, hear, name):
    take, template = hear(name), client.template
    similarities = take.sounds @ unit_length(template.means["sounds"].astype(np.float32)).T
    scores = np.column_stack([6 * np.sqrt(take.pause) - 1, np.ones(len(take.pause)), 6 * similarities[:, 2:]])
    mixtures = client.phrase.mixtures_on(viterbi(client.phrase.topology, scores))
    visited = np.unique(mixtures[mixtures > GARBAGE])
    by_state = np.array([similarities[mixtures == m, m].mean() for m in visited])
    weights = (np.sqrt(template.occupancy) * np.square(template.means["sounds"]).sum(axis=1) + 1e-3)[visited]
    speech, usual = take.loud_speech, template.occupancy[GARBAGE + 1 :].sum() / 3
    evidence = measure(shipped.scorer(client), take)
    assert evidence.similarity == pytest.approx(np.average(by_state, weights=weights), abs=1e-4)
    assert evidence.unexplained == pytest.approx(speech[mixtures <= GARBAGE].sum() / (speech.sum() + 1))
    spoken = mixtures > GARBAGE
    loud, along = speech + 0.05 * spoken, similarities[np.arange(len(spoken)), mixtures]
    assert evidence.coverage == pytest.approx(np.average(along * spoken, weights=loud), abs=1e-4)
    shares = np.bincount(mixtures, minlength=len(template.occupancy))[GARBAGE + 1 :] / spoken.sum()
    overlap = np.sqrt(shares * template.occupancy[GARBAGE + 1 :] / (3 * usual)).sum()
    assert evidence.rhythm == pytest.approx(overlap, abs=1e-4)
    assert evidence.pace == pytest.approx(abs(np.log((mixtures > GARBAGE).sum() / usual)), abs=1e-4)


def test_only_what_a_calibration_reads_is_measured(shipped, client, hear):
    take, fusion = hear("client-4"), shipped.calibration.fusion(shipped.calibration.transcriber)
    evidence = Evidence(shipped.scorer(client), take)
    assert fusion.phrase(evidence) > 0
    assert evidence.keys() == {*fusion.phrase.reads, "worst_word"} and not take._vectors


def test_the_alternatives_that_a_take_leaves_aside_do_not_spoil_its_rhythm(shipped, hear):
    takes = [hear(name) for name in ("client-1", "client-2", "client-3", "impostor-1")]
    sequence, graph = (
        shipped.scorer(
            adapt(
                shipped.extractor,
                infer_phrase(shipped.extractor, takes, transcriber="alisp", graph=graph),
                takes,
            )
        )
        for graph in (False, True)
    )
    assert len(graph.phrase.origins) > 1.3 * len(sequence.phrase.origins)
    assert measure(graph, takes[0]).rhythm > measure(sequence, takes[0]).rhythm - 0.05


def test_depth_falls_with_the_bands_that_noise_fills_and_needs_no_pauses(shipped):
    samples, rng = load(DEMO / "client-4.flac").samples, np.random.default_rng(0)
    hiss = rng.standard_normal(len(samples), np.float32)
    rumble = sosfilt(butter(6, 300, fs=RATE, output="sos"), hiss).astype(np.float32)
    clean, padded, rumbling, hissing = (
        Take.of(shipped.extractor, Recording(each, "take")).depth_db
        for each in (
            samples,
            np.pad(samples, RATE),
            *(add_noise(samples, n, 10, rng) for n in (rumble, hiss)),
        )
    )
    assert padded == pytest.approx(clean, abs=0.3)
    assert clean > rumbling > hissing + 8


def test_a_path_is_shared_only_by_clients_of_one_phrase(shipped, client, enrol, hear):
    other, take = enrol("client-wrong-phrase"), hear("client-4")
    assert client.phrase.decode(take) is replace(client.phrase).decode(take)
    for model in (other, client):
        scorer = shipped.scorer(model)
        assert measure(scorer, take) == measure(scorer, hear("client-4"))


def test_a_template_of_another_phrase_is_refused(shipped, client):
    short = replace(
        client.template, means=client.template.means | {"cepstra": client.template.means["cepstra"][:-1]}
    )
    with pytest.raises(SettingError, match="template"):
        shipped.scorer(replace(client, template=short))


@pytest.mark.parametrize("span", [0.5, 4, 100])
def test_the_lowest_mean_is_that_of_every_run_enumerated(span):
    values, weights, lengths = np.random.default_rng(0).random((3, 30))
    ends = np.searchsorted(np.cumsum(lengths), np.cumsum(lengths) - lengths + span) + 1
    whole = [slice(start, end) for start, end in enumerate(ends) if end <= 30] or [slice(None)]
    expected = min(np.average(values[run], weights=weights[run]) for run in whole)
    assert lowest_mean(values, weights, lengths, float(span)) == pytest.approx(expected)
