import json
from dataclasses import replace

import numpy as np
import pytest

from picasso import Verifier
from picasso.corpus import read_corpus, read_scores, write_table
from picasso.formats.files import load_calibration
from picasso.scoring import Axis, Check, Regression
from picasso.training.calibration.rescaling import Change, Rescaling

TRUSTING = Regression.trusting("x")


def simulated(speakers, *, scale=1.0, offset=0.0, regression=TRUSTING):
    """Every speaker against every other. The true ratio is `scale * x + offset`."""
    people = np.tile(np.indices((speakers, speakers)).reshape(2, -1).T, (20, 1))
    target = people[:, 0] == people[:, 1]
    llr = np.random.default_rng(0).normal(np.where(target, 2, -2), 2)  # The variance is twice the mean.
    evidence = {"x": (llr - offset) / scale, "depth": np.full(len(llr), 50.0)}
    return Rescaling(regression, evidence, target, np.ones(len(llr)), people), evidence


def test_many_speakers_find_the_true_change_and_few_stay_nearer_to_none():
    many, few = (simulated(count, scale=0.5, offset=-2)[0].fit() for count in (60, 3))
    assert many == pytest.approx((0.5, -2), rel=0.1)
    assert many.offset < few.offset < 0


def test_no_speaker_helps_to_fit_its_own_cross_validated_ratios():
    ratio, evidence = simulated(8, offset=-2)
    own = (ratio.speakers == 3).any(axis=1)
    relabelled = Rescaling(TRUSTING, evidence, ratio.target ^ own, ratio.weights, ratio.speakers)
    same = np.isclose(ratio.cross_validate(), relabelled.cross_validate())
    assert same[own].all()
    assert not same[~own].all()


def test_a_change_that_is_true_of_one_speaker_alone_is_not_made():
    ratio, evidence = simulated(8)
    evidence["x"] -= 10 * (ratio.speakers == 0).all(axis=1)
    odd = Rescaling(TRUSTING, evidence, ratio.target, ratio.weights, ratio.speakers)
    assert odd.fit().scale < 0.8
    assert odd.learn()[0] == Change()


def test_conditions_that_the_trials_lack_keep_their_weights():
    checks = Check(("x",), np.array([[1.0, 1], [0, 0]])), Check(("x",), np.array([[2.0, 2], [1, 1]]))
    old = Regression(checks, (Axis("depth", (20, 40)),))
    ratio, evidence = simulated(8, offset=-3, regression=old)
    change = ratio.fit()
    new, noisy = ratio.changed(change), {"x": 1.0, "depth": 10.0}
    assert change.offset < -1.5
    assert new(evidence) == pytest.approx(ratio.ratios(change))
    assert new(noisy) == old(noisy)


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
    replace(shipped, calibration=replace(shipped.calibration, passwords=passwords)).save(world)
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
