"""The probability that a decision is right, for whatever risk the caller has."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from picasso.decision.logistic import Floats, fit_logistic, sigmoid
from picasso.decision.network import FAR, Network, prior_odds
from picasso.decision.risk import DEFAULT_RISK, Risk
from picasso.errors import SettingError

# A network is fitted only at thresholds that leave this many rows of each right and wrong outcome.
MIN_ROWS = 10
# The grid's ends in nats, R from 1/22,000 to 22,000. Its points are at most 1 nat apart.
GRID_END = 10.0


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

    @classmethod
    def fit(cls, llr: ArrayLike, target: ArrayLike, snr_db: ArrayLike) -> Self:
        """Fit on development trials, each argument (rows,), mixed as in use: clean, noisy, wrong phrases.

        Rows without a finite `llr` and `snr_db` are left out. The share of targets does not matter.
        """
        llr, snr_db = np.asarray(llr, dtype=np.float64), np.asarray(snr_db, dtype=np.float64)
        usable = np.isfinite(llr) & np.isfinite(snr_db)
        llr, target, snr_db = llr[usable], np.asarray(target, dtype=bool)[usable], snr_db[usable]
        thresholds = _grid(llr[target], llr[~target])
        networks = [Network.fit(_scaled(llr - level), snr_db, target, llr > level) for level in thresholds]
        trust = [
            [_fit_trust(network, llr - level, target, snr_db, accepted) for accepted in (False, True)]
            for network, level in zip(networks, thresholds, strict=True)
        ]
        return cls(
            thresholds,
            np.array([network.score for network in networks]),
            np.array([network.quality for network in networks]),
            np.array([network.rates for network in networks]),
            np.array(trust),
        )

    def __call__(self, llr: ArrayLike, snr_db: ArrayLike, risk: Risk = DEFAULT_RISK) -> Floats:
        """The probability that comparing `llr` with `risk.threshold` is right, in their broadcast shape.

        A NaN `snr_db` is unknown. An `llr` of -inf is a trial that could not be scored: its rejection is
        right as often as the caller is an impostor.
        """
        llr = np.asarray(llr, dtype=np.float64)
        accepted = llr > risk.threshold
        position = np.interp(risk.threshold, self.thresholds, np.arange(len(self.thresholds)))
        below, share = int(position), position % 1
        log_odds = (1 - share) * self._log_odds(below, accepted, llr, snr_db)
        if share:
            log_odds += share * self._log_odds(below + 1, accepted, llr, snr_db)
        right = sigmoid(log_odds + prior_odds(accepted, risk.impostor_prior))
        return np.where(llr > -np.inf, right, risk.impostor_prior)

    def _log_odds(self, index: int, accepted: NDArray[np.bool_], llr: Floats, snr_db: ArrayLike) -> Floats:
        """One network's log odds, at an even prior, that the caller's decision is right."""
        network = Network(self.score[index], self.quality[index], self.rates[index])
        side = np.where(accepted, 1.0, -1.0)
        margin = side * (np.clip(np.nan_to_num(llr), -FAR, FAR) - self.thresholds[index])
        trust = self.trust[index, accepted.astype(np.intp)]
        return (
            trust[..., 0] * network.score_evidence(accepted, side * _scaled(np.maximum(margin, 0.0)))
            + trust[..., 1] * network.quality_evidence(snr_db)
            + trust[..., 2] * np.maximum(margin, 0.0)
            + trust[..., 3]
            + network.rate_odds(accepted)
            # Between this network's threshold and the caller's, a nat of llr is taken at its word.
            + np.minimum(margin, 0.0)
        )


def _scaled(margin: Floats) -> Floats:
    """Sc: the distance from the threshold, compressed.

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
    evidence = [
        network.score_evidence(accepted, _scaled(margin[rows])),
        network.quality_evidence(snr_db[rows]),
        np.abs(margin[rows]),
    ]
    uncorrected = np.array([1.0, 1.0, 0.0, network.rate_odds(accepted)])
    fitted = fit_logistic(np.column_stack(evidence), right, weights, default=uncorrected)
    fitted[-1] -= uncorrected[-1]
    return fitted
