"""An enrolment of digits needs one person, who says the digits that were asked for."""

import numpy as np
import pytest

from picasso.audio import RATE, Recording, load
from picasso.engine import enrolling
from picasso.engine.inputs import load_strings
from picasso.engine.judge import Judge
from picasso.errors import EnrolmentError
from picasso.world.strings import Answer

STRINGS = ["01234", "56789", "97531", "86420", "40826", "73915"]
WORDS = ["open", "close", "print", "process", "project"]


@pytest.fixture(scope="module")
def say(corpora):
    def joined(texts, take, speaker="ara01"):
        folder = corpora / ("digits-ar" if speaker.startswith("ara") else "words") / "audio" / speaker
        parts = [load(folder / f"{speaker}-{text}-{take:02}.flac").samples for text in texts]
        return Recording(np.concatenate([np.pad(part, (0, RATE // 10)) for part in parts]))

    return joined


@pytest.fixture(autouse=True)
def _fixed_prompts(monkeypatch):
    monkeypatch.setattr(enrolling, "_prompts", lambda: list(map(tuple, STRINGS)))


def answer_all(model, answer, count):
    """The steps of a session whose prompts `answer(number, digits)` answers, and its client."""
    state, steps, enrolled = enrolling.start(model, "prompted"), [], None
    while len(steps) < count and not enrolled:
        state, enrolled = enrolling.add(model, state, answer(len(steps), state.step.prompt.split()))
        steps.append(state.step)
    return steps, enrolled


def test_two_people_who_answer_by_turns_must_start_again(shipped, say):
    steps, enrolled = answer_all(
        shipped, lambda n, digits: say(digits, 1 + n // 2, ("ara01", "ara05")[n % 2]), 6
    )
    assert (enrolled, steps[-1].reason, steps[-1].takes_needed, steps[-1].kept) == (
        None,
        "other-voice",
        6,
        (),
    )


def test_the_one_take_of_another_person_is_named(shipped, say):
    takes = [(say(text, 1 + n // 2, "ara05" if n == 3 else "ara01"), text) for n, text in enumerate(STRINGS)]
    with pytest.raises(EnrolmentError) as raised:
        enrolling.from_strings(shipped, "", load_strings(shipped.extractor, takes))
    assert [fault[:2] for fault in raised.value.faults] == [(3, "other-voice")]


def test_two_people_who_share_no_digit_are_refused_too(shipped, say):
    takes = [(say(d, n, "ara01" if d < "5" else "ara05"), d) for d in "0123456789" for n in (1, 2)]
    with pytest.raises(EnrolmentError, match="not the same voice"):
        enrolling.from_strings(shipped, "", load_strings(shipped.extractor, takes))


def test_a_take_without_digits_does_not_count(shipped, say):
    def answer(number, digits):
        return say(digits, (1 + number) // 2) if number else say(WORDS, 1, "wrd01")

    steps, enrolled = answer_all(shipped, answer, 7)
    assert (steps[0].reason, steps[0].takes_needed, steps[0].prompt) == ("other-text", 6, "0 1 2 3 4")
    assert enrolled and steps[-1].kept == (2, 3, 4, 5, 6, 7)

    takes = [
        (say(d, n) if (d, n) != ("4", 2) else say(["project"], 1, "wrd01"), d)
        for d in "0123456789"
        for n in (1, 2, 3)
    ]
    with pytest.raises(EnrolmentError) as raised:
        enrolling.from_strings(shipped, "", load_strings(shipped.extractor, takes))
    assert (13, "other-text") in [fault[:2] for fault in raised.value.faults]


def test_in_an_unknown_language_each_digit_is_asked_for_alone(shipped, say):
    """Arabic digits under other digits' names are such a language."""

    def foreign(digits, take):
        return say([str((int(digit) + 3) % 10) for digit in digits], take)

    steps, enrolled = answer_all(
        shipped, lambda n, digits: foreign(digits, 1 if 2 <= n < 12 else 2 + n % 8), 20
    )
    assert [step.reason for step in steps[:2]] == ["other-text", "unknown-text"]
    assert [step.prompt for step in steps[1:11]] == list("0123456789")
    judge = Judge(shipped, enrolled.voiceprint)
    right, wrong = (
        judge.hear(Answer(shipped.extractor, foreign(said, 10)), "47029") for said in ("47029", "47059")
    )
    assert right.judgement.llr > 2.3 > wrong.judgement.llr


def test_a_piece_of_a_string_with_no_sound_can_be_kept_between_takes(shipped):
    piece = Answer(shipped.extractor, Recording(np.zeros(RATE // 10, np.float32))).take
    kept = piece.kept(piece)
    assert (len(kept.frames), kept.repetition) == (0, 0.0)
