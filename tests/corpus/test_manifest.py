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
    with pytest.raises(FormatError, match=r"line 1.*allow commands"):
        read_corpus(tmp_path)
    assert not (tmp_path / "ran").exists()
    corpus = read_corpus(tmp_path, allow_commands=True)
    assert corpus["a"].load().seconds == 2
    with pytest.raises(AudioError, match="exited with 3: gone"):
        corpus["b"].load()


def test_a_command_runs_once_for_all_its_segments_and_again_for_a_new_reading(write, tmp_path):
    soundfile.write(tmp_path / "a.wav", TONE, 8000)
    write(f"a echo >> '{tmp_path}/ran'; cat '{tmp_path}/a.wav' |\n", "wav.scp")
    write("u1 a 0 0.5\nu2 a 0.5 1.5\nu3 a 1.75 2\n", "segments")
    for runs in (1, 2):
        takes = [pickle.loads(pickle.dumps(u)) for u in read_corpus(tmp_path, allow_commands=True).values()]
        assert [take.load().seconds for take in takes] == [0.5, 1, 0.25]
        assert len((tmp_path / "ran").read_text()) == runs


@pytest.mark.parametrize("writer", [None, "soundfile"])
def test_recordings_in_a_kaldi_archive(write, tmp_path, writer):
    kaldiio = pytest.importorskip("kaldiio", reason="needs the `kaldi` extra")
    takes = {f"u{n}": (8000, (TONE[: 4000 * n] * 32767).astype(np.int16)) for n in (1, 2, 3)}
    kaldiio.save_ark(str(tmp_path / "wav.ark"), takes, str(tmp_path / "wav.scp"), write_function=writer)
    write((tmp_path / "wav.scp").read_text().replace(f"{tmp_path}/", ""), "wav.scp")
    write_corpus(tmp_path / "copy/list.tsv", read_corpus(tmp_path))
    for corpus in (read_corpus(tmp_path), read_corpus(tmp_path / "copy/list.tsv")):
        assert [take.load().seconds for take in corpus.values()] == [0.5, 1, 1.5]
    write("a wav.ark:5\nb gone.ark:3\n", "wav.scp")
    for id, message in [("a", "no recording starts"), ("b", "gone.ark:3: cannot be read")]:
        with pytest.raises(AudioError, match=message):
            read_corpus(tmp_path)[id].load()


@pytest.fixture
def level(tmp_path):
    """Saves a call whose second side is half as loud, and that side alone. Tells which one a take is."""
    soundfile.write(tmp_path / "call.wav", np.column_stack([TONE, TONE / 2]), 8000)
    soundfile.write(tmp_path / "side.wav", TONE / 2, 8000)
    return lambda take: round(float(take.load().samples.max()) * 4, 2)


def test_kaldis_channels(write, tmp_path, level):
    write("both call.wav\nA call.wav\nB call.wav\ncut side.wav\n", "wav.scp")
    write("u0 both 0 1 0\nu1 both 0 1 1\nu2 A 0 1\nu3 B 0 1\nu4 cut 0 1\n", "segments")
    write("A call A\nB call B\ncut call B\n", "reco2file_and_channel")
    write_corpus(tmp_path / "list.tsv", read_corpus(tmp_path))
    for path in (tmp_path, tmp_path / "list.tsv"):
        assert list(map(level, read_corpus(path).values())) == [1, 0.5, 1, 0.5, 0.5]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        *[(cells, [1, 0.5]) for cells in ("1 2", "0 1", "1.0 2.0", "A B", "Left Right")],
        *[(cells, [1, 1]) for cells in ("mobile landline", "B F")],
    ],
)
def test_a_manifests_channels_choose_or_only_describe(write, level, cells, levels):
    rows = "".join(f"u{n} call.wav {cell}\n" for n, cell in enumerate(cells.split()))
    assert list(map(level, read_corpus(write("utterance path channel\n" + rows)).values())) == levels
    with pytest.raises(FormatError, match="line 3: the channel 'rihgt'"):
        read_corpus(write("utterance path channel\na x left\nb x rihgt\n"))


def test_speakers_in_two_unicode_forms_are_one_and_in_two_cases_are_refused(write, tmp_path):
    write("a x\nb y\n", "wav.scp")
    write("a Zo\u00eb\nb Zoe\u0308\n", "utt2spk")
    write("Zoe\u0308 f\n", "spk2gender")
    manifest = write("utterance path speaker gender\na x Zo\u00eb f\nb y Zoe\u0308 f\n")
    for path in (tmp_path, manifest):
        assert {(take.speaker, take.gender) for take in read_corpus(path).values()} == {("Zo\u00eb", "f")}
    with pytest.raises(FormatError, match=r"'Ann' .* 'ann' .* differ only in letter case"):
        read_corpus(write("utterance path speaker\na x Ann\nb y ann\n"))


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
        "A [a] ah\nA [] 0.4 ey\nAND [AND SO]\tae n d\n",  # HTK
        "Words from March\nA AH\nA EY\nAND AE N D\n",
        "A small lexicon\nA,AH\nA(2),EY\nAND,AE,N,D\n",
    ],
)
def test_lexicons(write, text):
    assert read_lexicon(write(text)) == {"a": (("AH",), ("EY",)), "and": (("AE", "N", "D"),)}


@pytest.mark.parametrize(
    "text",
    [
        "HeyComputer heycomputer\nFREETEXT freetext\n<sil> SIL\n",
        "HeyComputer hey computer\n<sil> SIL\n",
        "wake keyword\n<sil> SIL\n[noise] [noise]\n",
        "wake\tzhuang xiang\nma m a\n",
    ],
)
def test_no_leading_entry_is_lost_as_a_title(write, text):
    rows = [line.split() for line in text.splitlines()]
    assert read_lexicon(write(text)) == {w.lower(): (tuple(map(str.upper, said)),) for w, *said in rows}


def test_a_line_that_may_be_a_title_or_an_entry_is_named(write):
    with pytest.raises(FormatError, match="line 1: may be a title"):
        read_lexicon(write("wake zhuang xiang\nma m a\n"))


def test_a_lexicon_keeps_case_and_digits_that_tell_phones_apart(write):
    lexicon = read_lexicon(write("<unk> SPN\nbett b E t\nbeet b e t\nma m a1\n"))
    assert list(lexicon.values()) == [(("SPN",),), (("b", "E", "t"),), (("b", "e", "t"),), (("m", "a1"),)]
    assert read_lexicon(write("New York\tN UW1 Y AO1 R K\n")) == {
        "new york": (("N", "UW", "Y", "AO", "R", "K"),)
    }
    with pytest.raises(FormatError, match="line 2: 'b' has no phones"):
        read_lexicon(write("a AH\nb\n"))
