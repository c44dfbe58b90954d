"""Speaker-independent units, transcribers, and the world HMM of a text or a password."""

from picasso.world.extractor import Extractor, Lexicon
from picasso.world.password import infer_phrase, look_up_phrase
from picasso.world.phrase import Phrase
from picasso.world.take import Take
from picasso.world.units import GARBAGE, PAUSE, UnitGraph, Units, phrase_graph

__all__ = [
    "GARBAGE",
    "PAUSE",
    "Extractor",
    "Lexicon",
    "Phrase",
    "Take",
    "UnitGraph",
    "Units",
    "infer_phrase",
    "look_up_phrase",
    "phrase_graph",
]
