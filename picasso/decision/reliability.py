"""The probability that a decision is right, for whatever risk the caller has."""

import math
from bisect import bisect
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.decision.network import FAR, LogRatio, Network, client_odds
from picasso.decision.risk import DEFAULT_RISK, Risk
from picasso.errors import SettingError
from picasso.lazy import cached_property
from picasso.numerics.logistic import Floats, fit_logistic

# A network is fitted only at thresholds that leave this many rows of each right and wrong outcome.
MIN_ROWS = 10
# The grid's ends in nats, R from 1/22,000 to 22,000. Its points are at most 1 nat apart.
GRID_END = 10.0


class _Side(NamedTuple):
    """One network's corrected view of one decision."""

    score: LogRatio
    quality: LogRatio
    trust: list[float]
    rate_odds: float

    def log_odds(self, margin: float, snr_db: float) -> float:
        """That the decision is right, at an even prior, `margin` nats past the network's threshold."""
        of_score, of_quality, of_margin, offset = self.trust
        past = min(max(margin, 0.0), FAR)
        return (
            of_score * self.score.at(math.log1p(past))  # its `score_node`
            + of_quality * self.quality.at(snr_db)
            + of_margin * past
            + offset
            + self.rate_odds
            # Between this network's threshold and the caller's, a nat of llr is taken at its word.
            + min(margin, 0.0)
        )


@dataclass(frozen=True, eq=False)
class Reliability:
    """A five-node network at each of G thresholds, since which decisions are wrong depends on the threshold.

    Every field is a plain array, so `Reliability(**dataclasses.asdict(reliability))` stores and restores it.
    """

    thresholds: Floats  # (G,), rising
    score: Floats  # (G, 2, 2, 2); this and the next two are each Network's fields
    quality: Floats  # (G, 2, 2)
    rates: Floats  # (G, 2, 2)
    trust: Floats  # (G, CID, 4): the weights of Sc's evidence, QM's and the margin, and an offset

    def __post_init__(self) -> None:
        count = self.thresholds.size
        shapes = [each.shape for each in (self.thresholds, self.score, self.quality, self.rates, self.trust)]
        if not count or shapes != [(count, *rest) for rest in ((), (2, 2, 2), (2, 2), (2, 2), (2, 4))]:
            raise SettingError("reliability needs a whole network at each of its thresholds")
        if min(self.score[..., 1].min(), self.quality[..., 1].min(), self.rates.min()) <= 0:
            raise SettingError("a reliability network's variances and rates must be above 0")

    @classmethod
    def fit(cls, llr: ArrayLike, target: ArrayLike, snr_db: ArrayLike) -> Self:
        """Fit on development trials, each argument (rows,), mixed as in use: clean, noisy, wrong phrases.

        Rows without a finite `llr` and `snr_db` are left out. The share of targets does not matter.
        """
        llr, snr_db = np.asarray(llr, dtype=np.float64), np.asarray(snr_db, dtype=np.float64)
        usable = np.isfinite(llr) & np.isfinite(snr_db)
        llr, target, snr_db = llr[usable], np.asarray(target, dtype=bool)[usable], snr_db[usable]
        thresholds = _grid(llr[target], llr[~target])
        networks, trust = [], []
        for level in thresholds:
            networks.append(Network.fit(score_node(llr - level), snr_db, target, llr > level))
            trust.append(
                [_fit_trust(networks[-1], llr - level, target, snr_db, cid) for cid in (False, True)]
            )
        return cls(
            thresholds,
            np.array([network.score for network in networks]),
            np.array([network.quality for network in networks]),
            np.array([network.rates for network in networks]),
            np.array(trust),
        )

    def __call__(self, llr: ArrayLike, snr_db: ArrayLike, risk: Risk = DEFAULT_RISK) -> Floats:
        """`probability` for arrays, in their broadcast shape."""
        with np.errstate(invalid="ignore"):  # raised by comparing a NaN
            return np.vectorize(partial(self.probability, risk=risk), otypes=[np.float64])(llr, snr_db)

    def probability(self, llr: float, snr_db: float, risk: Risk = DEFAULT_RISK) -> float:
        """The probability that comparing `llr` with `risk.threshold` gives the right answer.

        A NaN `snr_db` is unknown. An `llr` of -inf is a trial that could not be scored: its rejection is
        right as often as the caller is an impostor.
        """
        if not llr > -math.inf:
            return risk.impostor_prior
        levels, threshold = self._levels, risk.threshold
        accepted = bool(llr > threshold)
        sides, sign = self._sides[accepted], 1 if accepted else -1
        # The networks on either side of the caller's threshold, or twice the last one that there is.
        place = bisect(levels, threshold)
        below, above = max(place - 1, 0), min(place, len(levels) - 1)
        share = (threshold - levels[below]) / (levels[above] - levels[below]) if below < above else 0.0
        log_odds = (
            (1 - share) * sides[below].log_odds(sign * (llr - levels[below]), snr_db)
            + share * sides[above].log_odds(sign * (llr - levels[above]), snr_db)
            + sign * client_odds(risk.impostor_prior)
        )
        return 1 / (1 + math.exp(min(-log_odds, 700)))

    @cached_property
    def _levels(self) -> list[float]:
        return self.thresholds.tolist()

    @cached_property
    def _sides(self) -> list[list[_Side]]:
        """(CID, G)."""
        networks = list(map(Network, self.score, self.quality, self.rates))
        return [
            [
                _Side(network.score_evidence(cid), network.quality_evidence(), trust, network.rate_odds(cid))
                for network, trust in zip(networks, self.trust[:, int(cid)].tolist(), strict=True)
            ]
            for cid in (False, True)
        ]


def score_node(margin: Floats | float) -> Floats:
    """Sc: the llr's distance above the threshold, compressed.

    Wrong phrases lie far below the threshold, and unscaled they would set the true rejections' Gaussian.
    """
    return np.sign(margin) * np.log1p(np.abs(margin))


def _grid(targets: Floats, nontargets: Floats) -> Floats:
    if min(len(targets), len(nontargets)) >= 2 * MIN_ROWS:
        ordered = np.sort(targets), np.sort(nontargets)
        low = max(-GRID_END, *(scores[MIN_ROWS - 1] for scores in ordered))
        high = np.nextafter(min(GRID_END, *(scores[-MIN_ROWS] for scores in ordered)), -np.inf)
        if low <= high:
            return np.linspace(low, high, int(np.ceil(high - low)) + 1)
    raise SettingError(
        f"reliability needs {MIN_ROWS} right and {MIN_ROWS} wrong decisions in each class at some threshold; "
        "add development trials, noisy ones too, with calibrated scores"
    )


def _fit_trust(
    network: Network, margin: Floats, target: NDArray[np.bool_], snr_db: Floats, accepted: bool
) -> Floats:
    """Correct the network's log odds for one decision, by logistic regression.

    The network takes Sc and QM as independent, but noise moves the score too, so it would count twice. And
    a Gaussian fits badly where the threshold cuts the scores off, which the plain margin makes up for.
    """
    rows = (margin > 0) == accepted
    weights = np.where(target, 1 / target.sum(), 1 / (~target).sum())[rows]
    right = target[rows] == accepted
    weights *= (~right).sum() / weights[~right].sum()  # the scarce rows, the errors, count one each
    past = np.abs(margin[rows])
    evidence = [
        network.score_evidence(accepted).over(score_node(past)),
        network.quality_evidence().over(snr_db[rows]),
        past,
        np.ones(len(past)),
    ]
    uncorrected = np.array([1.0, 1.0, 0.0, network.rate_odds(accepted)])
    fitted = fit_logistic(
        [np.column_stack(evidence)], right, weights, default=uncorrected, rising=[1, 1, 1, 0]
    )
    fitted[-1] -= uncorrected[-1]
    return fitted
