from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from picasso.audio import RATE, load
from picasso.batch.cache import Cache
from picasso.corpus import Corpus, Utterance
from picasso.parallel import Workers
from picasso.scoring import Fusion, Regression
from picasso.training.calibration.callers import callers
from picasso.training.calibration.conditions import conditions, thinned
from picasso.training.calibration.held_out import hold_out
from picasso.training.calibration.joining import joined_by
from picasso.training.calibration.measuring import Bench, Measured, measure_conditions
from picasso.training.calibration.passwords import Start
from picasso.training.calibration.weighting import _weights, attempts_of


def corpus_of(sessions, gender="", takes=2):
    """Each speaker says one word a few times in each of so many sessions."""
    return Corpus(
        "calls",
        (
            Utterance(f"{who}{call}{take}", Path("unread.wav"), who, "word", str(call), gender)
            for who, count in sessions.items()
            for call in range(count)
            for take in range(takes)
        ),
    )


def condition(corpus, name):
    return next(each for each in conditions(corpus) if each.name == name)


def test_two_calls_enrol_and_only_a_later_one_tests():
    found = condition(corpus_of({"a": 3, "b": 3, "c": 2}), "two calls")
    enrolled = [[take.parts[0].id for take in takes] for takes in found.enrolments.values()]
    assert enrolled == [["a00", "a01", "a10", "a11"], ["b00", "b01", "b10", "b11"]]
    assert {trial.utterance for trial in found.trials} == {"a20", "a21", "b20", "b21"}


def impostors_that_count(gender):
    """Where a and b sound alike, and so do c and d; a and c less so, and the others not at all."""
    found = condition(corpus_of(dict.fromkeys("abcd", 2), gender), "plain")
    pairs = ["".join(sorted({trial.model[0], trial.utterance[0]})) for trial in found.trials]
    evidence = {"voice": np.array([{"ab": 0.5, "cd": 0.4, "ac": 0.3}.get(pair, 0) for pair in pairs])}
    weights = _weights(Measured(found, {"neural": evidence}))
    targets = np.array([trial.kind == "TC" for trial in found.trials])
    assert np.isclose(weights[targets].sum(), weights[~targets].sum())
    return {pair for pair, weight in zip(pairs, weights, strict=True) if weight and len(pair) == 2}


def test_only_alike_impostors_count_where_the_gender_is_unknown():
    assert impostors_that_count("") == {"ab", "cd", "ac"}
    assert len(impostors_that_count("f")) == 6


def test_no_attempt_is_longer_than_those_across_calls():
    calls = Measured(condition(corpus_of(dict.fromkeys("abc", 2)), "plain"), {})
    sitting = Measured(condition(corpus_of(dict.fromkeys("abc", 1), takes=7), "plain"), {})
    longest = [
        (attempts_of(measured, np.random.default_rng(0)) >= 0).sum(axis=1).max()
        for measured in ([sitting], [sitting, calls])
    ]
    assert longest == [3, 2]


def speakers_of(corpus):
    return {utterance.speaker for utterance in corpus.values()}


def test_children_and_speakers_of_several_sessions_are_held_out_first():
    corpus = corpus_of(dict.fromkeys("abcdef", 1) | dict.fromkeys("gh", 2), takes=4)
    aged = (replace(u, columns={"age": "9" if u.speaker in "ef" else "30"}) for u in corpus.values())
    assert [speakers_of(held) for held in hold_out([Corpus("calls", aged)])] == [{*"efgh"}]


def test_a_speaker_who_is_held_out_of_one_corpus_is_held_out_of_all():
    first = corpus_of(dict.fromkeys("abcd", 2) | dict.fromkeys("efgh", 1), takes=4)
    second = corpus_of(dict.fromkeys("abcd", 1) | dict.fromkeys("efgh", 2), takes=4)
    assert [speakers_of(held) for held in hold_out([first, second])] == [{*"abcd"}] * 2


def test_in_one_room_impostors_have_the_clients_line_and_on_other_lines_nobody_has():
    corpus = corpus_of(dict.fromkeys("abc", 2))
    for name, same in (("one room", True), ("other lines", False)):
        found = condition(corpus, name)
        assert {found.enrolments[t.model][0].line == found.tests[t.utterance].line for t in found.trials} == {
            same
        }


def test_long_passwords_are_also_fluent_in_talk_and_said_in_another_order():
    said = [
        Utterance(f"{who}{word}{take}", Path("unread.wav"), who, word)
        for who in "abc"
        for word in "vwxyz"
        for take in range(5)
    ]
    (phrases,) = (each for each in conditions(Corpus("words", said)) if each.name == "phrases")
    found = set()
    for trial in phrases.trials:
        take, test = phrases.enrolments[trial.model][0], phrases.tests[trial.utterance]
        enrolled, tested = ([part.text for part in each.parts] for each in (take, test))
        assert take.fluent == test.fluent and (trial.kind == "TW") == (enrolled != tested)
        assert test.parts[0].speaker not in {each.speaker for each in test.others}
        found.add((test.fluent, test.disturbance, tested == enrolled[::-1]))
    assert found >= {(True, "", False), (False, "", False), (False, "talk", False), (True, "", True)}


def test_thinning_keeps_a_few_trials_of_each_kind_for_each_model():
    found = thinned(condition(corpus_of(dict.fromkeys("abcde", 3), takes=3), "plain"), 3, 2)
    assert list(Counter((trial.model, trial.kind) for trial in found.trials).values()) == [2] * 6


def test_a_text_in_another_case_is_the_same_word_of_a_callers_vocabulary():
    texts = ["Open", "open", "OPEN", "open"] + ["close"] * 4 + ["stop"] * 4
    corpus = Corpus("c", (Utterance(str(n), Path(), "ann", text) for n, text in enumerate(texts)))
    assert [take.text for take in callers(corpus)["ann"].calls[0]] == ["open", "close", "stop"]


def test_an_enrolment_with_a_take_that_enroll_refuses_gives_no_trials(shipped, demo, tmp_path):
    soundfile.write(tmp_path / "clipped.wav", np.clip(100 * load(demo("client-1")).samples, -1, 1), RATE)
    firsts = {"fit": demo("client-1"), "unfit": tmp_path / "clipped.wav"}
    takes = [
        Utterance(f"{who}{number}", path, who, "word")
        for who, first in firsts.items()
        for number, path in enumerate([first, *(demo(f"client-{n}") for n in (2, 3, 4))])
    ]
    found, calibration = condition(Corpus("calls", takes), "plain"), shipped.calibration
    probe = Start.of(shipped.extractor, calibration.back_ends, calibration).probe
    bench = Bench(np.zeros(0, np.float32), Workers(), Cache())
    (measured,) = measure_conditions(probe._replace(transcribers=["neural"]), [found], bench)
    scored = np.isfinite(measured.evidence["neural"]["snr_db"])
    assert scored.tolist() == [trial.model.startswith("fit") for trial in found.trials]
    assert 0 < scored.sum() < len(scored)


@pytest.mark.parametrize(("shared", "scale"), [(0.0, 1.0), (1.0, 0.5)])
def test_a_new_voice_adds_its_own_ratio_and_what_was_known_counts_once(shipped, shared, scale):
    found = condition(corpus_of({f"{n}-": 2 for n in range(100)}, "f", takes=10), "plain")
    sides = np.array([1 if trial.kind == "TC" else -1 for trial in found.trials])
    ours, other = np.random.default_rng(0).normal(2 * sides, 2, (2, len(sides)))  # These are true ratios.
    evidence = {"ours": ours, "new": (shared * ours + (1 - shared) * other) / 10 + 0.3}
    fusion = Fusion(Regression.trusting("ours"), Regression.trusting("ours"))
    base = replace(shipped.calibration, transcriber="hmm", passwords={"hmm": fusion, "alisp": fusion})
    joined = joined_by("new", base, [Measured(found, {"hmm": evidence})])
    for name in "hmm", "alisp":
        weights = joined[name].speaker.checks[0].weights[:, 0]
        assert weights == pytest.approx(scale * np.array([10, 1, -3]), rel=0.25)
