import json
import os
from dataclasses import replace

import pytest

from picasso.corpus import Corpus, make_trials, read_corpus
from picasso.evaluation import eer
from picasso.experiment.batch import System, score_trials
from picasso.experiment.cache import Cache, digest, identity
from picasso.experiment.development import conditions, hold_out
from picasso.experiment.training import train_model
from picasso.experiment.world_training import WorldPlan
from picasso.parallel import Workers
from picasso.verifier import WorldModel


def part(corpus, split, texts, takes):
    chosen = corpus.select(split=split, text=texts).values()
    return Corpus(corpus.name, (utterance for utterance in chosen if int(utterance.id[-2:]) <= takes))


@pytest.fixture(scope="module")
def words(corpora):
    return read_corpus(corpora / "words")


def test_a_small_world_trained_from_scratch_verifies_new_speakers(words):
    plan = WorldPlan(phone_gaussians=4, alisp_gaussians=0, word_gaussians=0, phone_steps=0, voice_steps=0)
    speech = part(words, "train", ["open", "signal", "print"], 5)
    trained = train_model([speech], plan, workers=Workers(2), cache=Cache())
    model = WorldModel.from_bytes(trained.data, name="small")
    assert set(model.speakers) == {f"words/{utterance.speaker}" for utterance in speech.values()}

    new = part(words, "eval", ["open", "signal"], 4)
    enrolments, trials = make_trials(new, nontargets=3)
    rows = score_trials(System(model), new, enrolments, trials, workers=Workers())
    llrs = {
        kind: [row[0] for row, t in zip(rows, trials, strict=True) if t.kind == kind]
        for kind in ("TC", "IC", "TW")
    }
    assert max(eer(llrs["TC"], llrs["IC"]), eer(llrs["TC"], llrs["TW"])) < 0.2


def test_raw_audio_gives_alisp_units_on_the_shipped_networks(command, corpora, demo, shipped, tmp_path):
    paths = sorted((corpora / "librispeech/audio/lib1088").iterdir())
    (tmp_path / "raw.csv").write_text("utterance,path\n" + "".join(f"{p.stem},{p}\n" for p in paths))
    status, _, errors = command(
        "train", tmp_path / "raw.csv", "--out", tmp_path / "x", "--from-scratch", "--no-networks"
    )
    assert (status, "calibration needs" in errors) == (2, True)
    assert command("train", tmp_path / "raw.csv", "--out", tmp_path / "raw.world")[0] == 0
    model = WorldModel.load(tmp_path / "raw.world")
    assert model.transcriber == "alisp"
    assert digest(model.world.units["alisp"]) != digest(shipped.world.units["alisp"])
    takes = [demo(f"client-{number}") for number in (1, 2, 3)]
    assert command("enroll", "alice", *takes, "--world", tmp_path / "raw.world")[0] == 0
    heard = command("verify", "alice", demo("client-4"), "--json")[1]
    assert json.loads(heard)["phrase_llr"] > 3
    assert [command("verify", "alice", demo(name))[0] for name in ("client-4", "impostor-1")] == [0, 1]


def test_development_trials_on_the_telephone_cross_calls(corpora):
    (held,) = hold_out([read_corpus(corpora / "telephone").select(split="train")])
    assert len({utterance.speaker for utterance in held.values()}) == 20
    for condition in conditions(held):
        for trial in condition.trials:
            enrolled, tested = (
                condition.enrolments[trial.model][0].parts[0],
                condition.tests[trial.utterance].parts[0],
            )
            assert (enrolled.speaker == tested.speaker) == (trial.kind != "IC")
            assert (enrolled.speaker, enrolled.session) != (tested.speaker, tested.session)


def test_the_shipped_model_never_heard_an_eval_speaker(corpora, shipped):
    for manifest in corpora.glob("*/utterances.tsv"):
        corpus = read_corpus(manifest)
        for utterance in corpus.values():
            assert (f"{corpus.name}/{utterance.speaker}" in shipped.speakers) == (utterance.split == "train")


def test_the_cache_notices_a_changed_file_and_a_damaged_stage(words, tmp_path):
    (tmp_path / "take.wav").write_bytes(b"one")
    utterance, cache = (
        replace(next(iter(words.values())), path=tmp_path / "take.wav"),
        Cache(tmp_path / "cache"),
    )

    def fetch(value):
        return cache.fetch("stage", digest(identity(utterance)), int, lambda: value)

    assert (fetch(1), fetch(2)) == (1, 1)
    next((tmp_path / "cache/stage").iterdir()).write_bytes(b"half")
    assert fetch(3) == 3
    os.utime(tmp_path / "take.wav", ns=(1, 1))
    assert fetch(4) == 4
