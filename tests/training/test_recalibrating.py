import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from picasso import Verifier
from picasso.corpus import Utterance, read_corpus, read_scores, write_table
from picasso.engine.model import WorldModel
from picasso.evaluation import eer
from picasso.formats.files import load_calibration
from picasso.networks.projection import Projection
from picasso.scoring import BackEnd, Regression
from picasso.training.calibration.adapting import Trials, adapted, cross_validated, moved
from picasso.training.calibration.cohort import moved_to
from picasso.world import Take

START = Regression.blank(("x", "y"))
START.checks[0].weights[0] = 1


def simulated(speakers, *, scale=1.0, offset=0.0, second=0.0):
    """Every speaker against every other. The true ratio is `scale * x + offset + second * y`."""
    people = np.tile(np.indices((speakers, speakers)).reshape(2, -1).T, (20, 1))
    target, rng = people[:, 0] == people[:, 1], np.random.default_rng(0)
    llr = rng.normal(np.where(target, 2, -2), 2)  # The variance is twice the mean.
    evidence = {"x": (llr - offset) / scale, "y": rng.normal(np.where(target, 1, -1) * second / 2)}
    return Trials(evidence, target, np.ones(len(llr)), people)


def test_many_speakers_find_the_true_weights_and_few_stay_nearer_to_the_old():
    many, few = (moved(START, simulated(n, offset=-2, second=1)).checks[0].weights[:, 0] for n in (90, 3))
    assert many == pytest.approx([1, 1, -2], rel=0.15)
    assert 0 < few[1] < many[1] / 2


def test_a_measurement_that_tells_new_speakers_apart_lowers_their_errors():
    trials = simulated(30, second=2)
    before, after = START(trials.evidence), adapted(START, trials)[1]
    errors = [eer(each[trials.target], each[~trials.target]) for each in (before, after)]
    assert errors[1] < 0.7 * errors[0]


def test_no_speaker_helps_to_fit_its_own_cross_validated_ratios():
    trials = simulated(8, offset=-2)
    own = (trials.people == 3).any(axis=1)
    relabelled = trials._replace(target=trials.target ^ own)
    same = np.isclose(cross_validated(START, trials), cross_validated(START, relabelled))
    assert same[own].all()
    assert not same[~own].all()


def test_a_change_that_is_true_of_one_speaker_alone_is_not_made():
    trials = simulated(8)
    trials.evidence["x"] -= 10 * (trials.people == 0).all(axis=1)
    assert moved(START, trials).checks[0].weights[0] < 0.8
    assert adapted(START, trials)[0] is START


def manifest(corpora, path, speakers):
    """These speakers trained the shipped model, which knows that only in a folder named `words`."""
    said = read_corpus(corpora / "words").select(split="train", text=["open", "print"]).values()
    chosen = sorted({each.speaker for each in said})[:speakers]
    rows = [(u.id, u.path, u.speaker, u.text) for u in said if u.speaker in chosen and int(u.id[-2:]) <= 4]
    write_table(path, ["utterance", "path", "speaker", "text"], rows)
    return path


def test_a_rash_calibration_is_mended_for_scores_and_stored_clients(
    command, corpora, demo, shipped, tmp_path
):
    def rash(fusion):
        checks = [replace(check, weights=check.weights.copy()) for check in fusion.speaker.checks]
        for check in checks:
            check.weights[-1] += 8
        return replace(fusion, speaker=replace(fusion.speaker, checks=tuple(checks)))

    default, world, fitted = shipped.calibration.transcriber, tmp_path / "rash.world", tmp_path / "new"
    passwords = {name: rash(shipped.calibration.passwords[name]) for name in (default, "alisp")}
    extractor = replace(shipped.extractor, lexicon={})  # Another one, since it lacks two transcribers.
    WorldModel(extractor, replace(shipped.calibration, passwords=passwords), shipped.speakers).save(world)
    corpus = manifest(corpora, tmp_path / "utterances.tsv", 8)
    status, printed, _ = command("calibrate", corpus, "--world", world, "--out", fitted, "--json")
    said = json.loads(printed)
    assert (status, said["speakers"], said["fitted"].keys()) == (0, 8, passwords.keys())
    assert all(each["cllr_after"] < each["cllr_before"] / 2 for each in said["fitted"].values())
    assert "No speaker has two sessions" in said["warnings"][0]
    assert load_calibration(fitted).passwords.keys() == passwords.keys()

    takes = [demo(f"client-{number}") for number in (1, 2, 3)]
    with Verifier.open(tmp_path / "s.db", world=world, guarded=False) as verifier:
        verifier.enroll("alice", takes)
        before = verifier.verify("alice", demo("client-4")).speaker_llr
        assert verifier.recalibrate(fitted) == 1
        assert verifier.verify("alice", demo("client-4")).speaker_llr < before - 3

    first, other = (next(u for u in read_corpus(corpus) if u.startswith(name)) for name in ("wrd01", "wrd02"))
    write_table(tmp_path / "trials.tsv", ["model", "utterance", "label"], [(first, other, "nontarget")])
    llrs, out = [], tmp_path / "scores.tsv"
    for more in ([], ["--calibration", fitted]):
        command("score", corpus, "--trials", tmp_path / "trials.tsv", "--world", world, "--out", out, *more)
        llrs.append(read_scores(out).llr[0])
    assert llrs[1] < llrs[0]


def test_too_few_speakers_and_those_who_trained_the_model_are_refused(command, corpora, tmp_path):
    for speakers, folder, cause in ((7, "ours", "there are 7;"), (9, "words", "apart from 9 whom the world")):
        corpus = manifest(corpora, tmp_path / folder / "utterances.tsv", speakers)
        status, _, errors = command("calibrate", corpus, "--out", tmp_path / "new")
        assert (status, cause in errors, (tmp_path / "new").exists()) == (2, True, False)


def test_recordings_with_no_labels_give_the_cohort_alone(command, corpora, shipped, tmp_path):
    takes = list(read_corpus(corpora / "digits-ar").select(split="train").values())[::15]
    write_table(tmp_path / "raw.tsv", ["utterance", "path"], [(u.id, u.path) for u in takes])
    said = json.loads(command("calibrate", tmp_path / "raw.tsv", "--out", tmp_path / "new", "--json")[1])
    assert said["centred"] and not said["fitted"]
    raw = np.array([Take.of(shipped.extractor, u.load()).vector("taught") for u in takes[::3]])
    old, new = (
        each.back_ends["taught"] for each in (shipped.calibration, load_calibration(tmp_path / "new"))
    )
    off_centre = [np.linalg.norm(old.space(raw.mean(axis=0)) - old.space(e.space.mean)) for e in (old, new)]
    widest = [np.linalg.eigvalsh(np.cov(each.place(raw).T))[-1] for each in (old, new)]
    assert off_centre[1] < 0.85 * off_centre[0] and widest[1] < 0.85 * widest[0]


def test_a_cohort_takes_the_say_from_what_sorts_its_voices_into_groups():
    rng, width = np.random.default_rng(0), 40
    handset = np.eye(width)[0] * 8

    def takes(people):
        voices = rng.standard_normal((people, width)) + rng.choice([-1, 1], (people, 1)) * handset
        return (voices + rng.standard_normal((2, people, width))).astype(np.float32)

    def errors(back_end):
        enrolled, tested = map(back_end.place, others)
        cosines, own = enrolled @ tested.T, np.eye(len(tested), dtype=bool)
        return eer(cosines[own], cosines[~own])

    plain = BackEnd(Projection(np.zeros(width, np.float32), np.eye(width, dtype=np.float32)))
    cohort = {Utterance(str(n), Path()): {"voice": each} for n, each in enumerate(takes(200)[0])}
    others = takes(300)
    assert errors(moved_to(cohort, {"voice": plain})["voice"]) < 0.9 * errors(plain)
    assert moved_to(dict(list(cohort.items())[:10]), {"voice": plain})["voice"] is plain
