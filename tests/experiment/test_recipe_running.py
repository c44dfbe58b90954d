"""Whole runs, on two words of a few real speakers."""

import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from picasso.batch.cache import Cache
from picasso.batch.scoring import score_trials
from picasso.batch.system import System
from picasso.corpus import (
    make_trials,
    read_corpus,
    read_scores,
    scan_folder,
    write_ark,
    write_corpus,
    write_enrolments,
    write_htk,
    write_trials,
)
from picasso.errors import SettingError
from picasso.evaluation import eer
from picasso.experiment.recipe import read_recipe, run_recipe
from picasso.experiment.recipe.cohorts import model_of, references
from picasso.experiment.recipe.corpora import open_source
from picasso.experiment.recipe.decoding import Decoder, Pair
from picasso.experiment.recipe.populations import make_folds
from picasso.experiment.recipe.settings import Trained
from picasso.experiment.recipe.strategies import chain
from picasso.features import FrontEnd
from picasso.formats.files import load_world
from picasso.parallel import Workers
from picasso.scoring.likelihoods import FrameLikelihoods

ROOT = Path(__file__).parents[2]
HEAD = "resamples = 0\nsave_frames = true\n[defaults]\nworld.gaussians = 1\n[corpora.mine]\nnontargets = 5\n"
BOTH = '[populations]\ndevelopment = { split = "train", folds = 2 }\ntest = { split = "eval" }'
TRAIN, EVAL = ["wrd01", "wrd02", "wrd03", "wrd04"], ["wrd16", "wrd17", "wrd18"]


@pytest.fixture
def mine(corpora, tmp_path):
    """A corpus of plain folders."""
    chosen = read_corpus(corpora / "words").select(speaker=TRAIN + EVAL, text=["open", "close"])
    for u in chosen.values():
        if int(u.id[-2:]) <= 6:
            path = tmp_path / "mine" / u.split / u.text / f"{u.speaker}_{u.id[-2:]}.flac"
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(u.path, path)
    corpus = scan_folder(tmp_path / "mine", "{split}/{text}/{speaker}_{take}.flac").corpus
    write_corpus(tmp_path / "mine" / "utterances.tsv", corpus)
    return corpus


@pytest.fixture
def run(mine, corpora, tmp_path, monkeypatch):
    """Runs a recipe's text, and gives the last section's scores by system. `run.made` counts stages."""
    made, fetch = Counter(), Cache.fetch

    def counting(cache, stage, key, shape, compute):
        def counted():
            value = compute()
            made[stage] += 1
            return value

        return fetch(cache, stage, key, shape, counted)

    def run(text="", out="out", **options):
        made.clear()
        (tmp_path / "recipe.toml").write_text(HEAD + text)
        run.results = run_recipe(read_recipe(tmp_path), tmp_path / out, corpora=corpora, **options)
        return {name: each.scores for name, each in run.results.sections[-1].systems.items()}

    monkeypatch.setattr(Cache, "fetch", counting)
    monkeypatch.setattr(
        "picasso.evaluation.report.write_report", lambda *args, **options: None
    )  # plots take seconds
    run.made = made
    return run


def error_rate(scores):
    return eer(scores.llr[scores.target], scores.llr[~scores.target])


def test_the_tiny_recipe_goes_from_the_command_line_to_a_report(corpora, tmp_path):
    command = [
        sys.executable,
        "-m",
        "picasso",
        "run",
        ROOT / "recipes/tiny/recipe.toml",
        "--corpora",
        corpora,
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    out = tmp_path / "exp" / "tiny"
    files = list(out.glob("scores/*/*.tsv"))
    assert len(files) == 4 and all(error_rate(read_scores(file)) < 0.3 for file in files)
    for text in (done.stdout, *((out / name).read_text("utf-8") for name in ("results.md", "report.html"))):
        assert "hmm length + z" in text


def test_the_same_recipe_gives_the_same_scores_in_any_number_of_processes(run, tmp_path):
    text = '[systems.a]\nnormaliser = ["length", "length + s"]\nworld.units = ["words", "ubm"]'
    run(text, out="one")
    run(text, out="two", workers=Workers(2))
    one, two = (
        [file.read_bytes() for file in sorted(tmp_path.glob(f"{o}/scores/*/*"))] for o in ("one", "two")
    )
    assert len(set(one)) == 4 and one == two


def test_a_changed_normaliser_decodes_nothing_again(run):
    plain = run()["default"].llr
    assert run.made == {"frames": 1, "worlds": 1, "likelihoods": 1}
    clipped = run('[systems.a]\nnormaliser = "clip(2) + segment + length"')["a"].llr
    assert not run.made and not np.allclose(plain, clipped)
    run('[systems.a]\nnormaliser = "length + s"')
    assert run.made == {"likelihoods": 2}  # the pseudo-impostors' recordings and models, for the first time
    run('[systems.a]\nnormaliser = ["length + z", "length + t", "length + as(3)", "state + length"]')
    assert not run.made


def test_a_changed_audio_file_changes_its_trials_alone(run, mine):
    before = run()["default"]
    changed = mine[before.columns["utterance"][0]]
    shutil.copyfile(changed.path.with_name("wrd18_06.flac"), changed.path)
    after = run()["default"]
    assert "worlds" not in run.made
    assert np.array_equal(before.llr != after.llr, before.columns["utterance"].codes == 0)
    changed.path.write_bytes(b"not audio")
    broken = run()["default"]
    assert (broken.llr[0], broken.columns["reason"][0]) == (-np.inf, "unreadable")
    assert "unreadable" in run.results.summary


def test_a_killed_run_resumes(run, monkeypatch, tmp_path):
    text = "[systems.a]\nclient.means = [2, 4, 8]"
    whole, decode = run(text, out="whole"), Decoder._decode

    def dying(decoder, *args):
        if run.made["likelihoods"] == 2:
            raise KeyboardInterrupt
        return decode(decoder, *args)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Decoder, "_decode", dying)
        run(text)
    assert not (tmp_path / "out" / "results.md").exists()
    resumed = run(text)
    assert run.made == {"likelihoods": 1}
    assert all(np.array_equal(whole[name].llr, resumed[name].llr) for name in whole)


def test_saved_frames_give_the_scores_of_a_list_in_any_order(run, mine, tmp_path):
    plain = run()["default"].llr
    enrolments, trials = make_trials(mine.select(split="eval"), nontargets=5)
    order = np.random.default_rng(0).permutation(len(trials))
    write_enrolments(tmp_path / "enrol.tsv", enrolments)
    write_trials(tmp_path / "trials.tsv", [trials[index] for index in order])
    listed = run('enrol = "enrol.tsv"\ntrials = "trials.tsv"')["default"].llr
    assert np.array_equal(listed, plain[order])
    frames = FrameLikelihoods.load(tmp_path / "out/frames/mine_test/default.frames")
    ratios = np.split(frames.client - frames.world, np.cumsum(frames.lengths)[:-1])
    np.testing.assert_allclose([each.mean() for each in ratios], listed, atol=1e-4)


@pytest.mark.parametrize(("mode", "texts"), [("fixed", {"open"}), ("password", {"open", "close"})])
def test_pseudo_impostors_say_the_clients_text_unless_it_is_a_password(mine, mode, texts):
    system, takes = Trained(mode=mode), list(mine.select(speaker="wrd16", text="open").values())
    model, impostors = model_of(system, takes[:3]), list(mine.select(split="train").values())
    z, t, zt = references([Pair(model, takes[3].id, model.text)], chain("z + t"), system, impostors)
    assert {mine[pair.test].text for pair in z.pairs} == texts and len(z.pairs) == 24 * len(texts)
    assert {mine[pair.model.takes[0]].text for pair in t.pairs} == texts and len(t.pairs) == 4 * len(texts)
    assert zt.pairs and all(mine[p.model.takes[0]].speaker != mine[p.test].speaker for p in zt.pairs)


def test_every_normaliser_and_every_world_tells_speakers_apart(run):
    scores = run(
        """
        [systems.n]
        normaliser = ["length + h", "length + z + t", "length + s + crossing", "length + crossing + t"]
        [systems.fixed]
        world.units = "phones"
        alignment = ["separate", "synchronous(0.5)"]
        [systems.password]
        mode = "password"
        normaliser = "length + s"
        world = { units = ["phones", "alisp"], alisp_units = 6 }
        """
    )
    assert all(np.isfinite(each.llr).all() for each in scores.values())
    assert {name: rate for name, each in scores.items() if (rate := error_rate(each)) > 0.35} == {}


def test_the_products_figure_is_that_of_picasso_score(run, mine):
    scores = run('[systems.p]\nmodel = "shipped"\nmode = "fixed"')["p"]
    enrolments, trials = make_trials(mine.select(split="eval"), nontargets=5)
    rows = score_trials(System(load_world(), "fixed"), mine, enrolments, trials, workers=Workers())
    assert scores.llr.tolist() == [row[0] for row in rows]
    assert run('[systems.p]\nmodel = "shipped"\nmode = "fixed"')["p"].llr.tolist() == scores.llr.tolist()
    assert not run.made


def test_development_trials_calibrate_the_test_and_numbers_of_takes_share_trials(run):
    raw = run("takes = [2, 3]")["default"].llr
    run("takes = [2, 3]\n" + BOTH)
    development, _, two, three = (section.systems["default"] for section in run.results.sections)
    assert set(development.scores.columns["speaker"].names) == set(TRAIN) and not development.calibrated
    assert two.fingerprint == three.fingerprint and not np.allclose(two.scores.llr, three.scores.llr)
    assert np.corrcoef(raw, three.scores.llr)[0, 1] > 0.9999 and three.overall["cllr"].value < 0.9


def test_folds_keep_their_speakers_from_all_that_is_fitted(corpora, tmp_path):
    text = '[corpora.telephone]\nacross = "handset"\n[populations]\nworld = {}\ntest = { folds = 4 }'
    (tmp_path / "recipe.toml").write_text(text)
    recipe = read_recipe(tmp_path)
    source = open_source(recipe, "telephone", corpora, allow_commands=False)
    corpus, folds = source.corpus, make_folds(recipe, source)
    assert len(folds) == 4
    for fold in folds:
        fitted = {u.speaker for u in fold.world + fold.pseudo_impostors}
        assert len(fitted) in (95, 96) and fitted.isdisjoint(corpus[id].speaker for id in fold.tried)
        assert all(
            corpus[t.utterance].handset != corpus[fold.enrolments[t.model][0]].handset for t in fold.trials
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[populations]\nworld = {}", "test speaker 'wrd16' .* also in the world population"),
        ('[populations]\npseudo_impostor = { speaker = "wrd17" }', "'wrd17' is also in the pseudo_impostor"),
        ('[populations]\ndevelopment = { split = "train" }', "development speaker 'wrd01'"),
        (
            '[populations]\ndevelopment = { folds = 2 }\ntest = { split = "eval" }',
            "in the development population",
        ),
        ('[populations]\ntest = { split = "dev" }', "no utterance of mine has split dev"),
        ('[populations]\ntest = { splat = "eval" }', "no column 'splat'"),
        ('path = "nowhere"', "there is no .*nowhere"),
    ],
)
def test_a_leak_or_an_empty_population_is_refused_before_any_work(run, text, message):
    with pytest.raises(SettingError, match=message):
        run(text)
    assert not run.made


def test_a_model_file_is_not_tried_on_speakers_that_it_was_fitted_on(run, tmp_path):
    text = '[systems.own]\n[systems.p]\nmodel = "my.world"\n'
    replace(load_world(), speakers=("mine/wrd17",)).save(tmp_path / "my.world")
    with pytest.raises(SettingError, match="fitted on the test speaker 'wrd17'"):
        run(text)
    replace(load_world(), speakers=("mine/wrd01", "other/wrd17")).save(tmp_path / "my.world")
    run(text + BOTH)
    assert [list(section.systems) for section in run.results.sections] == [["own"], ["own", "p"]]


def test_kaldi_directories_and_other_tools_features(run, mine, tmp_path):
    plain = run()["default"].llr
    for split in ("train", "eval"):
        (tmp_path / split).mkdir()
        for name, field in {"wav.scp": "path", "utt2spk": "speaker", "text": "text"}.items():
            lines = [f"{u.id} {getattr(u, field)}\n" for u in mine.select(split=split).values()]
            (tmp_path / split / name).write_text("".join(lines))
    kaldi = 'path = { train = "train", eval = "eval" }\n'
    assert np.array_equal(np.sort(run(kaldi)["default"].llr), np.sort(plain))

    cepstra = {id: FrontEnd(cepstra=13).analyse(u.load().samples).cepstra for id, u in mine.items()}
    write_ark(tmp_path / "feats.ark", cepstra, scp=tmp_path / "feats.scp")
    for id, matrix in cepstra.items():
        write_htk(tmp_path / "htk" / f"{id}.mfc", matrix)
    from_ark, from_htk = (run(f'{kaldi}features = "{name}"')["default"] for name in ("feats.scp", "htk"))
    assert np.array_equal(from_ark.llr, from_htk.llr) and error_rate(from_ark) < 0.35
    assert "frames" not in run.made


def test_joined_words_are_sequences_of_one_speaker(corpora, tmp_path):
    (tmp_path / "recipe.toml").write_text("[corpora.words]\njoin = true")
    joined = next(
        iter(open_source(read_recipe(tmp_path), "words", corpora, allow_commands=False).corpus.values())
    )
    assert joined.text.split() == [part.text for part in joined.parts] and len(joined.parts) > 1
    assert {part.speaker for part in joined.parts} == {joined.speaker}
    assert len(joined.load().samples) >= sum(len(part.load().samples) for part in joined.parts)
