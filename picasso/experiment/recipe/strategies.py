"""Strategies by the names that recipes use, such as `flooring(0.5)` or `clip(3) + length + z`."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from inspect import signature
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from picasso.errors import SettingError
from picasso.experiment import normalisers, variances
from picasso.experiment.ratios import Pairs, Ratios
from picasso.hmm import Alignment, Hmm, align, align_separately
from picasso.scoring.likelihoods import FrameLikelihoods

T = TypeVar("T")


class Aligner(Protocol):
    def __call__(self, client: Hmm, world: Hmm, frames: NDArray, /) -> Alignment: ...


@dataclass(frozen=True)
class Synchronous:
    """One path for both models, of which the client has the share `weight`."""

    weight: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.weight <= 1:
            raise SettingError(f"the weight a must lie from 0 to 1, not {self.weight:g}")

    def __call__(self, client: Hmm, world: Hmm, frames: NDArray) -> Alignment:
        return align(client, world, frames, weight=self.weight)


VARIANCES: dict[str, Callable[..., variances.Variances]] = {
    "ml": variances.MaximumLikelihood,
    "flooring": variances.Flooring,
    "scaling": variances.Scaling,
    "tying": variances.Tying,
    "map": variances.Adapting,
}
PATHS: dict[str, Callable[..., Synchronous]] = {"synchronous": Synchronous, "own": lambda: Synchronous(1.0)}
ALIGNERS: dict[str, Callable[..., Aligner]] = {
    "synchronous": Synchronous,
    "separate": lambda: align_separately,
}
NORMALISERS: dict[str, Callable[..., normalisers.Normaliser]] = {
    "segment": lambda: normalisers.Mean("segment"),
    "unit": lambda: normalisers.Mean("unit"),
    "length": lambda: normalisers.Mean("utterance"),
    "clip": normalisers.Clip,
    "z": lambda: normalisers.ZNorm(),
    "h": lambda: normalisers.ZNorm("handset"),
    "gender": lambda: normalisers.ZNorm("gender"),
    "state": lambda: normalisers.ZNorm("state"),
    "t": normalisers.TNorm,
    "s": normalisers.SNorm,
    "as": normalisers.AdaptiveSNorm,
    "crossing": normalisers.Crossing,
    "far": normalisers.FalseAcceptance,
}


def pick(table: Mapping[str, Callable[..., T]], text: str) -> T:
    """The strategy `NAME` or `NAME(VALUE)`. The value is read as the type of its parameter's default."""
    found = re.fullmatch(r"([^()]*)(?:\(([^()]*)\))?", text.strip().lower())
    name = re.sub(r"[-_ ]?norm$", "", found[1].strip()) if found else text
    if not found or name not in table:
        raise SettingError(f"{name!r} is unknown; {suggestion(name, table)}")
    if not (value := (found[2] or "").strip()):
        return table[name]()
    parameter = next(iter(signature(table[name]).parameters.values()), None)
    if parameter is None:
        raise SettingError(f"{name} takes no value; leave out ({value})")
    try:
        argument = type(parameter.default)(value)
    except ValueError:
        raise SettingError(
            f"{value!r} is no value for {name}; write as in {name}({parameter.default})"
        ) from None
    return table[name](argument)


def chain(text: str) -> list[normalisers.Normaliser]:
    """The normalisers of `A + B + ...`, applied from the left. `none` leaves the sum of the frames."""
    steps = [pick(NORMALISERS, part) for part in text.split("+")] if text.strip().lower() != "none" else []
    # A run over no trials finds an impossible order before any work is done.
    numbers, flags = np.zeros(0, np.intp), np.zeros(0, bool)
    ratios = Ratios.of(FrameLikelihoods.of([]), Pairs(numbers, numbers, numbers, flags, flags, flags, flags))
    for step in steps:
        ratios = step(ratios)
    return steps


def suggestion(name: str, known: Iterable[str]) -> str:
    choices = list(known)
    close = get_close_matches(name, choices, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
