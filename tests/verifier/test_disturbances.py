"""Only the password is judged: not a beep, a key or an echo, and not the words around it."""

import numpy as np
import pytest

from picasso import Verifier
from picasso.audio import RATE, disturbances, load, simulate
from picasso.errors import EnrolmentError

ENROLMENT = "client-1", "client-2", "client-3"


@pytest.fixture(scope="module")
def speech(demo):
    return lambda name: load(demo(name)).samples


@pytest.fixture(scope="module")
def verifier(tmp_path_factory, demo):
    with Verifier.open(tmp_path_factory.mktemp("store") / "clients.db", guarded=False) as opened:
        opened.enroll("alice", map(demo, ENROLMENT))
        yield opened


def joined(*parts):
    return np.concatenate(parts), RATE


@pytest.mark.parametrize("kind", ["beep", "key", "echo"])
def test_a_callers_line_does_not_let_an_impostor_in(verifier, shared, kind):
    verifier.enroll(kind, [shared(f"cases/{kind}-enrol{number}.flac") for number in (1, 2)])
    assert verifier.verify(kind, shared(f"cases/{kind}-impostor.flac"), limit=1).llr < 1


@pytest.mark.parametrize("last", [["7"], []], ids=["changed", "missing"])
def test_every_word_of_three_counts(verifier, corpora, last):
    def said(words, take):
        return joined(
            *(load(corpora / f"digits-ar/audio/ara01/ara01-{word}-{take:02}.flac").samples for word in words)
        )

    verifier.enroll("three", [said("482", take) for take in (1, 2, 3)], replace=True)
    assert verifier.verify("three", said("482", 4))
    assert verifier.verify("three", said(["4", "8", *last], 4), limit=1).reason == "phrase-mismatch"


def test_a_changed_last_word_is_not_accepted(verifier, shared):
    verifier.enroll("near", [shared(f"cases/near-enrol{number}.flac") for number in (1, 2, 3)])
    assert not verifier.verify("near", shared("cases/near-wrong.flac"), limit=1)


@pytest.mark.parametrize("name", ["said-twice", "words-first"])
def test_a_caller_who_says_more_is_not_rejected(verifier, corpora, shared, name):
    verifier.enroll(name, sorted((corpora / "telephone/audio/tel007").glob("*-wildfire-s1-*")))
    result = verifier.verify(name, shared(f"cases/{name}.flac"))
    assert result.decision != "reject" and result.phrase_llr > 0


@pytest.mark.parametrize("gap", [0.2, -0.2], ids=["apart", "overlapping"])
@pytest.mark.parametrize("kind", ["beep", "key", "chime", "echo"])
def test_a_sound_in_every_take_is_no_part_of_the_password(verifier, speech, kind, gap):
    rng = np.random.default_rng(1)
    sound = (
        simulate.change_speed(speech("client-wrong-phrase"), 0.8)
        if kind == "echo"
        else getattr(disturbances, kind)(rng)
    )

    def on_the_line(name):
        tracks = disturbances.beside(
            speech(name), sound, gap + rng.uniform(0, 0.05), -12 if kind == "echo" else -3, before=True
        )
        return sum(tracks), RATE

    verifier.enroll("bob", map(on_the_line, ENROLMENT), replace=True)
    assert verifier.verify("bob", on_the_line("client-4"))
    assert verifier.verify("bob", (speech("client-5"), RATE))
    assert verifier.verify("bob", on_the_line("impostor-1")).reason == "voice-mismatch"


def test_a_take_that_is_only_the_lines_sound_is_refused(verifier, speech):
    prompt = speech("client-wrong-phrase")
    takes = [joined(0.3 * prompt, speech(name)) for name in ENROLMENT[:2]]
    with pytest.raises(EnrolmentError) as raised:
        verifier.enroll("carol", [*takes, (0.3 * prompt, RATE)])
    # It is also a cut of the other takes, which is found first.
    assert [fault[:2] for fault in raised.value.faults] == [(2, "copy")]


def test_the_phrase_is_found_and_scored_as_if_it_were_alone(verifier, speech):
    before = speech("client-wrong-phrase")
    alone, among = (verifier.verify("alice", joined(*lead, speech("client-4"))) for lead in ((), (before,)))
    assert among.accepted and among.speaker_llr == pytest.approx(alone.speaker_llr, abs=1.5)
    assert (among.start, among.end) == pytest.approx(
        np.add((alone.start, alone.end), len(before) / RATE), abs=0.1
    )
    trace = verifier.trace("alice", joined(before, speech("client-4")))
    assert trace.frame_times[trace.ratios != 0].min() > len(before) / RATE


def test_the_clients_chatter_lends_no_voice_to_an_impostors_password(verifier, speech):
    result = verifier.verify("alice", joined(speech("client-wrong-phrase"), speech("impostor-1")), limit=1)
    assert result.reason == "voice-mismatch"
    assert result.speaker_llr < verifier.verify("alice", (speech("impostor-1"), RATE)).speaker_llr + 1.5


@pytest.mark.parametrize("right", ["client-4", "client-wrong-phrase"])
def test_a_list_of_guesses_is_asked_for_again_whether_or_not_one_is_right(verifier, speech, right):
    guess = speech("client-wrong-phrase")
    guesses = joined(guess, speech(right), guess, guess)
    result = verifier.verify("alice", guesses)
    assert (result.decision, result.reason) == ("repeat", "extra-speech")
    assert verifier.verify("alice", guesses, limit=1).decision == "reject"


def test_a_list_of_short_guesses_is_not_accepted_either(verifier, speech):
    syllable = np.pad(speech("client-wrong-phrase")[RATE // 2 :][: RATE // 4], RATE // 10)
    few, many = (
        verifier.verify("alice", joined(*[syllable] * count, speech("client-4"))) for count in (2, 6)
    )
    assert (few.reason, many.reason) == ("match", "extra-speech")


def test_a_take_by_another_person_is_refused(verifier, demo):
    with pytest.raises(EnrolmentError) as raised:
        verifier.enroll("carol", map(demo, ("client-1", "impostor-1", "client-2")))
    assert [fault[:2] for fault in raised.value.faults] == [(1, "other-voice")]


@pytest.mark.parametrize("rate", [RATE // 2, 2 * RATE])
def test_takes_at_a_wrong_rate_let_no_impostor_in(verifier, speech, rate):
    try:
        verifier.enroll("dan", [(speech(name), rate) for name in ENROLMENT], replace=True)
    except EnrolmentError as error:
        assert error.faults[0].code == "no-speech"
    else:
        assert not verifier.verify("dan", (speech("impostor-1"), rate), limit=1)
