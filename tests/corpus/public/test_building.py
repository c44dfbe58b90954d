"""Each source's rule, on a stand-in; and the lists, against those that the published figures rest on."""

import json
import shutil

import numpy as np
import pytest
import soundfile

from picasso.corpus import read_corpus, read_enrolments, read_trials
from picasso.corpus.public import SOURCES, MissingCorpusError, find_corpus, get_corpora, refuse_eval_speakers
from picasso.corpus.public.lists import public_lists
from picasso.corpus.public.telephone import plain_text


@pytest.fixture
def build(tmp_path):
    def run(name):
        (built,) = get_corpora([name], tmp_path / "into", copies=[tmp_path / "source"])
        refuse_eval_speakers(built.corpus)
        return read_corpus(built.folder)

    return run


@pytest.mark.parametrize("name", ["telephone", "words", "commands", "digits-ar", "digits-en"])
def test_the_lists_are_those_of_the_published_figures(corpora, name):
    corpus = read_corpus(corpora / name)
    enrolments, trials = public_lists(corpus.values())
    assert enrolments == read_enrolments(corpora / name / "enrol.tsv", corpus)
    assert [trial[:4] for trial in trials] == [
        trial[:4] for trial in read_trials(corpora / name / "trials.tsv")
    ]
    assert len(corpus) == SOURCES[name].size.utterances


def test_get_writes_a_corpus_once_and_says_that_a_part_is_a_part(digits, tmp_path, command, monkeypatch):
    monkeypatch.setenv("PICASSO_CORPORA", str(tmp_path / "into"))
    status, printed, errors = command("corpus", "get", "digits-en", "--from", digits)
    assert status == 0 and "20 utterances" in printed and "CC BY-SA" in printed and "only a part" in errors
    folder = tmp_path / "into" / "digits-en"
    corpus = read_corpus(folder)
    assert read_enrolments(folder / "enrol.tsv", corpus)["dig3-one"] == tuple(
        f"dig3-one-0{n}" for n in (1, 2, 3)
    )
    original = soundfile.read(digits / "recordings/1_lucas_0.wav")[0]
    assert np.array_equal(soundfile.read(corpus["dig3-one-01"].path)[0], original)

    (folder / "trials.tsv").write_text("edited")
    again = json.loads(command("corpus", "get", "digits-en", "--from", digits, "--json")[1])
    assert not again[0]["built"] and (folder / "trials.tsv").read_text() == "edited"
    assert command("corpus", "get", "digits-en", "--from", digits, "--replace")[0] == 0
    assert len(list(read_trials(folder / "trials.tsv"))) == 32


def test_mistakes_are_named_and_lose_nothing(digits, tmp_path, command):
    (tmp_path / "into/digits-en").mkdir(parents=True)
    (tmp_path / "into/digits-en/mine.txt").touch()
    for name, copy, message in [
        ("digits", digits, "choose from telephone"),
        ("digits-en", digits, "holds other files"),
        ("words", digits, "none of its files"),
        ("words", tmp_path / "absent", "no such folder"),
        ("words", digits / "recordings/0_george_0.wav", "no whole tar or zip"),
    ]:
        status, _, errors = command("corpus", "get", name, "--into", tmp_path / "into", "--from", copy)
        assert status == 2 and message in errors
    assert [path.name for path in tmp_path.glob("into/[a-z]*/*")] == ["mine.txt"]


def test_a_corpus_is_looked_for_in_four_places(tmp_path, monkeypatch, command):
    monkeypatch.setattr("picasso.corpus.public.finding._CHECKOUT", tmp_path)
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "data")
    monkeypatch.setenv("PICASSO_CORPORA", str(tmp_path / "named"))
    places = [tmp_path / place / "words" for place in ("given", "named", "shared/corpora", "data/corpora")]
    for place in [*places, tmp_path / "clone"]:
        place.mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "clone")
    for place in places:
        assert find_corpus("words", tmp_path / "given") == place
        (place / "CREDITS.txt").touch()  # as an interrupted build leaves it
    with pytest.raises(MissingCorpusError, match="`picasso corpus get words`"):
        find_corpus("words", tmp_path / "given")
    status, _, errors = command("corpus", "path", "words", "an4")
    assert status == 2 and "`picasso corpus get words an4`" in errors


def test_list_gives_each_corpus_its_size_licence_and_credit(command):
    rows = json.loads(command("corpus", "list", "--json")[1])
    assert [row["name"] for row in rows] == list(SOURCES)
    assert all(row["minutes"] and row["licence"] and row["credit"] for row in rows)
    assert "97 train and 30 eval speakers" in command("corpus", "list")[1]


def test_telephone_cuts_at_the_time_stamps_and_never_keeps_a_name(tmp_path, sound, build):
    said = {"000": "A Name", "001": "[click] Operator", "002": "done", "006": "{breath} Call the _Operator."}
    said["009"] = "such _Wildfires_"
    entries = []
    for call in ("00015", "00030", "00313", "99999"):  # two of tel044, who is eval; tel001; and nobody known
        for item, transcription in said.items():
            sound(tmp_path / f"source/calls/{call}/WUWII{call}_{item}.ulaw", 3, format="RAW", subtype="ULAW")
            entry = {"sessionNumber": call, "utteranceNumber": item, "transcription": transcription}
            entries.append(
                entry | {"startTime": 1, "endTime": 1.5, "gender": "female", "phonetype": "cellphone"}
            )
    (tmp_path / "source/data.json").write_text(json.dumps({"entries": entries}))
    words = build("telephone")
    calls = ("tel001-operator-s1", "tel044-operator-s1", "tel044-operator-s2")
    seconds = {f"{call}-{form}": length for call in calls for form, length in (("alone", 1.7), ("cut", 0.56))}
    assert {name: take.load().seconds for name, take in words.items()} == pytest.approx(seconds, abs=1e-3)

    sentences = build("telephone-sentences")
    assert sentences["tel001-operator-s1-sentence"].text == "call the operator"
    assert sentences["tel001-wildfire-s1-sentence"].columns["password"] == ""
    assert "tel044-operator-s1-sentence" not in sentences  # it holds an enrolment take
    trials = read_trials(tmp_path / "into/telephone-sentences/trials.tsv")
    assert [trial[:4] for trial in trials] == [
        ("tel044-operator", "tel044-operator-s2-sentence", "target", "TC")
    ]


@pytest.mark.parametrize("transcript", ["on (( )) now", "the O- operator", "room 4", "[buzz/ hello"])
def test_an_unclear_transcript_gives_no_text(transcript):
    assert plain_text(transcript) == ""


def test_the_unseen_arabic_words_are_kept_from_training(tmp_path, sound, build):
    for word in ("zero", "cancel", "zoom in"):
        for code in (27, 1):
            sound(tmp_path / f"source/dataset/{word}/{code:08}_NO_01.wav", rate=16000)
    assert list(build("digits-ar")) == ["ara01-0-01", "ara15-0-01"]
    assert list(build("commands-ar")) == ["ara15-ar_cancel-01"]
    more = build("commands-ar-more")
    assert list(more) == ["ara01-ar_zoom_in-01"]
    info = soundfile.info(more["ara01-ar_zoom_in-01"].path)
    assert (info.samplerate, info.frames, info.subtype) == (8000, 4000, "PCM_16")


def test_a_take_that_the_source_holds_twice_is_kept_once(tmp_path, demo):
    samples = soundfile.read(demo("client-1"))[0]
    (tmp_path / "cancel").mkdir()
    soundfile.write(tmp_path / "cancel/00000001_NO_01.wav", samples, 8000)
    soundfile.write(tmp_path / "cancel/00000001_NO_02.wav", samples[500:], 8000)
    (built,) = get_corpora(["commands-ar"], tmp_path / "into", copies=[tmp_path / "cancel"])
    assert list(built.corpus) == ["ara15-ar_cancel-01"] and built.dropped == {"copy": 1}


def test_the_unseen_mandarin_words_are_kept_from_training(tmp_path, sound, build, monkeypatch):
    from picasso.corpus.public.speakers import Speaker

    known = {"1": Speaker("words", "a", "train", ()), "2": Speaker("words", "wrd16", "eval", ())}
    monkeypatch.setattr("picasso.corpus.public.words.speaker_of", lambda _, code: known.get(code))
    for name in (
        f"{code}/{code}-{word}-{take}" for code in "123" for word in ("05", "06", "12") for take in (10, 11)
    ):
        sound(tmp_path / f"source/speech_data/{name}.wav")
    assert list(build("words")) == ["a-speech-10", "wrd16-speech-10"]
    assert list(build("words-zh")) == ["wrd16-zong3gong1-10"]
    assert list(build("words-more")) == ["a-bei3jing1-10", "a-bei3jing1-11", "a-speech-11"]


def test_speech_commands_drops_bad_clips_and_keeps_the_test_sets_speakers_apart(tmp_path, sound, build):
    source = tmp_path / "source"
    for code in ("03401e93", "0c40e715", "12345678"):  # cmd068, the eval speaker cmd203, and another
        for take in range(5):
            sound(source / f"go/{code}_nohash_{take}.wav")
        sound(source / f"_unknown_/cat_{code}_nohash_1.wav.wav")
    sound(source / "no/12345678_nohash_0.wav", 0.2)
    soundfile.write(source / "no/12345678_nohash_1.wav", np.zeros(8000), 8000)
    shutil.copy(source / "go/12345678_nohash_0.wav", source / "no/12345678_nohash_2.wav")
    (source / "no/12345678_nohash_3.wav").write_text("not audio")
    train = ["cat-02", "go-01", "go-02", "go-03", "go-04"]
    assert list(build("commands")) == [f"cmd068-{n}" for n in train] + [
        f"cmd203-go-0{n}" for n in range(1, 6)
    ]
    (built,) = get_corpora(["commands-more"], tmp_path / "into", copies=[source])
    assert list(built.corpus) == [f"cmd12345678-{name}" for name in train]
    assert built.dropped == {"short": 1, "silent": 1, "duplicate": 1, "unreadable": 1}


def test_librispeech_keeps_its_eval_readers_out_of_the_larger_part(tmp_path, sound, build):
    for part, reader in (
        ("train-clean-5", 460),
        ("train-clean-100", 460),
        ("train-clean-100", 19),
        ("dev-clean", 84),
    ):
        chapter = tmp_path / f"source/LibriSpeech/{part}/{reader}/1234"
        sound(chapter / f"{reader}-1234-0000.flac")
        (chapter / f"{reader}-1234.trans.txt").write_text(f"{reader}-1234-0000 IT'S SO\n")
    (tmp_path / "source/LibriSpeech/SPEAKERS.TXT").write_text(";ID |SEX\n19   | F | x\n84   | M | x\n")
    rows = [
        (take.speaker, take.split, take.gender, take.session, take.text)
        for name in ("librispeech", "librispeech-100", "librispeech-more")
        for take in build(name).values()
    ]
    readers = [("lib460", "eval", ""), ("lib19", "train", "f"), ("lib84", "train", "m")]
    assert rows == [(*reader, "1234", "it's so") for reader in readers]


def test_the_other_sources_are_labelled(tmp_path, sound, build):
    source = tmp_path / "source"
    texts = {
        "etc/an4_test.transcription": "<s> GO ON </s> (an406-fcaw-b)\n",
        "etc/an4.dic": "GO G OW\n",
        "train/text": "000010011\tWE CALL\n",
        "train/spk2age": "0001\t6\n",
        "en/validated.tsv": 'client_id\tpath\tsentence\tgender\nab\tcommon_voice_en_1.mp3\t"Hi, you\tmale\n',
    }
    for name, text in texts.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text)
    for name in (
        "wav/an4test_clstk/fcaw/an406-fcaw-b.wav",
        "WAVE/SPEAKER0001/000010011.WAV",
        "002 - Rain/1-1-A.ogg",
    ):
        sound(source / name)
    sound(source / "en/clips/common_voice_en_1.mp3")
    sound(source / "background_noise/boiler.wav", 61)
    sound(source / "devices/microphones/Sony.wav", 0.01)
    sound(source / "devices/voxengo/Closed.wav")
    for name, wanted in {
        "an4": {"speaker": "fcaw", "text": "go on", "gender": "f", "split": "eval"},
        "speechocean": {"speaker": "oce0001", "text": "we call", "age": "6"},
        "common-voice": {"speaker": "cvab", "text": "hi you", "gender": "m", "language": "en"},
        "esc-10": {"sound": "rain"},
        "responses": {"utterance": "microphone-Sony"},
        "noise": {"path": "boiler.flac", "split": "eval"},
    }.items():
        (take,) = build(name).values()
        assert wanted.items() <= take.columns.items()
    assert take.load().seconds == 60
    assert (tmp_path / "into/an4/lexicon.txt").read_text() == "GO G OW\n"


def test_the_wide_band_is_kept_where_the_source_has_it(digits, tmp_path, sound, command):
    original = sound(digits / "SPEAKER0001/000010011.WAV", rate=16000, format="WAV")
    (digits / "train").mkdir()
    (digits / "train/text").write_text("000010011 WE CALL IT BEAR\n")
    get = "corpus", "get", "speechocean", "digits-en", "--from", digits, "--into", tmp_path / "into", "--json"
    assert [row["rate"] for row in json.loads(command(*get, "--rate", 16000)[1])] == [16000, 8000]
    (take,) = read_corpus(tmp_path / "into/speechocean").values()
    assert np.array_equal(soundfile.read(take.path, dtype="int16")[0], original)
    assert "is at 16000 Hz" in command(*get)[2]
    assert "8000 or 16000" in command(*get, "--rate", 44100)[2]
