import pickle

import numpy as np
import pytest
import soundfile

from picasso.corpus import read_corpus, read_lexicon, read_takes, write_corpus
from picasso.errors import AudioError, FormatError, SettingError

TONE = np.sin(np.arange(16000) * 0.3) / 4


def test_a_manifest_from_windows(write, tmp_path):
    path = write(
        "Utterance;Path;Gender;Split;Room;Start;End;Channel\r\n"
        "007;audio\\a b.wav;Female;TRAIN;Hall;0,5;1,25;B\r\n../é;c.wav;M;Eval\r\n",
        "mine/utterances.tsv",
    )
    corpus = read_corpus(path.parent)
    take = corpus["007"]
    assert (corpus.name, list(corpus)) == ("mine", ["007", "../é"])
    assert take.path == tmp_path / "mine/audio/a b.wav"
    assert (take.gender, take.split, take.speaker, take.segment, take.channel) == (
        "f",
        "train",
        "",
        (0.5, 1.25),
        2,
    )
    assert pickle.loads(pickle.dumps(take)) == take
    assert list(corpus.select(Room="Hall")) == list(corpus.select(sex=["FEMALE"], split="Train")) == ["007"]
    with pytest.raises(SettingError, match="no column 'rom'"):
        corpus.select(rom="Hall")

    write_corpus(tmp_path / "other/copy.tsv", corpus)
    copy = read_corpus(tmp_path / "other/copy.tsv")["007"]
    assert (copy.path.resolve(), copy.segment, copy.columns["room"]) == (take.path, take.segment, "Hall")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,x\nb,y\na,z", "line 4: the utterance 'a' is on line 2"),
        ("a,x,2,1", "line 2: no audio"),
        ("", "no utter"),
    ],
)
def test_a_wrong_manifest(write, rows, message):
    with pytest.raises(FormatError, match=message):
        read_corpus(write("utterance,path,start,end\n" + rows))


def test_headerless_audio(write):
    write((TONE * 32767).astype("<i2").tobytes(), "a.pcm")
    assert read_corpus(write("utterance path raw_format\na a.pcm s16le:16000"))["a"].load().seconds == 1


def test_a_kaldi_directory(write, tmp_path):
    soundfile.write(tmp_path / "call 1.wav", TONE, 8000)
    folder = write("rec call 1.wav\r\n", "data/test/wav.scp").parent
    write("u1 rec 0.25 0.75\n\nu2\trec 0.5 -1\n", "data/test/segments")
    write("u1 ann\nu2 bob\n", "data/test/utt2spk")
    write("u1 open  sesame\nu2\n", "data/test/text")
    write("ann f\nbob m\n", "data/test/spk2gender")
    assert [(u.id, u.speaker, u.text, u.gender, u.load().seconds) for u in read_corpus(folder).values()] == [
        ("u1", "ann", "open sesame", "f", 0.5),
        ("u2", "bob", "", "m", 1.5),
    ]
    write("u1 ann\nu3 bob\n", "data/test/utt2spk")
    with pytest.raises(FormatError, match="utt2spk, line 2: 'u3'"):
        read_corpus(folder)


def test_a_command_runs_only_when_allowed(write, tmp_path):
    soundfile.write(tmp_path / "a.wav", TONE, 8000)
    write(f"a touch '{tmp_path}/ran'; cat '{tmp_path}/a.wav' |\nb echo gone >&2; exit 3 |\n", "wav.scp")
    with pytest.raises(FormatError, match=r"line 1.*--allow-commands"):
        read_corpus(tmp_path)
    assert not (tmp_path / "ran").exists()
    corpus = read_corpus(tmp_path, allow_commands=True)
    assert corpus["a"].load().seconds == 2
    with pytest.raises(AudioError, match="exited with 3: gone"):
        corpus["b"].load()


def test_prompted_takes(write, tmp_path):
    path = write("Text,Path\n0078,x\\a.wav\n1 2,b.wav\n", "ann/takes.csv")
    assert read_takes(path) == [(tmp_path / "ann/x/a.wav", "0078"), (tmp_path / "ann/b.wav", "1 2")]


@pytest.mark.parametrize(
    "text",
    [
        ";;; CMU\nA  AH0\nA(2)  EY1\nAND  AE1 N D # stressed\n",
        "a ah\na ey\na ey\n\nand AE N D\n",
        "a 1.0 AH\na 0.3 EY\nand 1.0 AE N D\n",
        '\ufeffMy words;\r\nWord;Phones\r\n"A";"AH"\r\n;\r\nA;EY\r\nAnd;AE N D\r\n',
        "Pronunciation\tWord\tNote\nAH\ta\tchecked\nEY1\ta(2)\t\nAE N D\tand\tnew\n",
        "A small lexicon\nA,AH\nA(2),EY\nAND,AE,N,D\n",
    ],
)
def test_lexicons(write, text):
    assert read_lexicon(write(text)) == {"a": (("AH",), ("EY",)), "and": (("AE", "N", "D"),)}


def test_a_lexicon_keeps_case_and_digits_that_tell_phones_apart(write):
    lexicon = read_lexicon(write("<unk> SPN\nbett b E t\nbeet b e t\nma m a1\n"))
    assert list(lexicon.values()) == [(("SPN",),), (("b", "E", "t"),), (("b", "e", "t"),), (("m", "a1"),)]
    assert read_lexicon(write("New York\tN UW1 Y AO1 R K\n")) == {
        "new york": (("N", "UW", "Y", "AO", "R", "K"),)
    }
    with pytest.raises(FormatError, match="line 2: 'b' has no phones"):
        read_lexicon(write("a AH\nb\n"))
