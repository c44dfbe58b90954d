"""Attempts with every take judged, so that other ways to ask again can be replayed on them."""

from dataclasses import dataclass, fields

import numpy as np

from picasso.decision import DEFAULT_RISK, Combination, Presentation, Repair
from picasso.decision.combination import RULES
from picasso.engine.result import MAX_PRESENTATIONS
from picasso.evaluation import prior_weights
from picasso.evaluation.metrics import detection_cost

RESAMPLES, RANDOM_DRAWS = 1000, 20


@dataclass(frozen=True)
class Attempts:
    """N attempts by clients and by impostors who know the password, and what the product made of each."""

    client: np.ndarray  # the speaker who is claimed
    target: np.ndarray
    takes: np.ndarray  # how many the caller has
    llr: np.ndarray  # (N, 3); -inf if there is no such take, or it does not count
    snr_db: np.ndarray  # (N, 3)
    accepted: np.ndarray
    presentations: np.ndarray
    reliability: np.ndarray  # NaN if nothing was scored
    weight: np.ndarray  # by the prior, and alike for each corpus

    @classmethod
    def play(cls, panel, listener):
        """Those with two takes or more. None if no client has that many."""
        rows = []
        for script in panel.scripts:
            if script.kind in ("TC", "IC") and (takes := len(script.takes)) > 1:
                heard = [listener.judge(script.model, take) for take in script.takes]
                padding = [(-np.inf, np.nan)] * (MAX_PRESENTATIONS - takes)
                counted = [(-np.inf if each.fault else each.llr, each.snr_db) for each in heard]
                llr, snr_db = zip(*counted, *padding, strict=True)
                result = listener.play(script)
                stated = np.nan if result.reliability is None else result.reliability
                caller = panel.speakers[script.model], script.kind == "TC", takes
                rows.append((*caller, llr, snr_db, result.accepted, result.presentations, stated))
        columns = [np.array(column) for column in zip(*rows, strict=True)]
        return cls(*columns, prior_weights(columns[1])) if rows and columns[1].any() else None

    @classmethod
    def join(cls, parts):
        parts = list(parts)
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    @property
    def at_once(self):
        return self.llr[:, 0] > DEFAULT_RISK.threshold

    def mean(self, values):
        return np.average(values, weights=self.weight)

    def among_clients(self, values):
        return np.average(values, weights=self.weight * self.target)

    def cost(self, accepted, copies=1):
        """The normalised detection cost of these decisions."""
        miss = np.average(~accepted, weights=self.weight * copies * self.target)
        return detection_cost(miss, np.average(accepted, weights=self.weight * copies * ~self.target))

    def interval_of_cut(self):
        """95% of the cuts in cost, when the claimed speakers are drawn again with replacement."""
        speakers, which = np.unique(self.client, return_inverse=True)
        shares = np.full(len(speakers), 1 / len(speakers))
        draws = np.random.default_rng(0).multinomial(len(speakers), shares, RESAMPLES)
        cuts = [1 - self.cost(self.accepted, n[which]) / self.cost(self.at_once, n[which]) for n in draws]
        return np.nanpercentile(cuts, [2.5, 97.5])

    def stated_and_observed(self):
        columns = np.array([self.reliability, self.accepted == self.target, self.weight])
        return columns[:, np.isfinite(self.reliability)]

    def stages(self, repair):
        """(N, 3) each: the combined llr after 1, 2 and 3 takes, and what another take would save."""
        llr, saving = np.empty((2, *self.llr.shape))
        for row, takes in enumerate(zip(self.llr.tolist(), self.snr_db.tolist(), strict=True)):
            heard = [Presentation(*take, 0.0) for take in zip(*takes, strict=True)]
            for column in range(MAX_PRESENTATIONS):
                outcome = repair.weigh(heard[: column + 1])
                llr[row, column], saving[row, column] = outcome.llr, outcome.saving
        return llr, saving

    def curve(self, llr, doubt):
        """(2, levels): mean presentations and cost, if callers are asked again while `doubt` is over a level.

        A caller from whom nothing could be scored yet is always asked again.
        """
        spare = np.arange(1, MAX_PRESENTATIONS + 1) < self.takes[:, None]
        points = []
        for level in np.quantile(doubt[np.isfinite(llr)], np.linspace(1, 0, 101)):
            last = (spare & ((doubt > level) | np.isinf(llr))).argmin(axis=1)
            points.append(
                (self.mean(last + 1), self.cost(llr[np.arange(len(llr)), last] > DEFAULT_RISK.threshold))
            )
        return np.transpose(points)


def compare(model, attempts, development):
    """A curve for the product, for two other ways to choose whom to ask, and for each rule of combination."""
    llr, saving = attempts.stages(Repair(model.calibration.reliability, model.calibration.combination))
    rng = np.random.default_rng(0)
    curves = {
        "reliability": attempts.curve(llr, saving),
        "score margin": attempts.curve(llr, -np.abs(np.nan_to_num(llr - DEFAULT_RISK.threshold))),
        "chance": np.mean([attempts.curve(llr, rng.random(llr.shape)) for _ in range(RANDOM_DRAWS)], axis=0),
    }
    alone = model.calibration.reliability(development.llr, development.snr_db)
    for rule in RULES:
        fitted = Combination.fit(development.llr, alone, development.target, rule=rule)
        curves[f"reliability, rule `{rule}`"] = attempts.curve(
            *attempts.stages(Repair(model.calibration.reliability, fitted))
        )
    return curves
