"""How far a take's form moves its llr, and whether anything that is not the password is accepted.

    python -m benchmarks.forms

It prints two tables, for 24 clients of each corpus's `eval` speakers.
"""

import argparse
import random
from collections import Counter
from typing import NamedTuple

import numpy as np

from picasso.audio import RATE, load, simulate
from picasso.batch.system import System
from picasso.corpus import read_corpus, read_enrolments, read_trials
from picasso.corpus.public import require_corpora
from picasso.decision import DEFAULT_RISK
from picasso.engine.judge import Judge
from picasso.engine.result import conclude
from picasso.formats.files import load_world
from picasso.world.strings import Answer
from tests.audio.encoders import sndfile
from tests.verifier.test_non_speech import SOUNDS, in_a_quiet_room

CORPORA, CLIENTS = ("telephone", "words", "commands", "digits-ar"), 24


def in_room_noise(samples):
    noise = simulate.coloured_noise(3 * RATE, np.random.default_rng(0))
    noise *= np.sqrt(simulate.active_power(samples) / 1000) / noise.std()
    return sndfile(np.concatenate([noise, samples, noise[::-1]]))


FORMS = {
    "24-bit at 44.1 kHz": lambda samples: sndfile(samples, "WAV", "PCM_24", 44100),
    "a DC offset": lambda samples: sndfile(0.7 * samples + 0.2),
    "20 dB quieter": lambda samples: sndfile(samples / 10),
    "3 s of silence at each end": lambda samples: sndfile(np.pad(samples, 3 * RATE)),
    "3 s of noise at each end, 30 dB below the speech": in_room_noise,
    "µ-law": lambda samples: sndfile(samples, "WAV", "ULAW"),
    "A-law": lambda samples: sndfile(samples, "WAV", "ALAW"),
    "8-bit PCM": lambda samples: sndfile(samples, "WAV", "PCM_U8"),
}


class Caller(NamedTuple):
    judge: Judge
    own: np.ndarray
    impostor: np.ndarray


def callers(model, folders):
    for folder in folders.values():
        corpus = read_corpus(folder)
        enrolments = read_enrolments(folder / "enrol.tsv", corpus)
        trials = read_trials(folder / "trials.tsv", corpus=corpus, enrolments=enrolments)
        said = {(trial.model, trial.kind): corpus[trial.utterance] for trial in trials}
        tried = [client for client in enrolments if (client, "TC") in said and (client, "IC") in said]
        for client in random.Random(0).sample(tried, CLIENTS):
            judge = Judge(model, System(model).voiceprint([corpus[id] for id in enrolments[client]]))
            yield Caller(judge, *(said[client, kind].load().samples for kind in ("TC", "IC")))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--corpora", help="a folder to look in before the usual places")
    folders = require_corpora(CORPORA, parser.parse_args().corpora)
    model = load_world()
    everyone = list(callers(model, folders))

    def verify(caller, audio, limit=3):
        heard = caller.judge.hear(Answer(model.extractor, load(audio))).judgement
        return conclude(model, [heard], DEFAULT_RISK, limit=limit)

    trials = [(caller, samples) for caller in everyone for samples in (caller.own, caller.impostor)]
    plain = [verify(caller, (samples, RATE)) for caller, samples in trials]
    print(f"| form | 9 in 10 change by at most | largest | decisions changed, of {len(trials)} | reversed |")
    print("|---|--:|--:|--:|--:|")
    for name, save in FORMS.items():
        pairs = list(zip(plain, (verify(caller, save(samples)) for caller, samples in trials), strict=True))
        moves = [abs(one.llr - other.llr) for one, other in pairs if None not in (one.llr, other.llr)]
        changed = [{one.decision, other.decision} for one, other in pairs if one.decision != other.decision]
        turned = changed.count({"accept", "reject"})
        print(f"| {name} | {np.quantile(moves, 0.9):.2f} | {max(moves):.2f} | {len(changed)} | {turned} |")

    rng, tried, accepted, speech = np.random.default_rng(0), Counter(), Counter(), 0
    for number, caller in enumerate(everyone):
        sounds = [in_a_quiet_room(make(rng)) for make in list(SOUNDS.values())[number % 3 :: 3]]
        speech += sum(Answer(model.extractor, load(sound)).surely_speech for sound in sounds)
        loud = caller.impostor / np.abs(caller.impostor).max()
        attempts = {
            "noise, hum, tones, DTMF, synthesised music and clicks": sounds,
            "the client's password backwards": [(caller.own[::-1], RATE)],
            "the impostor as recorded": [(caller.impostor, RATE)],
            "the impostor overloaded by 20 and 40 dB": [(np.clip(n * loud, -1, 1), RATE) for n in (10, 100)],
        }
        for name, recordings in attempts.items():
            tried[name] += len(recordings)
            accepted[name] += sum(verify(caller, each, limit=1).accepted for each in recordings)
    print("\n| tried on the same clients | accepted |\n|---|--:|")
    for name, count in tried.items():
        print(f"| {name} | {accepted[name]} of {count} |")
    print(f"\n{speech} of the sounds passed for speech")


if __name__ == "__main__":
    main()
