import numpy as np
import pytest

from picasso.features import Frames
from picasso.hmm import Mixtures, NoPathError, viterbi
from picasso.parallel import Workers
from picasso.training.units import inventories
from picasso.training.units.estimation import align_examples, train_units
from picasso.training.units.inventories import Spoken
from picasso.world import GARBAGE, PAUSE, Units, phrase_graph
from picasso.world.password import _alternatives
from picasso.world.pronunciation import pronounce, split_words, transcript_words
from picasso.world.units import FILLERS

A, B, C = 2, 3, 4
MIXTURES = Mixtures(np.ones((8, 1)), np.zeros((8, 1, 1)), np.ones((8, 1, 1)))
UNITS = Units((*FILLERS, "a", "b", "c"), np.array([1, 1, 2, 2, 2]), MIXTURES, np.full(8, 0.5, np.float32))


def allows(topology, said):
    states = [state for unit in said for state in UNITS.states(unit)]
    scores = np.where(np.eye(8, dtype=bool)[states], 0, -np.inf)
    try:
        return topology.emitters[viterbi(topology, scores).states].tolist() == states
    except NoPathError:
        return False


@pytest.mark.parametrize(
    ("said", "allowed"),
    [
        ([A, C], True),
        ([A, B, B, C], True),
        ([PAUSE, GARBAGE, PAUSE, A, PAUSE, B, B, PAUSE, C, GARBAGE], True),
        ([A, B, C], False),
        ([A, B, PAUSE, B, C], False),
        ([A, GARBAGE, C], False),
        ([C, A], False),
        ([A, PAUSE], False),
        ([PAUSE, GARBAGE, PAUSE, PAUSE], False),
    ],
)
def test_a_phrase_allows_just_its_alternatives_and_fillers(said, allowed):
    assert allows(UNITS.join(phrase_graph([[[A]], [[], [B, B]], [[C]]]))[0], said) == allowed


def test_a_loop_allows_any_order_and_spells_repeats():
    said = [C, C, PAUSE, A, GARBAGE, B]
    assert allows(UNITS.loop(0.1, 1e-4), said)
    assert UNITS.spell(np.array([s for unit in said for s in UNITS.states(unit)]).repeat(2)) == (C, C, A, B)


def test_alternatives_keep_what_all_spellings_share():
    slots = _alternatives((5, 6, 7), [(5, 6, 7), (5, 8, 9, 7), (5, 6, 7, 4)])
    assert slots == [[(5,)], [(6,), (8, 9)], [(7,)], [(), (4,)]]


def test_text_is_split_and_pronounced_as_people_type_it():
    assert split_words("  Don’t OPEN, 47 ٣ नमस्ते!") == ["don't", "open", "4", "7", "3", "नमस्ते"]
    assert split_words("Bei3jing1, 47") == ["bei", "3", "jing", "1", "4", "7"]
    assert transcript_words("Bei3jing1, 47") == ["bei3jing1", "4", "7"]
    assert pronounce("2", {"2": (("D", "OW", "S"),)}) == (("D", "OW", "S"), ("T", "UW"))
    assert pronounce("qqqz", {}) == ()


def made_up_speech():
    """Three words, each a run of three steady sounds, said in random orders with no time marks."""
    rng = np.random.default_rng(0)
    sounds = {word: 4 * rng.standard_normal((3, 10)) for word in ("ka", "lo", "mi")}
    speech, truth = [], []
    for number in range(120):
        words = rng.permutation(list(sounds))[: rng.integers(1, 4)].tolist()
        parts = [(word, sound) for word in words for sound in sounds[word] for _ in range(rng.integers(5, 9))]
        names, means = zip(*[(FILLERS[0], np.zeros(10))] * 6, *parts, strict=True)
        cepstra = (means + rng.standard_normal((len(means), 10))).astype(np.float32)
        times = np.arange(len(names)) / 100
        frames = Frames(cepstra, cepstra, cepstra[:, :2], np.array(names) != FILLERS[0], times, 30.0)
        speech.append(Spoken(" ".join(words), f"s{number % 5}", frames))
        truth += names
    return speech, np.array(truth)


def trained_labels(inventory, jobs=1):
    units = train_units(*inventory, gaussians=2, workers=Workers(jobs), label="")
    return units, np.array(units.names)[units.owners[np.concatenate(align_examples(units, inventory[1]))]]


def test_embedded_training_finds_the_words_whatever_the_number_of_workers():
    speech, truth = made_up_speech()
    units, labels = trained_labels(inventories.words(speech))
    assert (labels == truth).mean() > 0.97
    assert np.array_equal(
        trained_labels(inventories.words(speech), 2)[0].mixtures.means, units.mixtures.means
    )


def test_alisp_units_follow_the_words_without_any_text():
    speech, truth = made_up_speech()
    _, labels = trained_labels(inventories.alisp([Spoken("", "", each.frames) for each in speech], count=9))
    purity = sum(np.unique(truth[labels == unit], return_counts=True)[1].max() for unit in set(labels))
    assert purity / len(truth) > 0.9


def test_there_are_no_phones_without_pronunciations():
    speech = [Spoken("qqqz", each.speaker, each.frames) for each in made_up_speech()[0]]
    assert inventories.phones(speech, {}) is None
    assert inventories.phones(speech, {"qqqz": (("K", "Z"),)})[0].names == (*FILLERS, "K", "Z")
