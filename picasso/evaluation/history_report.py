"""The overview of a store's history, as one self-contained HTML page."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from picasso.evaluation.figure import BLUE, COLOURS, FAINT, RED, data_uri, style
from picasso.evaluation.report import write_page
from picasso.guard.drift import FALSE_MARKS, Line, Overview, Week
from picasso.output import StrPath

_TITLES = {
    "accepted": "Accepted",
    "repeats": "Repeats per attempt",
    "locks": "Locks per attempt",
    "llr": "Spread of the ratio",
}


def write_history_report(path: StrPath, overview: Overview) -> None:
    with style():
        lines = [(line, data_uri(_plot(line, overview))) for line in overview.lines]
    write_page(path, "history_report.html.jinja", title="Attempts by week", lines=lines, chance=FALSE_MARKS)


def _plot(line: Line, overview: Overview) -> Figure:
    """Every line is drawn to the same scales, so that they can be compared."""
    figure = Figure(figsize=(11, 2.4))
    axes = dict(zip(_TITLES, figure.subplots(1, len(_TITLES), sharex=True), strict=True))
    places, every = np.arange(len(line.weeks)), [week for each in overview.lines for week in each.weeks]
    drawn, shown = _columns(line.weeks), _columns(every)

    for name in ("accepted", "locks"):
        axes[name].plot(places, drawn[name], "o-", color=BLUE, markersize=4, clip_on=False)
    bottom = np.zeros(len(places))
    for index, reason in enumerate(overview.reasons):
        shares = [week.repeats.get(reason, 0) for week in line.weeks]
        colour = COLOURS[index] if index < len(COLOURS) else FAINT
        axes["repeats"].bar(places, shares, 0.6, bottom=bottom, color=colour, label=reason)
        bottom += shares
    lowest, low, middle, high, highest = drawn["llr"].T
    axes["llr"].vlines(places, lowest, highest, color=BLUE)
    axes["llr"].bar(places, high - low, 0.5, bottom=low, color="#dbe9f6", edgecolor=BLUE, zorder=2)
    axes["llr"].hlines(middle, places - 0.25, places + 0.25, color=BLUE, zorder=3)

    axes["accepted"].set_ylim(min(0.9, np.nanmin(shown["accepted"]) - 0.02), 1)
    axes["llr"].set_ylim(np.nanmin(shown["llr"], initial=0) - 1, np.nanmax(shown["llr"], initial=4) + 1)
    for name in ("repeats", "locks"):
        axes[name].set_ylim(0, 1.1 * np.nanmax(shown[name], initial=0.02))
    ticks, starts = places[:: len(places) // 6 + 1], [week.start for week in line.weeks]
    for name, each in axes.items():
        each.set(title=_TITLES[name], xlim=(-0.5, len(places) - 0.5))
        each.set_xticks(ticks, [f"{date.fromisoformat(starts[tick]):%d %b}" for tick in ticks])
        each.grid(axis="x", visible=False)
        if name != "llr":
            each.yaxis.set_major_formatter(PercentFormatter(1))
    for move in line.moves:
        axes[move.measure].axvspan(
            starts.index(move.since) - 0.5, len(places), color=RED, alpha=0.12, lw=0, zorder=0
        )
    if overview.reasons:
        figure.legend(loc="outside lower center", ncols=min(len(overview.reasons), 8))
    return figure


def _columns(weeks: Sequence[Week]) -> dict[str, np.ndarray]:
    """Each measure by week, with NaN where there is none."""
    return {
        "accepted": np.array([week.accepted for week in weeks], float),
        "repeats": np.array([sum(week.repeats.values()) for week in weeks], float),
        "locks": np.array([week.locks for week in weeks], float),
        "llr": np.array([week.llr or [np.nan] * 5 for week in weeks], float),
    }
