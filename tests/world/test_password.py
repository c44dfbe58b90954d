from difflib import SequenceMatcher

import numpy as np
import pytest

from picasso.errors import EnrolmentError
from picasso.hmm import decode
from picasso.world import infer_phrase, look_up_phrase
from picasso.world.units import FILLERS

PASSWORD = "S EH V AH N Y EH L OW L EH M AH N Z"


@pytest.fixture(scope="module")
def takes(hear):
    return [hear(f"client-{number}") for number in (1, 2, 3)]


def units_of(phrase, take):
    return [
        name for name, _, _ in phrase.units_on(take.extractor, phrase.decode(take)) if name not in FILLERS
    ]


@pytest.mark.parametrize(("transcriber", "least"), [("neural", 0.6), ("hmm", 0.3)])
def test_the_phone_recognisers_hear_much_of_the_password(shipped, takes, transcriber, least):
    heard = units_of(infer_phrase(shipped.extractor, takes, transcriber=transcriber), takes[0])
    assert SequenceMatcher(None, heard, PASSWORD.split()).ratio() > least


def test_text_is_looked_up(shipped, takes):
    phrase = look_up_phrase(shipped.extractor, takes, "Seven, yellow lemons!")
    assert " ".join(units_of(phrase, takes[0])) == PASSWORD
    with pytest.raises(EnrolmentError, match="'yelllow'"):
        look_up_phrase(shipped.extractor, takes, "seven yelllow lemons")


@pytest.mark.parametrize("transcriber", ["neural", "hmm", "alisp"])
def test_a_graph_holds_each_takes_own_transcription(shipped, takes, transcriber):
    sequence, graph = (
        infer_phrase(shipped.extractor, takes, transcriber=transcriber, graph=g) for g in (False, True)
    )
    assert len(graph.origins) > len(sequence.origins)
    fits = [sum(phrase.decode(take).log_likelihood for take in takes) for phrase in (sequence, graph)]
    assert fits[1] > fits[0]


def test_the_shared_path_is_the_world_hmms_own(shipped, takes):
    phrase = infer_phrase(shipped.extractor, takes, transcriber="hmm")
    own = decode(phrase.hmm(shipped.extractor), takes[0].frames.cepstra)
    assert np.array_equal(phrase.decode(takes[0]).states, own.states)
