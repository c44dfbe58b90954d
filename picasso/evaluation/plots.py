"""DET curves, Bayes error, score distributions and errors by client. Call these inside `figure.style()`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.special import expit, ndtri

from picasso.evaluation.assessment import Assessment
from picasso.evaluation.figure import BLUE, COLOURS, FAINT, INK, RED, short
from picasso.evaluation.tables import printable, shared_kinds

WIDTH = 11.0  # inches
DET_TICKS = np.array([0.001, 0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80])  # percent
NAMED_CLIENTS = 40  # more than this are drawn without their names


def featured(systems: Mapping[str, Assessment], baseline: str) -> list[str]:
    """The baseline, then as many of the systems with the lowest EER as there are colours."""
    others = [name for name, system in systems.items() if name != baseline and system.overall.hull]
    return [baseline, *sorted(others, key=lambda name: systems[name].overall["eer"].value)[: len(COLOURS)]]


def det_curves(systems: Mapping[str, Assessment], baseline: str) -> Figure:
    """Each system's ROC convex hull on normal deviate axes, with a dot at its Bayes threshold."""
    kinds = shared_kinds(list(systems.values()))[:3]
    panels: list[str | None] = [*kinds] if len(kinds) == 3 else [None, *kinds] if len(kinds) == 2 else [None]
    figure = Figure(figsize=(WIDTH, 4.3 if len(systems) > 1 else 3.8))
    looks = _looks(systems, baseline)
    lowest_eer = min(system.overall["eer"].value or 1.0 for system in systems.values() if system.overall.hull)
    ticks = DET_TICKS[2:-1] if lowest_eer > 0.005 else DET_TICKS[1:-2]
    for axes, kind in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for name, system in systems.items():
            figures = system.figures(kind)
            if figures.hull:
                miss, false_accept = figures.hull.vertices()
                # A segment of the hull is straight in rates, so it bends on these axes.
                steps = np.linspace(0, len(miss) - 1, 8 * (len(miss) - 1) + 1)
                curve = (
                    _deviate(np.interp(steps, np.arange(len(miss)), rate)) for rate in (false_accept, miss)
                )
                axes.plot(*curve, **looks[name])
                point = figures["nontarget_pass_rate"].value, 1 - figures["target_pass_rate"].value
                axes.plot(*_deviate(point), "o", markersize=7, markeredgecolor="white", **looks[name])
        limits = tuple(_deviate(ticks[[0, -1]] / 100))
        axes.plot(limits, limits, ":", color="#8a939e", linewidth=0.8)
        axes.set_xticks(_deviate(ticks / 100), [f"{tick:g}" for tick in ticks])
        axes.set_yticks(_deviate(ticks / 100), [f"{tick:g}" for tick in ticks])
        axes.set(xlim=limits, ylim=limits, xlabel="false acceptances, %", ylabel="false rejections, %")
        axes.set_title(f"TC against {short(printable(kind), 24)}" if kind else "All trials")
        axes.set_box_aspect(1)
    _legend(figure, looks)
    return figure


def bayes_error(systems: Mapping[str, Assessment], baseline: str) -> Figure:
    """The normalised detection cost as R varies: at the Bayes threshold, and at the best one."""
    figure = Figure(figsize=(WIDTH, 3.8 if len(systems) > 1 else 3.3))
    actual, best = figure.subplots(1, 2, sharey=True)
    looks, own = _looks(systems, baseline), systems[baseline].risk.threshold
    log_r = np.linspace(min(-7, own - 1), max(7, own + 1), 141)
    # The effective impostor prior, and the error of deciding without listening.
    prior, default = expit(log_r), expit(-np.abs(log_r))
    for name, system in systems.items():
        if system.overall.hull:
            miss, false_accept = system.overall.hull.vertices()
            lowest = (np.outer(miss, expit(-log_r)) + np.outer(false_accept, prior)).min(axis=0)
            best.plot(log_r, lowest / default, **looks[name])
        if system.overall.hull and system.calibrated:
            llr, target = system.scores.llr, system.scores.target
            miss, kept_out = (
                np.sort(llr[rows]).searchsorted(log_r, "right") / rows.sum() for rows in (target, ~target)
            )
            actual.plot(log_r, (miss * expit(-log_r) + (1 - kept_out) * prior) / default, **looks[name])
    for axes, title in ((actual, "At the Bayes threshold"), (best, "At the best threshold")):
        axes.axhline(1, color="#8a939e", linewidth=0.8, linestyle=":")
        axes.axvline(own, color=INK, linewidth=0.8, linestyle="--")
        axes.set(title=title, xlabel="log R", xlim=log_r[[0, -1]], ylim=(0, 1.2))
    actual.set_ylabel("normalised cost")
    if not any(system.calibrated for system in systems.values()):
        actual.text(0.5, 0.5, "the scores are not calibrated", ha="center", transform=actual.transAxes)
    _legend(figure, looks)
    return figure


def score_distributions(system: Assessment) -> Figure:
    """The share of each class in bins of score. The outer bins hold the tails and the infinite scores."""
    figure = Figure(figsize=(WIDTH, 2.9))
    axes, scores = figure.subplots(), system.scores
    groups = {"targets": scores.target}
    for kind in list(system.by["kind"])[: len(COLOURS) - 1]:
        groups[kind] = ~scores.target & system.of_kind(kind)
    if len(groups) == 1:
        groups["nontargets"] = ~scores.target
    finite = np.abs(scores.llr) < 1e100  # so that the range itself cannot overflow
    ends = [
        np.percentile(scores.llr[rows & finite], [1, 99]) for rows in groups.values() if (rows & finite).any()
    ]
    marked = [system.threshold] if math.isfinite(system.threshold) else [0.0]
    edges = np.histogram_bin_edges(np.concatenate([*ends, marked]), 80)
    edges = np.concatenate([edges[:1] - np.diff(edges[:2]), edges, edges[-1:] + np.diff(edges[:2])])
    handles: dict[str, Artist] = {}
    for (name, rows), colour in zip(groups.items(), COLOURS, strict=False):
        if rows.any():
            shares = 100 * np.histogram(scores.llr[rows].clip(edges[0], edges[-1]), edges)[0] / rows.sum()
            handles[name] = axes.stairs(shares, edges, fill=True, fc=(colour, 0.2), ec=colour, linewidth=1.1)
    handles["threshold"] = axes.axvline(marked[0], color=INK, linewidth=0.8, linestyle="--")
    axes.legend(handles.values(), map(_label, handles), loc="upper left", bbox_to_anchor=(1, 1))
    axes.set(title="Scores", xlabel="llr" if system.calibrated else "score", ylabel="% of the class")
    return figure


def client_errors(system: Assessment) -> Figure:
    """Each client's error rates, the highest first."""
    figure = Figure(figsize=(WIDTH, 2.9))
    panels: list[Axes] = figure.subplots(1, len(system.spread), squeeze=False)[0]
    for axes, (name, spread) in zip(panels, system.spread.items(), strict=True):
        colour, count = BLUE if name == "false_rejections" else RED, len(spread.clients)
        if count <= NAMED_CLIENTS:
            axes.bar(range(count), 100 * spread.rates, color=colour)
            axes.set_xticks(range(count), [short(printable(client), 14) for client in spread.clients])
            axes.tick_params("x", labelrotation=90, labelsize=7, length=0)
        else:
            steps = np.flatnonzero(np.diff(spread.rates, prepend=-1))
            axes.stairs(100 * spread.rates[steps], [*steps, count], fill=True, color=colour)
            axes.set_xlabel(f"{count:,} clients, by error rate")
        axes.axhline(
            100 * spread.errors.sum() / spread.trials.sum(), color=INK, linewidth=0.8, linestyle="--"
        )
        axes.set(title=f"{name.replace('_', ' ').capitalize()} by client", ylabel="%", ylim=(0, None))
        axes.grid(visible=False, axis="x")
    return figure


def _deviate(rates: Any) -> Any:
    return ndtri(np.clip(rates, 1e-9, 1 - 1e-9))


def _looks(systems: Mapping[str, Assessment], baseline: str) -> dict[str, dict[str, Any]]:
    """Line styles, the featured systems first. The rest are grey: twenty colours cannot be told apart."""
    colours = (INK, *COLOURS) if len(systems) > 1 else COLOURS
    looks = {
        name: {"color": colour, "linewidth": 1.5, "zorder": 3}
        for name, colour in zip(featured(systems, baseline), colours, strict=False)
    }
    return looks | {
        name: {"color": FAINT, "linewidth": 0.8, "zorder": 2} for name in systems if name not in looks
    }


def _legend(figure: Figure, looks: Mapping[str, Mapping[str, Any]]) -> None:
    named = [(name, look) for name, look in looks.items() if look["color"] != FAINT]
    if rest := len(looks) - len(named):
        named.append((f"{rest} more", {"color": FAINT}))
    if len(named) > 1:
        lines, labels = [Line2D([], [], **look) for _, look in named], [_label(name) for name, _ in named]
        figure.legend(lines, labels, loc="outside lower center", ncols=4 if max(map(len, labels)) < 30 else 2)


def _label(name: str) -> str:
    # Older matplotlib drops a label that starts with an underscore.
    return " " + short(printable(name), 70)
