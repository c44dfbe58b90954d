"""Everything that is measured of one system on one set of trials, and differences between systems."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picasso.corpus import Scores
from picasso.decision import DEFAULT_RISK, Risk
from picasso.errors import SettingError
from picasso.evaluation.bootstrap import METRICS, MIN_CLIENTS, ORDER_METRICS, Estimate, Figures, measure
from picasso.evaluation.clients import Spread
from picasso.evaluation.speakers import Rows, Speakers, fingerprint
from picasso.notebook import table_html

# Past this many trials, the default number of resamples drops from 1,000 to 200.
MANY_TRIALS = 1_000_000
# A column with more values than this holds identifiers, and is no use as a breakdown.
MAX_GROUPS = 50


@dataclass(frozen=True, eq=False)
class Assessment:
    """See `assess`."""

    scores: Scores
    risk: Risk
    calibrated: bool
    threshold: float  # where the errors by client are counted
    resampled: str | None  # "speakers" or "models"
    overall: Figures
    by: Mapping[str, Mapping[str, Figures]]  # kind, gender, handset and those `asked`; then their values
    spread: Mapping[str, Spread]  # false_rejections and false_acceptances, where models are named
    notes: tuple[str, ...]
    asked: tuple[str, ...] = ()  # the columns that a breakdown was asked for

    def figures(self, kind: str | None = None) -> Figures:
        """The targets against one kind of nontarget, or against all."""
        if kind is not None and kind not in self.by["kind"]:
            raise SettingError(
                f"no nontarget trials are of kind {kind!r}; choose from {list(self.by['kind'])}"
            )
        return self.overall if kind is None else self.by["kind"][kind]

    def of_kind(self, kind: str) -> NDArray[np.bool_]:
        """Which trials are of one of the kinds in `by`."""
        column = self.scores.columns["kind"]
        return np.array([(name or "unknown") == kind for name in column.names])[column.codes]

    @property
    def groups(self) -> dict[str, Figures]:
        """By its title: all trials, and then each kind, gender, handset and value of a column in `asked`."""
        groups = {"all": self.overall}
        for name, by in self.by.items():
            groups |= {
                f"TC against {value}" if name == "kind" else f"{name} {value}": by[value] for value in by
            }
        return groups

    @cached_property
    def fingerprint(self) -> tuple[int, int]:
        """Equal for assessments whose resamples are paired."""
        return fingerprint(self.scores), len(self.overall["eer"].resampled)

    def _repr_html_(self) -> str:
        shown = METRICS if self.calibrated else ORDER_METRICS
        rows = ([name, *(each[metric] for metric in shown)] for name, each in self.groups.items())
        return table_html(["trials", *shown], rows)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for strict JSON: None where a figure is missing or infinite, and `notes` say why."""
        return {
            **self.overall.to_dict(),
            "unscored": int(np.isneginf(self.scores.llr).sum()),
            "risk": asdict(self.risk),
            "threshold": self.risk.threshold,
            "resampled": self.resampled,
            **{
                f"by_{name}": {value: each.to_dict() for value, each in by.items()}
                for name, by in self.by.items()
            },
            "by_client": {name: spread.summary() for name, spread in self.spread.items()},
            "refusals": refusals(self.scores),
            "repeats": self.scores.repeats,
            "notes": list(self.notes),
        }


def assess(
    scores: Scores,
    *,
    risk: Risk = DEFAULT_RISK,
    resamples: int | None = None,
    calibrated: bool = True,
    by: Sequence[str] = (),
) -> Assessment:
    """Measure a system over all trials, by kind, gender and handset, and by client, with 95% intervals.

    `by` names further columns to break the trials down by.
    `resamples=0` skips the intervals. `calibrated=False` is for scores that are not log likelihood ratios:
    what depends on the Bayes threshold is left out, and errors by client are counted at equal error.
    """
    if resamples is None:
        resamples = 1000 if len(scores) <= MANY_TRIALS else 200
    if resamples < 0:
        raise SettingError(f"the number of resamples is {resamples}; give 0 or more")
    for name in by:
        if name == "client" or name not in scores.columns:
            advice = "ask for `model`" if name == "client" else "give the manifest or trial list that has it"
            raise SettingError(
                f"the trials have no column {name!r} to go by; {advice}", settings=["by", "corpus"]
            )
    speakers = Speakers.of(scores) if len(scores) else None

    def measured(rows: Rows) -> Figures:
        among = speakers.among(rows) if speakers else None
        llr, target = scores.llr[rows], scores.target[rows]
        return measure(llr, target, risk=risk, speakers=among, resamples=resamples, calibrated=calibrated)

    overall, notes = measured(slice(None)), []
    parts: dict[str, dict[str, Figures]] = {name: {} for name in ("kind", "gender", "handset", *by)}
    for name, groups in parts.items():
        column = scores.columns.get(name)
        if column and len(column.names) > MAX_GROUPS:
            notes.append(
                f"There is no breakdown by {name} of the EER, DCF and Cllr: it has over {MAX_GROUPS} values."
            )
        elif column and any(column.names):
            for value in sorted(column.names, key=lambda value: (not value, value == "IW", value)):
                rows = column.codes == column.names.index(value)
                if (rows & ~scores.target if name == "kind" else rows).any():
                    rows = rows | scores.target if name == "kind" else rows
                    groups[value or "unknown"] = overall if rows.all() else measured(rows)

    threshold = risk.threshold
    if not calibrated and overall.hull:
        threshold = float(np.quantile(scores.llr[~scores.target], 1 - overall["eer"].value, method="lower"))
    classes = (("false_rejections", True, overall.targets), ("false_acceptances", False, overall.nontargets))
    spread = {
        name: Spread.of(scores, speakers, threshold, target=target)
        for name, target, trials in classes
        if speakers and trials
    }
    resampled = speakers.unit if speakers and overall["eer"].interval else None
    if resamples and overall.hull and not resampled:
        notes.append(f"There are no intervals: they need a model column, with {MIN_CLIENTS} clients or more.")
    notes = [*_notes(scores, overall, parts, calibrated), *notes]
    return Assessment(
        scores, risk, calibrated, threshold, resampled, overall, parts, spread, tuple(notes), tuple(by)
    )


def refusals(scores: Scores) -> dict[str, float] | None:
    """The share of the models that enrolment would refuse, for each reason in the column `refusal`."""
    if not {"model", "refusal"} <= scores.columns.keys():
        return None
    models, reasons = scores.columns["model"], scores.columns["refusal"]
    firsts = np.unique(models.codes, return_index=True)[1]
    counts = Counter(reasons[row] for row in firsts)
    return {reason: count / len(firsts) for reason, count in counts.most_common() if reason}


def difference(
    system: Assessment, baseline: Assessment, metric: str = "eer", *, kind: str | None = None
) -> Estimate:
    """`system` minus `baseline`. Both were resampled with the same speakers, so the interval is paired."""
    if system.fingerprint != baseline.fingerprint or system.risk != baseline.risk:
        raise SettingError("a paired difference needs the same trials, risk and resamples; assess both alike")
    return system.figures(kind)[metric] - baseline.figures(kind)[metric]


def _notes(
    scores: Scores, overall: Figures, by: Mapping[str, Mapping[str, Figures]], calibrated: bool
) -> Iterator[str]:
    places = {"": overall}
    if overall.hull:
        places |= {f" with {name} {value}": each for name in by for value, each in by[name].items()}
    for place, figures in places.items():
        if not figures.hull:
            missing = "nontarget" if figures.targets else "target"
            yield f"There are no {missing} trials{place}, so there is no EER, DCF or Cllr."
    if refused := refusals(scores):
        shares = ", ".join(f"{share:.1%} {reason}" for reason, share in refused.items())
        total = sum(refused.values())
        yield f"Enrolment would refuse {total:.1%} of the models ({shares}). Their trials count here."
    if (splits := scores.columns.get("split")) and "train" in splits.names:
        trained = np.count_nonzero(splits.codes == splits.names.index("train"))
        yield (
            f"{trained:,} trials test a speaker of the split train, on which `train` and `calibrate` fit. "
            "If this model was fitted on them, the figures are too good."
        )
    if repeats := scores.repeats:
        yield f"Lines that repeat an earlier trial, and count again: {repeats:,}."
    unscored = np.isneginf(scores.llr)
    if unscored.any():
        yield f"Trials that could not be scored (llr -inf) and count as rejections: {unscored.sum():,}."
    if calibrated and math.isinf(overall["cllr"].value):
        missed, let_in = (unscored & scores.target).sum(), (np.isposinf(scores.llr) & ~scores.target).sum()
        causes = [f"llr is -inf in {missed:,} of the target trials"] if missed else []
        causes += [f"llr is +inf in {let_in:,} of the nontarget trials"] if let_in else []
        yield f"Cllr is infinite: {' and '.join(causes) or 'the scores are too large to add up'}."
