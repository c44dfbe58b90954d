"""One log likelihood ratio from several: the presentations of an attempt, or speech and another biometric."""

import math
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from picasso.errors import SettingError
from picasso.numerics.logistic import Floats, fit_logistic

RULES = ("weighted", "last", "most-reliable", "mean")
# Keeps the weighted mean defined when every reliability has rounded to 0.
WEIGHT_FLOOR = 1e-12


@dataclass(frozen=True)
class Combination:
    """A rule that pools presentations, and the calibration scale · pooled + offset for 2, 3, … of them.

    Takes of one call share a voice and a line, so their ratios do not add up. Without a calibration the
    pooled ratio stands as it is, as though a further take could correct the first but add nothing to it.
    More presentations than were calibrated for use the last scale and offset.
    """

    rule: str = "weighted"
    scales: tuple[float, ...] = ()
    offsets: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if self.rule not in RULES:
            raise SettingError(f"there is no combination rule {self.rule!r}; choose from {', '.join(RULES)}")
        if len(self.scales) != len(self.offsets) or not np.isfinite([*self.scales, *self.offsets]).all():
            raise SettingError("a combination needs as many finite scales as offsets; fit it again")

    @classmethod
    def fit(
        cls, llr: ArrayLike, reliability: ArrayLike, target: ArrayLike, *, rule: str = "weighted"
    ) -> Self:
        """Calibrate on development attempts.

        `llr` and `reliability` are (attempts, presentations), and `target` is (attempts,). A presentation
        that was not made, or not scored, has an `llr` of -inf.
        """
        llr, reliability = np.asarray(llr, dtype=np.float64), np.asarray(reliability, dtype=np.float64)
        target = np.asarray(target, dtype=bool)
        heard = np.isfinite(llr).cumsum(axis=1)
        scales, offsets = [], []
        for count in range(2, llr.shape[1] + 1):
            rows = heard[:, -1] >= count
            if target[rows].all() or not target[rows].any():
                raise SettingError(f"no attempts of both classes have {count} presentations; add some")
            first = np.where(heard <= count, llr, -np.inf)[rows]
            pooled = _pool(first, cls(rule).weights(first, reliability[rows]))
            # Each class weighs the same over all attempts, so the fitted log odds are a likelihood ratio.
            sizes = np.bincount(target)
            weights = (sizes.min() / sizes)[target[rows].astype(np.intp)]
            design = np.column_stack([pooled, np.ones(len(pooled))])
            scale, offset = fit_logistic([design], target[rows], weights, default=[1, 0], rising=[1, 0])
            scales.append(float(scale))
            offsets.append(float(offset))
        return cls(rule, tuple(scales), tuple(offsets))

    def weights(self, llr: ArrayLike, reliability: ArrayLike) -> Floats:
        """Each presentation's share of the pooled ratio, (..., presentations); 0 where it was not scored."""
        scored, reliability = np.isfinite(llr), np.asarray(reliability, dtype=np.float64)
        order = np.arange(scored.shape[-1])
        if self.rule in ("last", "most-reliable"):
            merit = np.where(scored, order if self.rule == "last" else reliability, -1)
            shares = np.where(order == merit.argmax(axis=-1)[..., None], 1.0, 0.0)
        else:
            shares = np.maximum(reliability, WEIGHT_FLOOR) if self.rule == "weighted" else np.ones(len(order))
        shares = np.where(scored, shares, 0.0)
        return shares / np.maximum(shares.sum(axis=-1, keepdims=True), WEIGHT_FLOOR)

    def __call__(self, llr: ArrayLike, reliability: ArrayLike) -> Floats:
        """The calibrated ratio, (...), of presentations (..., presentations); -inf if none was scored."""
        llr = np.asarray(llr, dtype=np.float64)
        count = np.isfinite(llr).sum(axis=-1)
        which = np.clip(count - 1, 0, len(self.scales))
        scale, offset = np.array([1.0, *self.scales])[which], np.array([0.0, *self.offsets])[which]
        return np.where(count > 0, scale * _pool(llr, self.weights(llr, reliability)) + offset, -np.inf)


class Judged(Protocol):
    """What `fuse` reads from a verification's result."""

    @property
    def llr(self) -> float | None: ...
    @property
    def reliability(self) -> float | None: ...


def fuse(result: Judged, other_llr: float, *, other_reliability: float = 1.0) -> float:
    """Add an independent biometric's natural-log likelihood ratio to a result's.

    The result's own ratio is calibrated, and counts in full. The other's is scaled by `other_reliability`,
    which is how far you trust that system. Compare the sum with `Risk.threshold`. Speech that could not be
    scored gives -inf, so staying silent is no way to be judged on the other biometric alone.

        result = verifier.verify("alice", "attempt.wav")
        accepted = fuse(result, face_llr, other_reliability=0.8) > result.threshold
    """
    if not math.isfinite(other_llr):
        raise SettingError(f"other_llr is {other_llr}; give a finite natural-log likelihood ratio")
    if not 0 <= other_reliability <= 1:
        raise SettingError(f"other_reliability is {other_reliability}; give a probability from 0 to 1")
    if result.llr is None or result.reliability is None or not math.isfinite(result.llr):
        return -math.inf
    return result.llr + other_reliability * other_llr


def _pool(llr: Floats, weights: Floats) -> Floats:
    return (np.where(np.isfinite(llr), llr, 0.0) * weights).sum(axis=-1)
