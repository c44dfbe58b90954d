import json
import shutil
from collections import Counter
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
import soundfile

from picasso import PicassoError, Verifier
from picasso.audio import RATE, load
from picasso.client.updating import Updating
from picasso.client.words import Said
from picasso.engine.draft import Draft
from picasso.engine.judge import Judge
from picasso.engine.updates import learn_vouched
from picasso.scoring.fusion import against_other_strings
from picasso.scoring.prompted import WORD_SIGNS
from picasso.world import Take
from picasso.world.digits import DIGITS, read_digits
from picasso.world.strings import Answer

CLIENT, OTHER = "ara01", "ara05"
STRINGS = [("01234", 1), ("56789", 1), ("97531", 2), ("86420", 2), ("40826", 3), ("73915", 3)]


@pytest.fixture(scope="module")
def say(corpora):
    """A speaker's takes of some digits, end to end. Each take is a second long."""

    def joined(digits, take, speaker=CLIENT):
        paths = [corpora / f"digits-ar/audio/{speaker}/{speaker}-{digit}-{take:02}.flac" for digit in digits]
        parts = [load(path).samples[:RATE] for path in paths]
        return np.concatenate([np.pad(part, (0, RATE - len(part))) for part in parts]), RATE

    return joined


@pytest.fixture(scope="module")
def enrolled(say, tmp_path_factory):
    path = tmp_path_factory.mktemp("prompted") / "clients.db"
    with Verifier.open(path, guarded=False) as verifier:
        done = verifier.enroll_prompted("amal", [(say(text, take), text) for text, take in STRINGS])
    assert (done.digits, done.advice) == (dict.fromkeys(DIGITS, 3), None)
    return path


@pytest.fixture
def verifier(enrolled, tmp_path):
    with Verifier.open(shutil.copy(enrolled, tmp_path), guarded=False) as opened:
        yield opened


@pytest.mark.parametrize("text", ["4 7 0", "470", "Four, seven, ZERO.", "4-7-0", "٤٧٠", "four 70"])
def test_digits_are_read_however_they_are_written(text):
    assert read_digits(text) == ("4", "7", "0")


@pytest.mark.parametrize("text", ["", " ?", "forty", "4 7 x", 470])
def test_a_text_that_is_not_digits_is_refused(text):
    with pytest.raises(PicassoError):
        read_digits(text)


def test_the_ratio_of_a_string_is_that_of_every_wrong_string_enumerated():
    words = np.array([4.0, -1.0, 7.0, 0.5])
    wrongs = np.array(list(product([0, 1], repeat=4))[1:])
    priors = np.where(wrongs, 0.3, 0.7).prod(axis=1)
    assert against_other_strings(words, 0.3) == pytest.approx(
        -np.log(priors @ np.exp(-wrongs @ words) / priors.sum())
    )
    assert np.isfinite([against_other_strings(np.full(4000, llr), 0.3) for llr in (-900.0, 900.0)]).all()


def test_words_that_fit_well_do_not_make_up_for_an_added_one(shipped):
    right = dict(
        zip(
            (*WORD_SIGNS, "voice", "taught", "voice_whole", "taught_whole"),
            np.tile([10.0, 10, 10, 15, 1, 0, 0, 0, 0, 0, 0, 40, 0.9, 0.8, 0.7, 0.7], (5, 1)).T,
            strict=True,
        )
    )
    assert shipped.calibration.prompts(right).total > 4
    longer = shipped.calibration.prompts(right | {"added": np.full(5, 5.0)})
    assert longer.phrase < shipped.calibration.prompts(right).phrase - 2
    right["unexplained"][-1] = right["surplus"][-1] = right["other_speech"][-1] = 0.5
    right["other_word"][-1] = 4
    assert shipped.calibration.prompts(right).total < 2


def test_embedded_training_finds_the_digits_without_time_marks(shipped, say):
    takes = [Said(Answer(shipped.extractor, load(say(text, take))), tuple(text)) for text, take in STRINGS]
    words = Draft(shipped.extractor, takes, transcriber=shipped.calibration.transcriber).pieces
    for digit in DIGITS:
        alone = [Take.of(shipped.extractor, load(say(digit, take))).speech_seconds for take in (1, 2, 3)]
        assert [piece.own.speech_seconds for piece in words[digit]] == pytest.approx(alone, abs=0.2)


def test_a_take_is_limited_by_its_seconds_and_not_by_its_digits(verifier, say):
    text = "0123456789" * 4 + "0"
    assert len(verifier.verify("amal", say(text, 5), prompt=text, limit=1).digits) == 41
    assert verifier.verify("amal", say("47", 5), prompt="47" * 50_000).reason == "too-short"


def test_the_right_answer_is_accepted_with_each_digits_time(verifier, say):
    result = verifier.verify("amal", say("47029", 5), prompt="four seven oh 2 9")
    assert result.accepted
    assert [each.digit for each in result.digits] == list("47029")
    assert [int((each.start + each.end) / 2) for each in result.digits] == [0, 1, 2, 3, 4]
    trace = verifier.trace("amal", say("47029", 5), prompt="47029")
    assert trace.units == [(each.digit, each.start, each.end) for each in result.digits]
    assert (np.diff(trace.frame_times) > 0).all()


def test_a_loud_digit_does_not_hide_the_others(verifier, say):
    samples, _ = say("47129", 5)
    samples[RATE:] *= 0.06
    result = verifier.verify("amal", (samples, RATE), prompt="47129")
    assert result.accepted
    assert [int((each.start + each.end) / 2) for each in result.digits] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("said", ["83615", "47059", "27049", "4702", "0123456789" * 3])
def test_the_clients_own_wrong_answer_is_rejected(verifier, say, said):
    result = verifier.verify("amal", say(said, 5), prompt="47029", limit=1)
    assert (result.decision, result.reason) == ("reject", "phrase-mismatch")


def test_a_digit_too_many_is_not_accepted_and_one_weak_digit_is_asked_for_again(verifier, say):
    assert not verifier.verify("amal", say("470329", 5), prompt="47029", limit=1)
    result = verifier.verify("amal", say("47059", 5), prompt="47029")
    assert (result.decision, result.reason) == ("repeat", "unclear")


def test_the_wrong_digit_is_the_one_with_the_lowest_ratio(verifier, say):
    digits = verifier.verify("amal", say("47059", 5), prompt="47029").digits
    assert min(digits, key=lambda each: each.phrase_llr) is digits[3]


def test_another_voice_and_silence_are_not_accepted(verifier, say):
    assert verifier.verify("amal", say("47029", 5, OTHER), prompt="47029", limit=1).decision == "reject"
    assert verifier.verify("amal", (np.zeros(RATE), RATE), prompt="47029").reason == "no-speech"
    assert not verifier.verify("amal", say("4", 5), prompt="4702947029")


def test_a_prompt_is_never_guessed_or_ignored(verifier, say, demo):
    with pytest.raises(PicassoError, match="give the digits"):
        verifier.verify("amal", say("47029", 5))
    verifier.enroll("alice", [demo("client-1"), demo("client-2")])
    with pytest.raises(PicassoError, match="leave out the prompt"):
        verifier.verify("alice", demo("client-3"), prompt="47029")
    with pytest.raises(PicassoError, match="has a password"):
        verifier.prompt("alice")


def test_prompts_are_spread_evenly_and_no_digit_follows_itself(verifier):
    prompts = [verifier.prompt("amal", digits=40).split() for _ in range(50)]
    assert all(a != b for prompt in prompts for a, b in pairwise(prompt))
    counts = Counter(digit for prompt in prompts for digit in prompt)
    assert all(110 < counts[digit] < 290 for digit in DIGITS)  # 200 ± 7σ


def test_enrolment_names_missing_digits_copies_and_a_wrong_text(verifier, say):
    takes = [(say(digit, take), digit) for take in (1, 2, 3) for digit in DIGITS]
    with pytest.raises(PicassoError, match=r"missing.*: 3 8;"):
        verifier.enroll_prompted("new", [take for take in takes if take[1] not in "38"])
    with pytest.raises(PicassoError, match="take 31: is the same recording as take 5"):
        verifier.enroll_prompted("new", [*takes, takes[4]])
    with pytest.raises(PicassoError, match=r"take 31: (its 2 is unlike|does not say 2)"):
        verifier.enroll_prompted("new", [*takes, (say("5", 4), "2")])
    assert [client.name for client in verifier.clients()] == ["amal"]


def test_the_networks_keep_their_view_of_whole_strings_and_updates_add_to_it(shipped, say):
    def said(text, take):
        return Said(Answer(shipped.extractor, load(say(text, take))), tuple(text))

    voiceprint = Draft(shipped.extractor, [said(*each) for each in STRINGS], transcriber="neural").voiceprint
    answer, judge = said("47029", 5), Judge(shipped, voiceprint)
    whole, by_words = (
        each.strings.measure(*answer).evidence["taught_whole"][0]
        for each in (judge, Judge(shipped, replace(voiceprint, strings={})))
    )
    assert whole > by_words + 0.02
    updated = learn_vouched(judge, voiceprint, [answer], Updating()).voiceprint
    assert [each.strings["taught"].count for each in (voiceprint, updated)] == [
        len(STRINGS),
        len(STRINGS) + 1,
    ]


def test_updates_teach_the_digits_that_were_said_in_the_same_space(verifier, say):
    before, size = verifier.verify("amal", say("47029", 5), prompt="47029"), verifier.client("amal").size
    untouched = verifier.verify("amal", say("135", 5), prompt="135").digits
    with pytest.raises(PicassoError, match="does not say the digits 4 7 0 2 9"):
        verifier.update("amal", [say("47059", 5)], prompt="47029")
    done = verifier.update_prompted("amal", [(say("47029", 5), "47029")])
    assert (done.added, done.takes, verifier.client("amal").size) == (1, 3.5, size)
    assert verifier.verify("amal", say("47029", 5), prompt="47029").speaker_llr > before.speaker_llr
    after = verifier.verify("amal", say("135", 5), prompt="135").digits
    assert [each.speaker_llr for each in after] == [each.speaker_llr for each in untouched]


def test_the_commands_and_score_give_one_llr(command, say, tmp_path):
    for name, (text, take) in {**dict(enumerate(STRINGS)), "answer": ("47029", 5)}.items():
        soundfile.write(tmp_path / f"{name}.wav", *say(text, take))
    rows = [f"{number}\t{number}.wav\t{text}\n" for number, (text, _) in enumerate(STRINGS)]
    (tmp_path / "takes.tsv").write_text("".join(["utterance\tpath\ttext\n", *rows]))
    (tmp_path / "utterances.tsv").write_text(
        "".join(["utterance\tpath\ttext\n", *rows, "answer\tanswer.wav\t\n"])
    )
    (tmp_path / "enrol.tsv").write_text("model\tutterance\n" + "".join(f"m\t{n}\n" for n in range(6)))
    (tmp_path / "trials.tsv").write_text("model\tutterance\tprompt\nm\tanswer\t47029\nm\tanswer\t4 7 yes\n")

    assert command("enroll", "amal", "--prompted", tmp_path / "takes.tsv")[0] == 0
    assert len(read_digits(command("prompt", "amal")[1])) == 5
    assert command("verify", "amal", tmp_path / "answer.wav")[0] == 2
    status, output, _ = command(
        "verify", "amal", tmp_path / "answer.wav", "--prompt", "4 7 0 2 9", "--json", "--unguarded"
    )
    assert (status, len(json.loads(output)["digits"])) == (0, 5)

    lists = [
        "--enrol",
        tmp_path / "enrol.tsv",
        "--trials",
        tmp_path / "trials.tsv",
        "--out",
        tmp_path / "s.tsv",
    ]
    assert command("score", tmp_path, "--mode", "prompted", *lists)[0] == 0
    _, right, unknown = (line.split("\t") for line in (tmp_path / "s.tsv").read_text().splitlines())
    assert float(right[3]) == json.loads(output)["llr"]
    assert (unknown[3], unknown[6]) == ("-inf", "word-not-enrolled")
    (tmp_path / "trials.tsv").write_text("model\tutterance\nm\tanswer\n")
    assert "has no prompt" in command("score", tmp_path, "--mode", "prompted", *lists)[2]
