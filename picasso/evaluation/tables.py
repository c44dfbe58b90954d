"""Tables of figures, for the terminal, Markdown and the HTML report."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from picasso.errors import SettingError
from picasso.evaluation.assessment import Assessment, difference
from picasso.evaluation.bootstrap import Estimate

# Corpus, then system. The systems of one corpus share its trials.
Results = Mapping[str, Mapping[str, Assessment]]

HEADINGS = {
    "eer": "EER %",
    "min_dcf": "min DCF",
    "act_dcf": "actual DCF",
    "min_cllr": "min Cllr",
    "cllr": "Cllr",
    "target_pass_rate": "targets passed %",
    "nontarget_pass_rate": "nontargets passed %",
}


@dataclass(frozen=True)
class Cell:
    value: str
    interval: str = ""
    mark: str = ""  # best; or better or worse, for a difference whose interval excludes 0


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]  # the first is that of the rows' names
    rows: Mapping[str, Sequence[Cell]]


def comparison(systems: Mapping[str, Assessment]) -> Table:
    """A row for each system."""
    columns = {
        heading: (metric, {name: system.figures(kind)[metric] for name, system in systems.items()})
        for heading, (metric, kind) in _columns(systems).items()
    }
    return ranked(columns)


def differences(systems: Mapping[str, Assessment], baseline: str) -> Table:
    """A row for each other system, minus the baseline. It is empty for one that had other trials."""
    columns, base = _columns(systems), systems[baseline]
    rows = {
        name: [
            format_cell(difference(system, base, metric, kind=kind), metric, signed=True)
            if (system.fingerprint, system.risk) == (base.fingerprint, base.risk)
            else Cell("–", "not paired")
            for metric, kind in columns.values()
        ]
        for name, system in systems.items()
        if name != baseline
    }
    return Table(["system", *columns], rows)


def overview(results: Results, kind: str | None) -> Table:
    """Each system's EER on each corpus."""
    columns = {
        corpus: ("eer", {name: system.figures(kind)["eer"] for name, system in systems.items()})
        for corpus, systems in results.items()
    }
    return ranked(columns)


def breakdown(system: Assessment) -> Table:
    """A row for all trials, then one for each kind, gender and handset."""
    shown = [
        metric for metric in HEADINGS if system.calibrated or not math.isnan(system.overall[metric].value)
    ]
    rows = {
        name: [
            Cell(f"{each.targets:,}"),
            Cell(f"{each.nontargets:,}"),
            *(format_cell(each[m], m) for m in shown),
        ]
        for name, each in system.groups.items()
    }
    return Table(["trials", "targets", "nontargets", *(HEADINGS[metric] for metric in shown)], rows)


def comparison_markdown(results: Results, *, baseline: str | None = None) -> str:
    """For each corpus, its systems' figures and their differences from `baseline` (default: the first)."""
    parts = []
    for corpus, base in baselines(results, baseline).items():
        systems = results[corpus]
        parts += [f"### {escaped(corpus)}", method(systems[base]), markdown(comparison(systems))]
        if len(systems) > 1:
            parts.append(f"Paired differences from {escaped(base)}; bold where the interval excludes 0.")
            parts.append(markdown(differences(systems, base)))
        parts += [escaped(note) for note in notes(systems)]
    return "\n\n".join(parts) + "\n"


def summary_text(system: Assessment) -> str:
    """One system for the terminal. Only the EER has room for its interval."""
    table = breakdown(system)
    headings = [heading.replace(" %", "\0%").rpartition(" ") for heading in table.headings]
    lines = [[top for top, _, _ in headings], [bottom.replace("\0", " ") for _, _, bottom in headings]]
    for name, cells in table.rows.items():
        values = [cell.value.replace("–", "-").replace("∞", "inf") for cell in cells]
        if interval := cells[2].interval:
            values[2] += f" ({interval.replace(' to ', '-')})".rjust(14)
        lines.append([printable(name), *values])
    remarks = [*re.split(r"(?<=\.) ", method(system)), *spread_lines(system), *system.notes]
    if not system.calibrated:
        remarks.append(
            "These scores are not taken for likelihood ratios, so Cllr and actual DCF are left out."
        )
    return "\n".join([_aligned(lines), "", *map(printable, remarks)])


def plain_text(table: Table) -> str:
    """For the terminal, with every interval."""

    def shown(cell: Cell) -> str:
        interval = f"({cell.interval})" if cell.interval else ""
        return " ".join(filter(None, [cell.value.replace("–", "-"), interval, cell.mark]))

    rows = [[printable(name), *map(shown, cells)] for name, cells in table.rows.items()]
    return _aligned([list(map(printable, table.headings)), *rows])


def _aligned(lines: Sequence[Sequence[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip() for name, *cells in lines
    )


def method(system: Assessment) -> str:
    """The trials, the risk and how the intervals were made."""
    risk, figures = system.risk, system.overall
    text = (
        f"{figures.targets:,} target and {figures.nontargets:,} nontarget trials. "
        f"Impostor prior {risk.impostor_prior:g}, costs {risk.cost_fa:g} and {risk.cost_fr:g}"
        + (f": threshold {risk.threshold:.2f}." if system.calibrated else ".")
    )
    if system.resampled:
        text += f" 95% intervals from {len(figures['eer'].resampled):,} resamples of {system.resampled}."
    return text


def spread_lines(system: Assessment) -> list[str]:
    summaries = {name: spread.summary() for name, spread in system.spread.items() if spread.errors.any()}
    return [
        f"{name.replace('_', ' ').capitalize()} over {each['clients']:,} clients: "
        f"median {each['median']:.1%}, worst {each['worst']:.1%} ({each['worst_client']})"
        + (
            f"; the worst tenth have {each['worst_tenth_share']:.0%} of them."
            if int(each["clients"]) >= 10
            else "."
        )
        for name, each in summaries.items()
    ]


def notes(systems: Mapping[str, Assessment]) -> list[str]:
    """Each note once, after the systems that it concerns unless that is all of them."""
    concerned: dict[str, list[str]] = {}
    for name, system in systems.items():
        for note in system.notes:
            concerned.setdefault(note, []).append(name)
    return [
        note if len(names) == len(systems) else f"{', '.join(names)}: {note}"
        for note, names in concerned.items()
    ]


def baselines(results: Results, baseline: str | None) -> dict[str, str]:
    """Each corpus's baseline: the one named, or else its first system."""
    if not results or not all(results.values()):
        raise SettingError("there is no system to report on; give at least one for each corpus")
    if baseline is not None and not any(baseline in systems for systems in results.values()):
        raise SettingError(f"the baseline {baseline!r} is not among the systems; name one of them")
    return {
        corpus: baseline if baseline is not None and baseline in systems else next(iter(systems))
        for corpus, systems in results.items()
    }


def shared_kinds(systems: Sequence[Assessment]) -> list[str]:
    """The kinds of nontarget that every system was tried on."""
    return [kind for kind in systems[0].by["kind"] if all(kind in system.by["kind"] for system in systems)]


def printable(text: str) -> str:
    """Users' text with its control characters, which would steer a terminal or break an SVG, as spaces."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text)


def _columns(systems: Mapping[str, Assessment]) -> dict[str, tuple[str, str | None]]:
    """Each heading's metric and kind: the EERs, and then the other metrics that any system has."""
    columns: dict[str, tuple[str, str | None]] = {HEADINGS["eer"]: ("eer", None)}
    columns |= {f"{kind} EER %": ("eer", kind) for kind in shared_kinds(list(systems.values()))}
    for metric in ("min_dcf", "act_dcf", "min_cllr", "cllr"):
        if not all(math.isnan(system.overall[metric].value) for system in systems.values()):
            columns[HEADINGS[metric]] = metric, None
    return columns


def ranked(columns: Mapping[str, tuple[str, Mapping[str, Estimate]]]) -> Table:
    """A row for each system, from each heading's metric and its estimates. The lowest is marked."""
    rows: dict[str, list[Cell]] = {name: [] for _, estimates in columns.values() for name in estimates}
    for metric, estimates in columns.values():
        values = [each.value for each in estimates.values() if math.isfinite(each.value)]
        best = min(values) if len(set(values)) > 1 else None
        for name, cells in rows.items():
            each = estimates.get(name)
            cells.append(format_cell(each, metric, best=each.value == best) if each else Cell("–"))
    return Table(["system", *columns], rows)


def format_cell(estimate: Estimate, metric: str, *, signed: bool = False, best: bool = False) -> Cell:
    if not math.isfinite(estimate.value):
        return Cell("∞" if estimate.value > 0 and not signed else "–")
    scale, digits = (100, 2) if HEADINGS[metric].endswith("%") else (1, 3)
    form = f"{'+' if signed else ''}z.{digits}f"
    value, mark = format(scale * estimate.value, form), "best" if best else ""
    if estimate.interval is None:
        return Cell(value, mark=mark)
    low, high = estimate.interval
    if signed and (low > 0 or high < 0):
        mark = "better" if high < 0 else "worse"
    return Cell(value, f"{scale * low:{form}} to {scale * high:{form}}", mark)


def markdown(table: Table) -> str:
    def shown(cell: Cell) -> str:
        return (f"**{cell.value}**" if cell.mark else cell.value) + (
            f" ({cell.interval})" if cell.interval else ""
        )

    lines = [list(map(escaped, table.headings)), ["---", *["---:"] * (len(table.headings) - 1)]]
    lines += [[escaped(name), *map(shown, cells)] for name, cells in table.rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", printable(text))
