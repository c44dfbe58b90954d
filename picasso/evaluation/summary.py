"""What `picasso evaluate` prints, for one system or several, as text and as plain values."""

from collections.abc import Iterator, Mapping
from decimal import ROUND_CEILING, Context, Decimal
from itertools import islice
from typing import Any

import numpy as np

from picasso.errors import SettingError
from picasso.evaluation.assessment import MAX_GROUPS, Assessment, difference
from picasso.evaluation.bootstrap import METRICS, Estimate, plain
from picasso.evaluation.operating import OperatingPoint, errors_by, operating_points
from picasso.evaluation.tables import Cell, Table, differences, plain_text, printable, summary_text

DECISIONS = ("accept", "repeat", "reject")
# A rate that rests on fewer errors than this can easily be off by a third.
FEW_ERRORS = 30


def summarise(systems: Mapping[str, Assessment], false_accept_rate: float) -> tuple[dict[str, Any], str]:
    """Values for strict JSON, and text. Several systems are each compared with the first."""
    each = {name: _one(system, false_accept_rate) for name, system in systems.items()}
    baseline, *others = systems
    if not others:
        return each[baseline]
    paired = {}
    for name in others:
        if systems[name].fingerprint != systems[baseline].fingerprint:
            raise SettingError(
                f"{name} and {baseline} differ in their trials or in the columns that label them, so they "
                "cannot be compared; score one list with both, and take the labels from it",
                settings=["trials"],
            )
        kinds = {
            kind: _differences(systems[name], systems[baseline], kind) for kind in systems[name].by["kind"]
        }
        paired[name] = _differences(systems[name], systems[baseline], None) | {"by_kind": kinds}
    values = {"systems": {name: one[0] for name, one in each.items()}, "baseline": baseline}
    table = differences(systems, baseline)
    by_metric = {
        heading: [row[n] for row in table.rows.values()] for n, heading in enumerate(table.headings[1:])
    }
    parts = [
        *(f"== {printable(name)}\n{text}" for name, (_, text) in each.items()),
        f"== Paired differences from {printable(baseline)}\n" + plain_text(Table(["", *others], by_metric)),
    ]
    return values | {"differences": paired}, "\n\n".join(parts)


def decision_shares(system: Assessment) -> dict[str, dict[str, float]]:
    """How the column `decision` divides the targets, the nontargets, and each kind of nontarget."""
    column, target = system.scores.columns.get("decision"), system.scores.target
    if not column or not {*column.names} <= {*DECISIONS}:
        return {}
    groups = {"target": target, "nontarget": ~target}
    groups |= {kind: system.of_kind(kind) & ~target for kind in system.by["kind"]}
    shares = {}
    for name, rows in groups.items():
        if rows.any():
            counts = dict(zip(column.names, np.bincount(column.codes[rows]).tolist(), strict=False))
            shares[name] = {decision: counts.get(decision, 0) / int(rows.sum()) for decision in DECISIONS}
    return shares


def error_tables(system: Assessment, rate: float) -> dict[str, Table]:
    """For each column that was asked for, under its title: who bears the errors of the one threshold."""

    def percent(share: float | None) -> Cell:
        return Cell("–" if share is None else f"{100 * share:.2f}")

    tables, against = {}, "IC" if "IC" in system.by["kind"] else "all"
    for column in system.asked:
        errors = errors_by(system, column, rate)
        rows = {
            value: [
                percent(each.false_accept_rate),
                Cell(f"{each.false_accepts:,} of {each.nontargets:,}"),
                percent(each.miss_rate),
                Cell(f"{each.misses:,} of {each.targets:,}"),
            ]
            for value, each in islice(errors.items(), MAX_GROUPS)
        }
        title = f"By {column}, at the threshold for {100 * rate:g}% false accepts against {against}"
        title += f": the worst {len(rows)} of {len(errors):,}" * (len(errors) > len(rows))
        tables[title] = Table([column, "false accepts %", "passed", "misses %", "missed"], rows)
    return tables


def _one(system: Assessment, rate: float) -> tuple[dict[str, Any], str]:
    points, shares = operating_points(system, rate), decision_shares(system)
    parts, at_rate = [summary_text(system)], None
    if points:
        kinds = {kind: _plain_point(point) for kind, point in points.items() if kind}
        at_rate = {"false_accept_rate": rate, **_plain_point(points[None]), "by_kind": kinds}
        at_rate["by_column"] = {
            column: {
                value: each._asdict()
                | {"false_accept_rate": each.false_accept_rate, "miss_rate": each.miss_rate}
                for value, each in errors_by(system, column, rate).items()
            }
            for column in system.asked
        }
        parts.append("\n".join(_point_lines(system, points, rate)))
        parts += [
            f"{printable(title)}\n{plain_text(table)}" for title, table in error_tables(system, rate).items()
        ]
    if shares:
        rows = {name: [Cell(f"{100 * each:.2f}") for each in row.values()] for name, row in shares.items()}
        table = plain_text(Table(["decisions, %", *DECISIONS], rows))
        parts.append(f"{table}\nA trial that passes the threshold may still be asked to repeat.")
    values = {"ratios": system.calibrated, "operating_point": at_rate, "decisions": shares}
    return system.to_dict() | values, "\n\n".join(parts)


def _point_lines(
    system: Assessment, points: Mapping[str | None, OperatingPoint], rate: float
) -> Iterator[str]:
    def cell(estimate: Estimate, value: str, scale: int, form: str) -> Cell:
        return Cell(value, " to ".join(format(scale * end, form) for end in estimate.interval or ()))

    rows = {
        f"against {kind or 'all'}": [
            cell(point.threshold, _rounded_up(point.threshold.value), 1, ".3g"),
            cell(point.miss_rate, f"{100 * point.miss_rate.value:.2f}", 100, ".2f"),
            Cell(f"{point.false_accepts:,} of {point.nontargets:,}"),
        ]
        for kind, point in points.items()
    }
    yield plain_text(Table([f"at {100 * rate:g}% false accepts", "threshold", "misses %", "passed"], rows))
    if "IC" in points:
        yield "For a service, take the threshold against IC: those impostors know the password."
        if "TW" in points and points["TW"].threshold.value > points["IC"].threshold.value:
            yield "The one against TW is higher. Take that if clients' wrong words must be stopped as well."
    kind = "IC" if "IC" in points else None
    if rate * points[kind].nontargets < FEW_ERRORS:
        needed = f"{FEW_ERRORS / rate:,.0f} {kind or 'nontarget'} trials"
        yield f"It rests on few errors. A steady threshold takes {needed}."
        if system.calibrated and points[kind].threshold.value < system.risk.threshold:
            yield f"Until you have those, keep the costs' higher threshold, {system.risk.threshold:.2f}."


def _rounded_up(threshold: float) -> str:
    """Rounding down would let one more nontarget pass."""
    return f"{float(Context(prec=4, rounding=ROUND_CEILING).plus(Decimal(repr(threshold)))):g}"


def _plain_point(point: OperatingPoint) -> dict[str, Any]:
    estimates = {"threshold": point.threshold, "miss_rate": point.miss_rate}
    return plain(estimates) | {"false_accepts": point.false_accepts}


def _differences(system: Assessment, baseline: Assessment, kind: str | None) -> dict[str, Any]:
    return plain({metric: difference(system, baseline, metric, kind=kind) for metric in METRICS})
