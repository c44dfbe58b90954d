import math
from pathlib import Path

import pytest

from picasso.corpus import Corpus, Utterance, read_enrolments, read_scores, read_trials, write_kaldi_scores
from picasso.errors import FormatError

CORPUS = Corpus(
    "mine",
    [Utterance(f"u{n}", Path(f"/wav/s{n}/f{n}/take.wav")) for n in (1, 2)]
    + [Utterance("u3", Path("/wav/evl_3.wav")), Utterance("u3:b", Path("/wav/call.sph"), channel=2)],
)
LABELLED = [("m", "u1", "target", ""), ("m", "u3", "nontarget", "")]
KINDS = [("m", "u1", "target", "TC"), ("m", "u3", "nontarget", "IC")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Model;Utterance;Label;Kind\nm;u1;TARGET;tc\nm;u3;Non-target;ic\n", KINDS),
        ("m u1 target\nm u3 nontarget\n", LABELLED),  # Kaldi
        ("m u1\ttarget\nm u3\tnontarget\n", LABELLED),
        ("modelid\tsegmentid\tside\ttargettype\nm\tu1\ta\ttarget\nm\tevl_3.sph\ta\tnontarget\n", LABELLED),
        ("modelid\tsegment\tside\nm\tu3\ta\nm\tu3\tb\n", [("m", "u3", "", ""), ("m", "u3:b", "", "")]),
        ("model-id evaluation-file-id\nm evl_3\n", [("m", "u3", "", "")]),  # SdSV
        ("m,s1/f1/take,Y,N,N,N\nm,evl_3,N,N,Y,N\n", KINDS),  # RedDots
        ("m,s1\\f1\\take.sph,Y,N,N,N\r\nm,evl_3.sph,N,N,Y,N\r\n", KINDS),  # RSR2015
    ],
)
def test_trial_lists(write, text, expected):
    trials = read_trials(write(text), corpus=CORPUS, enrolments={"m"})
    assert [trial[:4] for trial in trials] == [trial[:4] for trial in trials] == expected


def test_a_voxceleb_model_is_an_utterance(write):
    trials = read_trials(
        write("1 s1/f1/take.wav s2/f2/take.wav\n0 s1/f1/take.wav evl_3.wav\n"), corpus=CORPUS
    )
    assert trials.columns == ("label", "model", "utterance")
    assert [trial[:3] for trial in trials] == [("u1", "u2", "target"), ("u1", "u3", "nontarget")]


def test_a_trial_keeps_its_own_cells_and_may_recur_with_another_prompt(write):
    trials = list(read_trials(write("note,model,utterance,prompt\nx,m,u,007\n\ny,m,u,1 2\n")))
    assert [(t.prompt, t.cells, t.line) for t in trials] == [
        ("007", ("x", "m", "u", "007"), 2),
        ("1 2", ("y", "m", "u", "1 2"), 4),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m u1 target\nm u9 target\n", "line 2: the utterance 'u9' is not in mine"),
        ("m u1 target\nx u1 target\n", "line 2: the model 'x'"),
        ("m u1 target\nm u2 target\nm f1/take.wav imp\n", "line 3: .* another label on line 1"),
        ("m take.wav target\n", "line 1: 'take.wav' fits several"),
        ("m u1 target\nm u2 maybe\n", "line 2: the label 'maybe'"),
        ("m,u1,Y,N,Y,N\n", "line 1: the flags"),
        ("model utterance\n", "no trials"),
    ],
)
def test_a_wrong_trial_is_named_with_its_line(write, text, message):
    with pytest.raises(FormatError, match=message):
        list(read_trials(write(text), corpus=CORPUS, enrolments={"m"}))


@pytest.mark.parametrize(
    "text",
    [
        "model\tutterance\nm\tu1\nm\tu3\n",
        "modelid\tsegmentid\tside\nm\tu1\ta\nm\tu3\ta\n",  # NIST
        "m u1 u3\n",  # Kaldi's spk2utt
        "m s1/f1/take.sph,evl_3.sph\n",  # RedDots and RSR2015
        "model-id phrase-id enroll-file-id1 enroll-file-id2\nm 07 u1 evl_3\n",  # SdSV
        "model-id phrase-id gender enroll-file-id1 enroll-file-id2\nm 07 f u1 evl_3\n",
    ],
)
def test_enrolment_lists(write, text):
    assert read_enrolments(write(text), CORPUS) == {"m": ("u1", "u3")}


@pytest.mark.parametrize(
    ("take", "message"), [("u1", "line 3: 'm' has 'u1' on line 2"), ("u9", "line 3.*'u9'")]
)
def test_a_wrong_take_is_named_with_its_line(write, take, message):
    with pytest.raises(FormatError, match=message):
        read_enrolments(write(f"model,utterance\nm,u1\nm,{take}\n"), CORPUS)


def test_scores_by_column(write):
    scores = read_scores(
        write("LLR of run 3\nLabel;LLR;Kind;Gender\nTarget;1,5;tc;F\n0;-inf;IC;female\nimp;-2;ic;\n")
    )
    assert scores.llr.tolist() == [1.5, -math.inf, -2]
    assert scores.target.tolist() == [True, False, False]
    assert {name: (c.codes.tolist(), c.names) for name, c in scores.columns.items()} == {
        "kind": ([0, 1, 1], ("TC", "IC")),
        "gender": ([0, 0, 1], ("f", "")),
    }


@pytest.mark.parametrize(
    "text",
    [
        "n a -inf\nm a 0.1\nm b -2\n",
        "m b -2\nm a 0,1\nn a -inf\n",
        "0.1\n-2\n-inf\n",
        "0.1 m a\n-inf n a\n-2 m b\n",
        "modelid\tsegmentid\tside\tLLR\nm\tb\ta\t-2\nm\ta\ta\t.1\nn\ta\ta\t-inf\n",
    ],
)
def test_labels_and_order_come_from_the_trials(write, text):
    scores = read_scores(write(text), trials=write("m,a,Y,N,N,N\nm,b,N,Y,N,N\nn,a,N,N,Y,N\n", "key"))
    assert scores.llr.tolist() == [0.1, -2, -math.inf]
    assert scores.target.tolist() == [True, False, False]
    assert [scores.columns["kind"][row] for row in range(3)] == ["TC", "TW", "IC"]


def test_a_repeated_trial_counts_on_each_line(write):
    key = write("m,u1,Y,N,N,N\nm,u3,N,N,Y,N\nm,u1,Y,N,N,N\nm,u1,Y,N,N,N\n", "key")
    trials = read_trials(key, corpus=CORPUS, enrolments={"m"})
    assert ([trial.utterance for trial in trials], trials.repeats) == (["u1", "u3", "u1", "u1"], 2)
    for text, expected in [
        ("m u3 -1\nm u1 1\nm u1 2\nm u1 3\n", [1, -1, 2, 3]),
        ("m u1 1\nm u3 -1\n", [1, -1, 1, 1]),
        ("m u3 -1\nm u1 1\nm u3 -1\n", [1, -1, 1, 1]),
    ]:
        scores = read_scores(write(text), trials=key)
        assert (scores.llr.tolist(), scores.repeats) == (expected, 2)
    with pytest.raises(FormatError, match=r"line 3: .* another label on line 2"):
        read_scores(write("model utterance label llr\nm a target 1\nm a nontarget 1\n"))


def test_nist_names_with_a_suffix_fit_identifiers_without(write):
    ids = ["call", "call:b", "x.flac", "take.a"]
    corpus = Corpus("sre", [Utterance(id, Path("/data/call.sph")) for id in ids])
    key = write(
        "modelid segmentid side targettype\nm call.sph a target\nm call.sph b imp\nm x a imp\n", "key"
    )
    assert [trial.utterance for trial in read_trials(key, corpus=corpus, enrolments={"m"})] == ids[:3]
    assert read_scores(write("m call:b 2\nm x.flac 3\nm call 1\n"), trials=key).llr.tolist() == [1, 2, 3]
    with pytest.raises(FormatError, match="is not in"):
        corpus.resolve("take.b")


def test_names_match_in_either_unicode_form(write):
    one, two = "Zo\u00eb", "Zoe\u0308"
    corpus = Corpus("c", [Utterance(f"{two}-1", Path("a.wav")), Utterance(f"{one}-2", Path("b.wav"))])
    enrolments = read_enrolments(write(f"{one} {one}-1\n{two} {two}-2\n"), corpus)
    assert enrolments == {one: tuple(corpus)}
    key = write(f"{two} {one}-1 target\n", "key")
    assert [t[:2] for t in read_trials(key, corpus=corpus, enrolments=enrolments)] == [(one, f"{two}-1")]
    assert read_scores(write(f"{one} {two}-1 4\n"), trials=key).llr.tolist() == [4]


def test_prompts_tell_scores_apart(write):
    key = write("model utterance prompt label\nm a 12 target\nm a 21 nontarget\n", "key")
    assert read_scores(
        write("model utterance prompt llr\nm a 21 -3\nm a 12 4\n"), trials=key
    ).llr.tolist() == [4, -3]
    with pytest.raises(FormatError, match="fits several trials"):
        read_scores(write("m a 1\n"), trials=key)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m a 1\nm b nan\n", "line 2: 'nan' is not a number"),
        ("m a 1\n", "key, line 2: 'm' against 'b' has no score"),
        ("m a 1\nm b 2\nm c 3\n", "line 3: 'm' against 'c' is not in"),
        ("m a 1\nm b 2\nm a 3\n", "line 3: 'm' against 'a' has more scores than lines"),
        ("m a 1,234\nm b 0.5\n", "line 1: '1,234' is ambiguous"),
        ("1\n2\n3\n", "3 scores for the 2 trials"),
    ],
)
def test_a_wrong_score_is_named_with_its_line(write, text, message):
    with pytest.raises(FormatError, match=message):
        read_scores(write(text), trials=write("m a target\nm b nontarget\n", "key"))


def test_kaldi_scores_round_trip_over_several_blocks(write, tmp_path):
    written = [(f"m{n % 7}", f"u{n}", n / 7 - 100) for n in range(1500)]
    write_kaldi_scores(tmp_path / "scores", written[::-1])
    assert (tmp_path / "scores").read_text().endswith("\nm0 u0 -100.0\n")
    key = write("".join(f"{m} {u} {'target' if llr > 0 else 'nontarget'}\n" for m, u, llr in written))
    scores = read_scores(tmp_path / "scores", trials=key)
    assert scores.llr.tolist() == [llr for *_, llr in written]
    assert (scores.target == (scores.llr > 0)).all()
    with pytest.raises(FormatError, match="give the trial list"):
        read_scores(tmp_path / "scores")
    with pytest.raises(FormatError, match="no blank"):
        write_kaldi_scores(tmp_path / "scores", [("a b", "u", 0.0)])
