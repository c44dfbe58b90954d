"""Every reader, given a damaged file of its own kind, returns a value or raises a one-line PicassoError."""

import random
import struct
from pathlib import Path

import pytest

from picasso import corpus
from picasso.errors import PicassoError

KNOWN = corpus.Corpus("known", [corpus.Utterance(name, Path(f"/x/{name}.wav")) for name in "ab"])
PIECES = [
    *(bytes([b]) for b in b"\t\n\r ,;|\"'#\\/.-\0\xff019:[]"),
    b"nan",
    b"inf",
    b"label",
    b"llr",
    b"9" * 300,
]
MATRIX = b"a \0BFM " + struct.pack("<bibi4f", 4, 2, 4, 2, 1, 2, 3, 4)


def trials(path):
    return list(corpus.read_trials(path, corpus=KNOWN))


def kaldi(path):
    return corpus.read_corpus(path.parent)


CASES = {
    "manifest": (corpus.read_corpus, b'utterance,path,start,end,channel\na,"x\\a.wav",0,1.5,1\nb,b.wav,,,\n'),
    "lined-up": (corpus.read_takes, b"path   text\na.wav  1 2\nb.wav  3\n"),
    "trials": (trials, b"model\tutterance\tkind\na\tb\tTC\nb\ta\tIC\n"),
    "flags": (trials, b"a,b,Y,N,N,N\nb,a,N,N,Y,N\n"),
    "enrolments": (lambda path: corpus.read_enrolments(path, KNOWN), b"model-id phrase-id file1\nm 1 a\n"),
    "scores": (corpus.read_scores, b"model;utterance;label;llr\nm;a;target;1,234\nm;b;imp;-inf\n"),
    "joined": (lambda path: corpus.read_scores(path, trials=path.parent / "key"), b"m a 1.5\nm b -2\n"),
    "key": (lambda path: corpus.read_scores(path.parent / "joined", trials=path), b"m a target\nm b imp\n"),
    "lexicon": (corpus.read_lexicon, b'A AH0\n"A(2)" 0.5 EY1\n'),
    "wav.scp": (kaldi, b"r a.wav\ns b.wav\n"),
    "segments": (kaldi, b"a r 0 1.5\nb s 1 -1\n"),
    "utt2spk": (kaldi, b"a ann\nb bob\n"),
    "ark": (
        lambda path: list(corpus.read_ark(path)),
        MATRIX + b"b [\n 1 2\n 3 4 ]\nc \0BCM " + struct.pack("<ffii4H2B", 0, 1, 2, 1, 0, 1, 2, 3, 4, 5),
    ),
    "scp": (lambda path: list(corpus.read_scp(path)), b"a ark:2[0:1,0:0]\n"),
    "htk": (corpus.read_htk, struct.pack(">iihh2f2h", 6, 100000, 2, 0o2006, 2, 1, 3, 4)),
}


@pytest.mark.parametrize("name", CASES)
def test_damage_gives_a_value_or_a_clear_error(write, name):
    for other, (_, content) in CASES.items():
        write(content, other)
    read, clean = CASES[name]
    assert read(write(clean, name))
    rng, refused = random.Random(name), 0
    for _ in range(300):
        damaged = bytearray(clean)
        for _ in range(rng.randint(1, 4)):
            at, piece = rng.randrange(len(damaged) + 1), rng.choice([*PIECES, b"", rng.randbytes(1)])
            damaged[at : at + rng.choice([0, len(piece), len(piece), 8])] = piece
        try:
            read(write(bytes(damaged), name))
        except PicassoError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused
