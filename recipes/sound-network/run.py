"""Rebuilds models/sounds.onnx, the network that tells speech from other sounds."""

import argparse
from pathlib import Path

from picasso import progress
from picasso.batch.cache import Cache
from picasso.corpus import read_corpus
from picasso.corpus.public import require_corpora
from picasso.training.model import training_part
from picasso.training.networks.sounds import train_sounds

# A corpus that is named twice is drawn from twice as often.
SPEECH = [
    *("telephone", "telephone-sentences", "words", "words-more", "digits-ar", "commands-ar-more"),
    *("commands", "commands-more", "commands-more", "common-voice", "common-voice", "speechocean"),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path)
    parser.add_argument("--out", type=Path, default=Path("models/sounds.onnx"))
    given = parser.parse_args()
    progress.shown.set(True)
    folders = require_corpora([*SPEECH, "esc-10"], given.corpora)
    read = {name: list(training_part(read_corpus(folder)).values()) for name, folder in folders.items()}
    cache = Cache(Path("exp/sound-network"))
    network = train_sounds(
        [read[name] for name in SPEECH], read["esc-10"], calls=30_000, steps=6000, cache=cache
    )
    given.out.write_bytes(network.graph.onnx)
