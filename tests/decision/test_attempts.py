from pathlib import Path

import numpy as np
import pytest

from picasso import Verifier
from picasso.audio import RATE, Recording
from picasso.batch.system import System
from picasso.corpus import Corpus, Utterance, make_trials
from picasso.engine.judge import Judge
from picasso.experiment.attempts import Listener, Noise, Script, write_scripts

WHITE = np.random.default_rng(0).standard_normal(10 * RATE).astype(np.float32)


@pytest.mark.parametrize(("one_call", "length"), [(True, 2), (False, 3)])
def test_a_script_is_one_callers_different_takes_and_none_that_enrolled(one_call, length):
    labels = [(speaker, text, call) for speaker in "ab" for text in "xy" for call in "123"]
    corpus = Corpus("c", (Utterance(f"{each}{n}", Path(), *each) for each in labels for n in range(2)))
    enrolments, trials = make_trials(corpus)
    scripts = write_scripts(corpus, enrolments, trials, one_call=one_call)
    for trial, (model, kind, takes) in zip(trials, scripts, strict=True):
        assert (model, kind, takes[0].id) == (trial.model, trial.kind, trial.utterance)
        assert len({take.id for take in takes} - {*enrolments[model]}) == len(takes)
        assert len({(take.speaker, take.text, one_call and take.session) for take in takes}) == 1
        assert len(takes) == length


def test_each_take_gets_its_own_noise_within_the_range():
    tone = Recording(np.sin(np.arange(RATE, dtype=np.float32)) / 10, "tone")
    noise = Noise(WHITE, 5, 55)
    added = [noise.add_to(tone, name=str(n)).samples - tone.samples for n in (0, *range(1000))]
    snr_db = 10 * np.log10(0.005 / np.var(added, axis=1))
    assert np.array_equal(added[0], added[1])
    assert np.percentile(snr_db, [0, 25, 75, 100]) == pytest.approx([5, 17.5, 42.5, 55], abs=2.5)


@pytest.mark.parametrize("snr_db", [0, 6, 12, 50])
def test_playing_a_script_gives_what_verify_gives(shipped, demo, tmp_path, snr_db):
    takes = [Utterance(f"client-{n}", demo(f"client-{n}")) for n in range(1, 6)]
    noise = Noise(WHITE, snr_db, snr_db)
    listener = Listener(shipped, {"alice": Judge(shipped, System(shipped).voiceprint(takes[:3]))}, noise)
    with Verifier.open(tmp_path / "clients.db", guarded=False) as verifier:
        verifier.enroll("alice", [take.path for take in takes[:3]])
        heard = [noise.add_to(take.load(), name=take.id) for take in takes[3:]]
        expected = verifier.verify("alice", *heard, limit=2)
    assert listener.play(Script("alice", "TC", tuple(takes[3:]))) == expected
