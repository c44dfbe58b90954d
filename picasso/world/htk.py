"""A world's units as HTK's models, with the reader and the writer of that format."""

from picasso.hmm import Hmm
from picasso.hmm.htk import read_hmms, write_hmms
from picasso.world.units import UnitGraph, Units

__all__ = ["read_hmms", "unit_models", "write_hmms"]


def unit_models(units: Units) -> dict[str, Hmm]:
    """Each unit as an HMM of its own."""
    return {
        name: Hmm(units.mixtures, units.join(UnitGraph((unit,), {}, {0: 1.0}, (0,)))[0])
        for unit, name in enumerate(units.names)
    }
