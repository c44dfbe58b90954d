from collections import Counter
from itertools import product
from pathlib import Path

import pytest

from picasso.corpus import Utterance, make_trials, read_corpus, read_enrolments, read_trials
from picasso.errors import SettingError


def utterances(speakers=4, texts=("go", "stop"), takes=6, sessions=("1",)):
    return {
        (name := f"{s}/{text}/{session}/{take}"): Utterance(
            name, Path(name), f"s{s}", text, session, "fm"[s % 2]
        )
        for s, text, session, take in product(range(speakers), texts, sessions, range(takes))
    }


@pytest.mark.parametrize("texts", [("go",), ("go", "stop", "left")])
def test_without_a_cap_every_pair_of_one_gender_is_tried(texts):
    corpus = utterances(texts=texts)
    enrolments, trials = make_trials(corpus, nontargets=1000)
    assert enrolments["s0-go"] == ("0/go/1/0", "0/go/1/1", "0/go/1/2")
    expected = []
    for (model, takes), test in product(enrolments.items(), corpus.values()):
        client = corpus[takes[0]]
        kind = "IT"[client.speaker == test.speaker] + "WC"[client.text == test.text]
        if test.gender == client.gender and test.id[-1] in "345":
            expected.append((model, test.id, "target" if kind == "TC" else "nontarget", kind))
    assert sorted(trial[:4] for trial in trials) == sorted(expected)


def test_the_cap_and_the_seed():
    corpus = utterances(speakers=30)
    _, trials = make_trials(corpus, nontargets=2)
    assert Counter(trial.kind for trial in trials) == {"TC": 180, "IC": 120, "TW": 120, "IW": 120}
    assert trials == make_trials(corpus, nontargets=2)[1] != make_trials(corpus, nontargets=2, seed=1)[1]


def test_a_speaker_is_never_tested_on_the_enrolment_session():
    corpus = utterances(takes=4, sessions=("10", "2"))
    enrolments, trials = make_trials(corpus)
    assert {corpus[take].session for takes in enrolments.values() for take in takes} == {"2"}
    assert {corpus[trial.utterance].session for trial in trials if trial.kind[0] == "T"} == {"10"}


def test_a_reserve_keeps_the_trials_while_the_takes_vary():
    lists = [make_trials(utterances(takes=7), takes=takes, reserve=5, nontargets=3) for takes in (2, 3, 5)]
    assert [len(enrolments["s0-go"]) for enrolments, _ in lists] == [2, 3, 5]
    assert lists[0][1] == lists[1][1] == lists[2][1]


def test_too_few_takes():
    assert len(make_trials(utterances(takes=3))[0]["s0-go"]) == 2
    with pytest.raises(SettingError, match="no speaker has 3 takes"):
        make_trials(utterances(takes=3), min_takes=3)
    with pytest.raises(SettingError, match="reserve"):
        make_trials(utterances(), takes=3, reserve=2)


def test_the_telephone_protocol_is_reproduced(corpora):
    corpus = read_corpus(corpora / "telephone")
    given = read_enrolments(corpora / "telephone/enrol.tsv", corpus)
    listed = read_trials(corpora / "telephone/trials.tsv", corpus=corpus, enrolments=given)
    enrolments, trials = make_trials(corpus.select(split="eval"))
    assert enrolments == given
    assert {trial[:4] for trial in listed if trial.kind == "TC"} <= {trial[:4] for trial in trials}
