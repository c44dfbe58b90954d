"""Speaker-independent units, transcribers, and the world HMM of a text or a password."""

from picasso.world.password import infer_phrase, look_up_phrase
from picasso.world.phrase import Phrase
from picasso.world.units import GARBAGE, PAUSE, UnitGraph, Units, phrase_graph
from picasso.world.world import Lexicon, Take, World

__all__ = [
    "GARBAGE",
    "PAUSE",
    "Lexicon",
    "Phrase",
    "Take",
    "UnitGraph",
    "Units",
    "World",
    "infer_phrase",
    "look_up_phrase",
    "phrase_graph",
]
