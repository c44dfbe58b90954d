from typing import NamedTuple

import numpy as np
import pytest

from picasso import Verifier
from picasso.audio import load

# A corpus, a client, an impostor and a word. Most words are short.
PASSWORDS = [
    ("words", "wrd01", "wrd02", "project"),
    ("words", "wrd05", "wrd03", "speech"),
    ("words", "wrd03", "wrd04", "close"),
    ("digits-ar", "ara07", "ara02", "2"),
    ("digits-ar", "ara09", "ara11", "0"),
    ("digits-ar", "ara12", "ara08", "6"),
]


class Caller(NamedTuple):
    name: str
    takes: list[np.ndarray]  # the first three enrolled, and the fourth is new
    impostor: np.ndarray


@pytest.fixture(scope="session")
def callers(corpora):
    def take(corpus, speaker, word, number):
        return load(corpora / corpus / "audio" / speaker / f"{speaker}-{word}-{number:02}.flac").samples

    return [
        Caller(client, [take(corpus, client, word, n) for n in (1, 2, 3, 4)], take(corpus, rival, word, 4))
        for corpus, client, rival, word in PASSWORDS
    ]


@pytest.fixture(scope="session")
def service(callers, tmp_path_factory):
    """A verifier in which every caller is enrolled."""
    with Verifier.open(tmp_path_factory.mktemp("service") / "clients.db", guarded=False) as verifier:
        with pytest.MonkeyPatch.context() as patch:
            # Takes of so short a word can seem to differ, and the hardest clients are wanted here.
            patch.setattr("picasso.engine.password_agreement.WEIGHTS", np.zeros((2, 6)))
            for caller in callers:
                verifier.enroll(caller.name, [(take, 8000) for take in caller.takes[:3]])
        yield verifier
