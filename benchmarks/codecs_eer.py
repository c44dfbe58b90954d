"""What each codec costs in EER: clients enrol from the corpus's own files, and are tested through the codec.

    python -m benchmarks.codecs_eer [CORPUS...] [--tests 250]

AMR needs sox.
"""

import argparse
import random
import subprocess
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np

from picasso.audio import load
from picasso.batch.system import System
from picasso.corpus import read_corpus, read_enrolments, read_trials
from picasso.corpus.public import require_corpora
from picasso.engine.judge import Judge
from picasso.evaluation import eer
from picasso.formats.files import load_world
from picasso.world.strings import Answer
from tests.audio.encoders import ffmpeg, sndfile


def amr(samples, mode):
    call = ["sox", "-t", "wav", "-", "-t", "amr-nb", "-C", str(mode), "-"]
    return subprocess.run(call, input=sndfile(samples), capture_output=True, check=True).stdout


CODECS = {
    "16-bit PCM": sndfile,
    "µ-law": partial(sndfile, subtype="ULAW"),
    "A-law": partial(sndfile, subtype="ALAW"),
    "8-bit PCM": partial(sndfile, subtype="PCM_U8"),
    "MP3, 32 kbit/s": lambda samples: ffmpeg(samples, "mp3", "libmp3lame", 16000, 32000),
    "AAC in M4A, 32 kbit/s": lambda samples: ffmpeg(samples, "ipod", "aac", 16000, 32000),
    "Vorbis": partial(sndfile, container="OGG", subtype="VORBIS"),
    "Opus in WebM, 24 kbit/s": lambda samples: ffmpeg(samples, "webm", "libopus", 48000, 24000),
    "Opus in WebM, 8 kbit/s": lambda samples: ffmpeg(samples, "webm", "libopus", 48000, 8000),
    "GSM 06.10, 13 kbit/s": partial(sndfile, subtype="GSM610"),
    "AMR, 12.2 kbit/s": partial(amr, mode=7),
    "AMR, 4.75 kbit/s": partial(amr, mode=0),
}


def score(system, folder, tests):
    """By codec, the llrs of targets and of impostors who say the right text, for `tests` recordings."""
    corpus, model = read_corpus(folder), system.model
    enrolments = read_enrolments(folder / "enrol.tsv", corpus)
    claims = defaultdict(list)
    for trial in read_trials(folder / "trials.tsv", corpus=corpus, enrolments=enrolments):
        if trial.kind in ("TC", "IC"):
            claims[trial.utterance].append(trial)

    @cache
    def client(name):
        return Judge(model, system.voiceprint([corpus[id] for id in enrolments[name]]))

    llrs = {codec: {"TC": [], "IC": []} for codec in CODECS}
    for id in random.Random(0).sample(sorted(claims), min(tests, len(claims))):
        samples = np.clip(corpus[id].load().samples, -1, 1)
        for codec, encode in CODECS.items():
            take = Answer(model.extractor, load(encode(samples)))
            for trial in claims[id]:
                llrs[codec][trial.kind].append(client(trial.model).hear(take).judgement.llr)
    return llrs


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", metavar="CORPUS", nargs="*", default=["telephone", "commands"])
    parser.add_argument("--tests", type=int, default=250, help="test recordings drawn from each corpus")
    parser.add_argument("--corpora", type=Path, help="a folder to look in before the usual places")
    options, system = parser.parse_args(), System(load_world())
    folders = require_corpora(options.names, options.corpora)
    results = {name: score(system, folder, options.tests) for name, folder in folders.items()}
    print("| codec |", *(f"`{name}` EER | target `llr` |" for name in results))
    print("|---|" + "--:|--:|" * len(results))
    for codec in CODECS:
        cells = []
        for llrs in results.values():
            coded, plain = (np.array(llrs[each]["TC"]) for each in (codec, "16-bit PCM"))
            shift = np.median(coded[scored := np.isfinite(plain)] - plain[scored])
            cells.append(f"{eer(llrs[codec]['TC'], llrs[codec]['IC']):.1%} | {shift:+.1f} |")
        print(f"| {codec} |", *cells)
    for name, llrs in results.items():
        print(f"\n{name}:", ", ".join(f"{len(each)} {kind}" for kind, each in llrs["16-bit PCM"].items()))


if __name__ == "__main__":
    main()
