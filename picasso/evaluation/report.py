"""One self-contained HTML page for any number of systems and corpora, and its plots as files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from picasso import __version__
from picasso.evaluation import plots, tables
from picasso.evaluation.assessment import Assessment
from picasso.evaluation.figure import data_uri, save, style
from picasso.evaluation.summary import error_tables
from picasso.evaluation.tables import Results
from picasso.output import StrPath, write_whole

WORST_TRIALS = 10


def write_report(
    path: StrPath,
    results: Results,
    *,
    title: str = "Speaker verification report",
    baseline: str | None = None,
    false_accept_rate: float = 0.01,
) -> None:
    """Report on `{corpus: {system: assessment}}`, with differences from `baseline` (default: the first)."""
    baselines = tables.baselines(results, baseline)
    with style():
        corpora = {
            corpus: _section(results[corpus], base, false_accept_rate) for corpus, base in baselines.items()
        }
    kinds = tables.shared_kinds([system for systems in results.values() for system in systems.values()])
    overviews = {f"TC against {kind}": tables.overview(results, kind) for kind in kinds if kind != "IW"}
    overviews = overviews or {"all trials": tables.overview(results, None)}
    write_page(path, "report.html.jinja", title=title, corpora=corpora, overviews=overviews)


def write_page(path: StrPath, template: str, **values: object) -> None:
    environment = Environment(
        loader=PackageLoader("picasso.evaluation", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    write_whole(path, environment.get_template(template).render(version=__version__, **values))


def save_plots(folder: StrPath, systems: Mapping[str, Assessment], *, baseline: str | None = None) -> None:
    """Save as PNG and PDF: `det` and `bayes-error`, and the baseline's `scores` and `clients`."""
    baseline = tables.baselines({"": systems}, baseline)[""]
    with style():
        for name, figure in (_shared_plots(systems, baseline) | _own_plots(systems[baseline])).items():
            for suffix in ("png", "pdf"):
                save(figure, Path(folder, f"{name}.{suffix}"))


def _section(systems: Mapping[str, Assessment], baseline: str, rate: float) -> dict[str, Any]:
    featured = plots.featured(systems, baseline)
    return {
        "baseline": baseline,
        "method": tables.method(systems[baseline]),
        "notes": tables.notes(systems),
        "comparison": tables.comparison(systems),
        "differences": tables.differences(systems, baseline) if len(systems) > 1 else None,
        "plots": _embedded(_shared_plots(systems, baseline)),
        "systems": {
            name: {
                "breakdown": tables.breakdown(system),
                "errors": error_tables(system, rate),
                "spread": tables.spread_lines(system),
                # Plots of every system in a sweep would take minutes and tens of megabytes.
                "plots": _embedded(_own_plots(system)) if name in featured else {},
                "worst": {
                    "Lowest targets": _worst(system, True),
                    "Highest nontargets": _worst(system, False),
                },
            }
            for name, system in systems.items()
        },
    }


def _shared_plots(systems: Mapping[str, Assessment], baseline: str) -> dict[str, Figure]:
    if not any(system.overall.hull for system in systems.values()):
        return {}
    return {"det": plots.det_curves(systems, baseline), "bayes-error": plots.bayes_error(systems, baseline)}


def _own_plots(system: Assessment) -> dict[str, Figure]:
    clients = {"clients": plots.client_errors(system)} if system.spread else {}
    return {"scores": plots.score_distributions(system), **clients}


def _embedded(figures: Mapping[str, Figure]) -> dict[str, str]:
    return {name: data_uri(figure) for name, figure in figures.items()}


def _worst(system: Assessment, target: bool) -> list[dict[str, str]]:
    scores = system.scores
    rows = np.flatnonzero(scores.target == target)
    badness = scores.llr[rows] * (1 if target else -1)
    if len(rows) > WORST_TRIALS:
        chosen = np.argpartition(badness, WORST_TRIALS)[:WORST_TRIALS]
        rows, badness = rows[chosen], badness[chosen]
    shown = [
        name for name in ("model", "utterance", "reason" if target else "kind") if name in scores.columns
    ]
    return [
        {
            **({} if "utterance" in shown else {"trial": f"{row + 1:,}"}),
            **{name: scores.columns[name][row] for name in shown},
            "llr" if system.calibrated else "score": f"{scores.llr[row]:.4g}",
        }
        for row in rows[np.lexsort([rows, badness])]
    ]
