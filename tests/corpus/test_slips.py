"""A slip in a fixed word, or one list given in another's place, is an error that says where."""

import pytest

from picasso.corpus import read_corpus, read_enrolments, read_scores, read_trials, scan_folder
from picasso.errors import FormatError

MANIFEST = "utterance path speaker\na1 a1.wav ann\na2 a2.wav ann\nb1 b1.wav bob\nb2 b2.wav bob\n"


def trials(path):
    return list(read_trials(path))


@pytest.mark.parametrize(
    ("read", "header", "good", "slip"),
    [
        *((read_corpus, "utterance,path,split", "Train", each) for each in ("train.", "trian", "train2", "")),
        (read_corpus, "utterance,path,gender", "f", "femal"),
        (trials, "model,utterance,kind", "tc", "TC."),
        (trials, "model,utterance,side", "B", "b."),
        (read_scores, "model,utterance,llr,label", "1,target", "1,targt"),
        (read_scores, "model,utterance,llr,label,kind", "1,imp,IC", "1,imp,1C"),
        (read_scores, "model,utterance,llr,label,decision", "1,imp,Reject", "1,imp,acept"),
        (read_scores, "model,utterance,llr,label,gender", "1,imp,M", "1,imp,mm"),
        (read_scores, "model,utterance,llr,label,side", "1,imp,a", "1,imp,c"),
    ],
)
def test_an_unknown_word_is_refused_with_its_line(write, read, header, good, slip):
    with pytest.raises(FormatError, match=f"line 3: .*{header.split(',')[-1]}"):
        read(write(f"{header}\nm,a,{good}\nn,b,{slip}\n"))


def test_other_spellings_and_columns_of_ones_own_are_kept(write):
    rows = "a,a,Training,W,sung\nb,b,dev2,n/a,Read\nc,c,test-other,non-binary,\n"
    corpus = read_corpus(write("utterance,path,split,gender,kind\n" + rows))
    found = [(take.split, take.gender) for take in corpus.values()]
    assert found == [("train", "f"), ("dev2", ""), ("test-other", "other")]
    assert list(corpus.select(kind="sung")) == ["a"]


def test_calibrate_and_a_kaldi_directory_name_the_slip(write, command, tmp_path):
    manifest = write("utterance path split\na a.wav train\nb b.wav train.\n")
    assert "line 3: the split 'train.'" in command("calibrate", manifest, "--out", tmp_path / "out")[2]
    write("a a.wav\n", "data/wav.scp"), write("a ann\n", "data/utt2spk")
    with pytest.raises(FormatError, match="spk2gender, line 1: the gender 'g'"):
        read_corpus(write("ann g\n", "data/spk2gender").parent)


@pytest.mark.parametrize(
    "listed",
    [
        "model utterance label\nann a2 target\nann b2 nontarget\n",
        "model utterance kind\nann a2 TC\nann b2 IC\n",
        "model utterance llr\nann a2 3.5\n",
        "model utterance\nann a2\nann b2\nbob b2\n",
        "ann a2\nann b2\nbob b2\n",
    ],
)
def test_trials_are_not_taken_for_enrolments(write, listed):
    with pytest.raises(FormatError, match="give the enrolment list"):
        read_enrolments(write(listed, "trials"), read_corpus(write(MANIFEST)))


def test_enrolments_are_not_taken_for_trials_nor_trials_for_scores(write):
    corpus, listed = read_corpus(write(MANIFEST)), write("model utterance\nann a1\nbob b1\n", "enrol")
    with pytest.raises(FormatError, match="give the trial list"):
        list(read_trials(listed, corpus=corpus, enrolments=read_enrolments(listed, corpus)))
    listed = write("1 a1 a2\n0 a1 b2\n", "voxceleb")
    with pytest.raises(FormatError, match="as a trial list does"):
        read_scores(listed, trials=listed)


def test_a_model_that_is_spelled_in_two_cases_is_not_split_in_silence(write):
    corpus = read_corpus(write(MANIFEST))
    with pytest.raises(FormatError, match="line 3: the models 'ann' and 'ANN' differ only in letter case"):
        read_enrolments(write("model utterance\nann a1\nANN a2\n", "enrol.txt"), corpus)
    assert list(read_enrolments(write("model utterance\nm a1\nM b1\n", "enrol.txt"), corpus)) == ["m", "M"]


def test_texts_that_differ_in_blanks_or_case_are_one_phrase(write):
    corpus = read_corpus(write("utterance,path,text\na,a.wav,open\xa0sesame\nb,b.wav,Open  Sesame\n"))
    assert [take.text for take in corpus.values()] == ["open sesame", "Open Sesame"]
    assert {take.phrase for take in corpus.values()} == {"open sesame"}


def test_a_recording_in_place_of_a_corpus_is_named_as_one(demo):
    with pytest.raises(FormatError, match=r"is a recording.*corpus scan"):
        read_corpus(demo("client-1"))


def test_a_take_with_another_audio_suffix_is_reported_as_left_out(write):
    for name in ("ann_1.wav", "ann_2.m4a", "notes.txt"):
        folder = write("", name).parent
    assert scan_folder(folder, "{speaker}_{take}.wav").unmatched == ("ann_2.m4a",)
    assert len(scan_folder(folder, "{speaker}_{take}.*").corpus) == 2
