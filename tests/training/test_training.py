import json
import os
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np
import pytest

from picasso.audio import load
from picasso.batch import cache as caching
from picasso.batch.cache import Cache, digest, identity
from picasso.batch.scoring import score_trials
from picasso.batch.system import System
from picasso.corpus import Corpus, make_trials, read_corpus
from picasso.errors import SettingError
from picasso.evaluation import eer
from picasso.formats.files import load_world, read_world
from picasso.networks.embedder import Embedder
from picasso.parallel import Workers
from picasso.training.calibration import weighting
from picasso.training.calibration.conditions import conditions
from picasso.training.calibration.embedder import add_embedder
from picasso.training.calibration.held_out import hold_out
from picasso.training.calibration.words import cut_words
from picasso.training.extractor import Plan
from picasso.training.model import train_model
from picasso.world import Take
from picasso.world.pronunciation import spellings_of


def part(corpus, split, texts, takes):
    chosen = corpus.select(split=split, text=texts).values()
    return Corpus(corpus.name, (utterance for utterance in chosen if int(utterance.id[-2:]) <= takes))


@pytest.fixture(scope="module")
def words(corpora):
    return read_corpus(corpora / "words")


def test_a_small_world_trained_from_scratch_verifies_new_speakers(words):
    plan = Plan(phone_gaussians=4, alisp_gaussians=0, word_gaussians=0, phone_steps=0, voice_steps=0)
    speech = part(words, "train", ["open", "signal", "print"], 5)
    trained = train_model([speech], plan, workers=Workers(2), cache=Cache())
    model = read_world(trained.data, name="small")
    assert set(model.speakers) == {f"words/{utterance.speaker}" for utterance in speech.values()}

    new = part(words, "eval", ["open", "signal"], 4)
    enrolments, trials = make_trials(new, nontargets=3)
    rows = score_trials(System(model), new, enrolments, trials, workers=Workers())
    llrs = {
        kind: [row[0] for row, t in zip(rows, trials, strict=True) if t.kind == kind]
        for kind in ("TC", "IC", "TW")
    }
    assert max(eer(llrs["TC"], llrs["IC"]), eer(llrs["TC"], llrs["TW"])) < 0.2


def test_a_teacher_gives_a_pupil_and_a_second_run_trains_nothing_again(
    shared, corpora, demo, tmp_path, monkeypatch
):
    pytest.importorskip("torch", reason="training the networks needs the `train` extra")
    monkeypatch.setattr(weighting, "MIN_MODELS", 0)
    teacher = Embedder.load(shared("peers/xvector.onnx"))
    steps = {"phone_steps": 30, "voice_steps": 12, "pupil_steps": 12}
    plan = Plan(phone_gaussians=2, alisp_gaussians=0, word_gaussians=0, teacher=teacher, **steps)
    speech = [read_corpus(corpora / "commands").select(split="train", text=["yes", "stop", "go"])]
    work = {"keep_held_out": True, "workers": Workers(), "cache": Cache(tmp_path / "cache")}
    train_model(speech, plan, **work).save(tmp_path / "taught.world")
    stages = {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").glob("*/*")}
    assert train_model(speech, plan, **work).data == (tmp_path / "taught.world").read_bytes()
    assert stages == {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").glob("*/*")}

    model = load_world(tmp_path / "taught.world")
    assert "taught_ratio" in model.calibration.fusion("neural").speaker.reads
    assert (
        list(model.extractor.voices) == ["voice", "taught"]
        and teacher.graph.onnx[-5000:-4000] not in model.data
    )
    takes = [Take.of(model.extractor, load(demo(name))) for name in ("client-1", "client-2", "impostor-1")]
    own, again, other = (model.calibration.back_ends["taught"].place(take.vector("taught")) for take in takes)
    assert own @ again > own @ other


def test_a_teacher_needs_new_networks_and_enough_speakers(command, shared, corpora, tmp_path):
    pytest.importorskip("torch", reason="training the networks needs the `train` extra")
    call = (
        "train",
        corpora / "words",
        "--out",
        tmp_path / "x.world",
        "--teacher",
        shared("peers/xvector.onnx"),
    )
    for more, cause in (([], "give --from-scratch"), (["--from-scratch"], "30 named speakers")):
        status, _, errors = command(*call, *more)
        assert (status, cause in " ".join(errors.split())) == (2, True)


def test_words_are_cut_out_of_sentences_where_they_are_said(corpora, shipped):
    sentences = read_corpus(corpora / "librispeech").select(speaker="lib1088")
    words = cut_words(sentences, shipped.extractor, workers=Workers(), cache=Cache())
    assert len(words) >= 4
    units, likeness = shipped.extractor.units["hmm"], []
    for word in words.values():
        heard = Take.of(shipped.extractor, word.load()).transcription("neural")
        likeness.append(SequenceMatcher(None, heard, spellings_of(word.text, units, {})[0]).ratio())
    assert np.mean(likeness) > 0.4


def test_sentences_alone_do_not_change_a_base_models_calibration(shared, corpora, shipped):
    sentences = Corpus("books", read_corpus(corpora / "librispeech").select(split="train").values())
    work = {"workers": Workers(), "cache": Cache()}
    with pytest.raises(SettingError, match="16 or more speakers"):
        add_embedder(shipped, Embedder.load(shared("peers/xvector.onnx")), [sentences], **work)
    model = train_model([sentences], Plan(alisp_gaussians=1, word_gaussians=0), base=shipped, **work)
    assert model.calibration.passwords is shipped.calibration.passwords


def test_raw_audio_gives_alisp_units_on_the_shipped_networks(command, corpora, demo, shipped, tmp_path):
    paths = sorted((corpora / "librispeech/audio/lib1088").iterdir())
    (tmp_path / "raw.csv").write_text("utterance,path\n" + "".join(f"{p.stem},{p}\n" for p in paths))
    status, _, errors = command(
        "train", tmp_path / "raw.csv", "--out", tmp_path / "x", "--from-scratch", "--no-networks"
    )
    assert (status, "calibration needs" in errors) == (2, True)
    said = json.loads(command("train", tmp_path / "raw.csv", "--out", tmp_path / "raw.world", "--json")[1])
    assert (said["fitted"], said["uncalibrated"]) == (["ALISP units"], ["alisp"])
    assert {"phones", "voice networks", "calibration"} <= {*said["kept"]}
    model = load_world(tmp_path / "raw.world")
    assert model.calibration.transcriber == shipped.calibration.transcriber
    assert digest(model.extractor.units["alisp"]) != digest(shipped.extractor.units["alisp"])
    takes = [demo(f"client-{number}") for number in (1, 2, 3)]
    assert (
        command("enroll", "alice", *takes, "--world", tmp_path / "raw.world", "--transcriber", "alisp")[0]
        == 0
    )
    heard = command("verify", "alice", demo("client-4"), "--json", "--unguarded")[1]
    assert json.loads(heard)["phrase_llr"] > 3
    assert [command("verify", "alice", demo(name))[0] for name in ("client-4", "impostor-1")] == [0, 1]


def test_new_units_lose_their_place_as_the_default_while_they_are_uncalibrated(words, shipped):
    base = replace(shipped, calibration=replace(shipped.calibration, transcriber="alisp"))
    model = train_model(
        [part(words, "train", ["open", "signal"], 3)], Plan(), base=base, workers=Workers(), cache=Cache()
    )
    assert model.calibration.transcriber == "neural"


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


def test_the_cache_notices_a_change_in_the_code_that_a_stage_can_reach(tmp_path, monkeypatch):
    package = tmp_path / "picasso"
    package.mkdir()
    (package / "stage.py").write_text("def run():\n    from picasso import part")
    monkeypatch.setattr(caching, "_ROOT", tmp_path)
    keys = []
    for name, code in (
        ("part", "x = 1"),
        ("part", "x = 1  # a comment"),
        ("other", "y = 2"),
        ("part", "x = 2"),
    ):
        (package / f"{name}.py").write_text(code)
        keys.append(caching._reach.__wrapped__("picasso.stage"))
    assert keys[0] == keys[1] == keys[2] != keys[3]
