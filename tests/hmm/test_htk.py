import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from picasso.errors import FormatError, SettingError
from picasso.hmm import Hmm, Mixtures, Topology, decode, emissions, htk
from picasso.world.htk import read_hmms, write_hmms

MACROS = """~o <HmmSetId> demo
<STREAMINFO> 1 2
<VECSIZE> 2<NULLD><MFCC_D_A_0><DIAGC>
~v "wide" <Variance> 2 4.0 9.0
~s "quiet" <Mean> 2 -1 -2 ~v "wide"
~t "tee" <TransP> 3
 0 0.7 0.3
 0 0.9 0.1
 0 0 0
"""
MODELS = """~h "yes"
<BeginHMM> <NumStates> 5
<State> 4 ~s "quiet"
<State> 2 ~s "quiet"
<State> 3 <NumMixes> 3 <SWeights> 1 1.0 <Stream> 1
 <Mixture> 3 0.25 <Mean> 2 5 6 <Variance> 2 1 2 <GConst> 4.368901e+000
 <Mixture> 1 7.5e-001 <Mean> 2 3 4 ~v "wide"
<TransP> 5
 0 0.6 0.4 0 0
 0 0.5 0.5 0 0
 0 0 0.7 0.2 0.1
 0 0 0 0.8 0.2
 0 0 0 0 0
<EndHMM>
~h sp <BeginHMM> <NumStates> 3 <State> 2 ~s "quiet" ~t "tee" <EndHMM>
"""
BOTH = MACROS + MODELS


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("htk") / "hmmdefs"

    def read_text(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_hmms(path)

    return read_text


def assert_same(one, other):
    assert list(one) == list(other)
    for a, b in zip(one.values(), other.values(), strict=True):
        assert a.topology.outline == b.topology.outline
        assert_allclose(a.topology.log_moves, b.topology.log_moves, atol=1e-7)
        for field in ("weights", "means", "variances"):
            assert_array_equal(getattr(a.mixtures, field), getattr(b.mixtures, field))


def test_macros_ties_and_missing_gaussians_are_read(read):
    yes, sp = read(BOTH).values()
    assert yes.topology.emitters.tolist() == [0, 1, 0]
    assert yes.topology.initial.tolist() == [0.6, 0.4, 0]
    assert yes.topology.final.tolist() == [False, True, True]
    assert yes.topology.as_matrix().tolist() == [[0.5, 0.5, 0], [0, 0.7, 0.2], [0, 0, 0.8]]
    assert yes.mixtures.weights.tolist() == [[1, 0], [0.75, 0.25]]
    assert yes.mixtures.means[1].tolist() == [[3, 4], [5, 6]]
    assert yes.mixtures.variances[1].tolist() == [[4, 9], [1, 2]]
    assert decode(sp, [[-1, -2]] * 2).log_likelihood == pytest.approx(np.log(0.7 * 0.9 / (12 * np.pi) ** 2))


@pytest.mark.parametrize(
    "text",
    [
        BOTH.lower(),
        "\ufeff" + BOTH.replace("\n", "\r\n\r\n"),
        " ".join(BOTH.split()).replace("> ", ">").replace(" <", "<").replace(' "', '"').replace(" ~", "~"),
        BOTH.replace('"quiet"', "quiet", 2).replace('"tee"', "'tee'", 1),
        BOTH.replace("<NumStates> 5", "<VecSize> 2 <NumStates> 5 <nullD> <diagC> <StreamInfo> 1 2"),
    ],
    ids=["case", "windows", "spacing", "quotes", "options"],
)
def test_other_spellings_give_the_same_models(text, read):
    assert_same(read(text), read(BOTH))


def test_macros_carry_over_and_a_model_without_a_name_takes_its_files(tmp_path):
    (tmp_path / "macros").write_text(MACROS)
    (tmp_path / "proto").write_text(MODELS.removeprefix('~h "yes"'))
    assert list(read_hmms(tmp_path / "macros", tmp_path / "proto")) == ["proto", "sp"]
    with pytest.raises(FormatError, match="proto, line 3: ~s 'quiet' is not defined"):
        read_hmms(tmp_path / "proto")
    with pytest.raises(FormatError, match="macros: no HMM"):
        read_hmms(tmp_path / "macros")
    with pytest.raises(FormatError, match="absent: cannot be read"):
        read_hmms(tmp_path / "absent")


def test_what_is_written_is_htks_layout(tmp_path):
    graph = Topology.from_arcs([0], [1], [True], {(0, 0): 0.75})
    write_hmms(tmp_path / "mmf", {"é": Hmm(Mixtures([[1]], [[[2]]], [[[0.5]]]), graph)}, kind="mfcc_e")
    text = re.sub(r"\S+e[+-]\d\d", lambda m: f"{float(m[0]):g}", (tmp_path / "mmf").read_text())
    assert " ".join(text.split()) == (
        r'~o <STREAMINFO> 1 1 <VECSIZE> 1<NULLD><MFCC_E><DIAGC> ~h "\303\251" <BEGINHMM> <NUMSTATES> 3 '
        f"<STATE> 2 <MEAN> 1 2 <VARIANCE> 1 0.5 <GCONST> {np.log(np.pi):g} "
        "<TRANSP> 3 0 1 0 0 0.75 0.25 0 0 0 <ENDHMM>"
    )


@given(st.text(min_size=1))
def test_a_round_trip_keeps_ties_tees_and_any_name(read, tmp_path_factory, name):
    models, path = read(BOTH), tmp_path_factory.getbasetemp() / "again"
    models[name] = models["yes"]
    write_hmms(path, models)
    assert_same(read_hmms(path), models)


def test_a_chain_gets_a_way_out_and_keeps_every_bit_of_its_gaussians(tmp_path):
    rng = np.random.default_rng(0)
    mixtures = Mixtures(rng.dirichlet([1] * 4, 5), rng.normal(size=(5, 4, 3)), rng.uniform(0.1, 9, (5, 4, 3)))
    model, frames = Hmm(mixtures, Topology.left_right(5, skip=0.1)), rng.normal(size=(30, 3))
    write_hmms(tmp_path / "mmf", {"word": model})
    again = read_hmms(tmp_path / "mmf")["word"]
    assert_same({"": replace(again, topology=model.topology)}, {"": model})
    assert_array_equal(decode(again, frames).states, decode(model, frames).states)
    assert decode(again, frames).log_likelihood == pytest.approx(
        decode(model, frames).log_likelihood, abs=0.01
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<STREAMINFO> 1 2", "<STREAMINFO> 2 1 1", "line 2: streams: 2 in place of 1; only one stream"),
        ("<DIAGC>", "<FULLC>", "line 3: .*'<FULLC>'; only one stream of diagonal"),
        ("<MFCC_D_A_0>", "<DISCRETE>", "'<DISCRETE>'; only"),
        ("<Variance> 2 1 2", "<InvCovar> 2 1 0 2", "line 15: expected <Variance>, but found '<InvCovar>'"),
        ("<Mean> 2 5 6", '~u "mean"', "'~u'; only"),
        ('~v "wide" <V', '~m "wide" <V', "'~m'; only"),
        ("<SWeights> 1 1.0", "<SWeights> 1 0.5", "stream weight: 0.5"),
        ("<Mean> 2 5 6", "<Mean> 3 5 6 7", "vectors of 3 and of 2"),
        ("<Mean> 2 5 6", "<Mean> 2 5,5 6", "expected a number, but found '5,5'"),
        ("<Mean> 2 5 6", "<Mean> 2 1e39 6", "finite"),
        ("<Variance> 2 1 2", "<Variance> 2 0 2", "positive"),
        ("3 0.25", "3 0.5", "sum to 1"),
        ("3 0.25", "4 0.25", "past <NumMixes> 3"),
        ("0.7 0.2 0.1", "0.7 0.2 0.3", "sum to 1"),
        ("0.7 0.2 0.1", "0.7 0.2 nan", "sum to 1"),
        ("<State> 4", "<State> 2", "state 2 is repeated"),
        ('<State> 4 ~s "quiet"', "", "needs states 2 to 4"),
        ("<TransP> 5", "<TransP> 99999", "expected a number"),
        ("~h sp", "~h yes", "defined twice"),
        ('~t "tee" <EndHMM>', '~t "tee"', "found the end of the file"),
    ],
)
def test_what_cannot_be_read_is_named(old, new, message, read):
    assert BOTH.count(old) == 1
    with pytest.raises(FormatError, match=message):
        read(BOTH.replace(old, new))


def test_a_binary_file_is_named(read):
    with pytest.raises(FormatError, match="binary"):
        read(b"~o:\x05\x00\x01\x00\x27\xbf\x80\x00\x00")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_VALUES"])
def test_a_set_past_a_limit_is_refused(limit, read, monkeypatch):
    monkeypatch.setattr(htk, limit, 45)
    with pytest.raises(FormatError, match=r"than 45 .* split"):
        read(BOTH)


def test_impossible_sets_are_not_written(read, tmp_path):
    models = read(BOTH)
    other = Hmm(Mixtures([[1]], [[[0]]], [[[1]]]), Topology.left_right(1))
    for wrong, kind in (
        ({}, "USER"),
        (models | {"x": other}, "USER"),
        ({"": other}, "USER"),
        (models, "A> <B"),
    ):
        with pytest.raises(SettingError):
            write_hmms(tmp_path / "mmf", wrong, kind=kind)
    assert not list(tmp_path.iterdir())


WORDS = BOTH.split()
STRANGERS = st.sampled_from(
    [*WORDS, "", "-1", "0", "99999", "9" * 5000, "inf", "1e308", "1e-45", '"', "\\", "<"]
)


@settings(max_examples=400)
@given(st.lists(st.tuples(st.integers(0, len(WORDS) - 1), STRANGERS | st.text(max_size=4)), max_size=3))
@pytest.mark.filterwarnings("error")
def test_a_damaged_file_gives_usable_models_or_one_line_of_error(read, changes):
    text = " ".join(dict(changes).get(place, word) for place, word in enumerate(WORDS))
    try:
        models = read(text)
    except FormatError as error:
        assert "hmmdefs" in str(error)
        assert len(str(error).splitlines()) == 1
    else:
        assert all(
            np.isfinite(emissions(model.mixtures, np.zeros((1, 2)))).all() for model in models.values()
        )
