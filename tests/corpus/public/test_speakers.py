from dataclasses import replace
from pathlib import Path

import pytest

from picasso.corpus import Corpus, Utterance, read_corpus
from picasso.corpus.public import refuse_eval_speakers
from picasso.errors import SettingError

SHARED = ["telephone", "words", "commands", "digits-ar", "digits-en", "an4", "librispeech"]


def corpus_of(*takes):
    return Corpus(
        "mine", [Utterance(f"u{n}", Path(path), who, split=s) for n, (path, who, s) in enumerate(takes)]
    )


@pytest.mark.parametrize(
    ("evaluated", "trained", "who"),
    [
        ("calls/00175/WUWII00175_007.ulaw", "calls/00313/WUWII00313_007.ulaw", "tel044"),
        ("up/00000001_NO_06.wav", "up/00000027_NO_06.wav", "ara15"),
        ("bed/0c40e715_nohash_0.wav", "bed/03401e93_nohash_0.wav", "cmd203"),
        ("7_theo_40.wav", "7_theodora_40.wav", "dig5"),
        ("cen8-fcaw-b.sph", "cen8-fash-b.sph", "fcaw"),
        ("460-172359-0001.flac", "1460-138289-0001.flac", "lib460"),
    ],
)
def test_an_eval_speaker_is_known_by_the_sources_own_file_names(evaluated, trained, who):
    refuse_eval_speakers(corpus_of((trained, "x", "train"), (evaluated, "y", "eval")))
    for split in ("train", ""):
        with pytest.raises(SettingError, match=f"'u1' is by the eval speaker {who} ") as refusal:
            refuse_eval_speakers(corpus_of((trained, "x", split), (evaluated, "y", split)))
    assert refusal.value.code == "eval-speaker"


def test_a_label_counts_only_if_it_cannot_be_chance():
    refuse_eval_speakers(corpus_of(("a.wav", "460", ""), ("b.wav", "george", ""), ("c.wav", "00000001", "")))
    for speaker in ("0c40e715", "WRD16"):
        with pytest.raises(SettingError):
            refuse_eval_speakers(corpus_of(("a.wav", speaker, "")))


def test_a_corpus_may_not_train_on_its_own_eval_speaker():
    with pytest.raises(SettingError, match="'ann' of this corpus"):
        refuse_eval_speakers(corpus_of(("a.wav", "ann", "train"), ("b.wav", "ann", "eval")))


@pytest.mark.parametrize("name", SHARED)
def test_real_corpora_pass_and_each_of_their_eval_speakers_is_known(corpora, name):
    corpus = read_corpus(corpora / name)
    refuse_eval_speakers(corpus)
    for take in {take.speaker: take for take in corpus.select(split="eval").values()}.values():
        with pytest.raises(SettingError, match=take.speaker):
            refuse_eval_speakers(Corpus("copy", [replace(take, split="train")]))
