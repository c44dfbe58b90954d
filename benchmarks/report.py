"""Measured contests as a table and a plot."""

from pathlib import Path
from typing import Any


def table(case: str, contests: list[dict]) -> str:
    """Markdown, with a row for each contender."""
    rows = [[case, "contender", "time", "× the first (quartiles)", "peak memory"]]
    for contest in contests:
        first, *others = contest["contenders"]
        memory = f"{contest['peak_bytes'] / 1000:,.0f} kB" if contest["peak_bytes"] else ""
        rows.append([contest["label"], first["name"], _time(first, contest), "", memory])
        for other in others:
            ratio = "{} ({} to {})".format(*map(_round, [other["ratio"], *other["ratio_quartiles"]]))
            rows.append(["", other["name"], _time(other, contest), ratio, ""])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)


def plot(results: dict[str, list[dict]], title: str, path: Path) -> None:
    """A panel for each case: curves where its contests have a size, and bars otherwise."""
    from matplotlib.figure import Figure

    columns = min(2, len(results))
    rows = -(-len(results) // columns)
    figure = Figure(figsize=(7 * columns, 3.4 * rows), layout="constrained")
    figure.suptitle(title)
    for place, (case, contests) in enumerate(results.items(), 1):
        axes = figure.add_subplot(rows, columns, place, title=case)
        (_curves if contests[0]["size"] else _bars)(axes, contests)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8)
    figure.savefig(path, dpi=100)


def _bars(axes: Any, contests: list[dict]) -> None:
    colours: dict[str, str] = {}
    for row, contest in enumerate(contests):
        height = 0.8 / len(contest["contenders"])
        for i, contender in enumerate(contest["contenders"]):
            name = contender["name"]
            label, colour = None if name in colours else name, colours.setdefault(name, f"C{len(colours)}")
            y = row - 0.4 + (i + 0.5) * height
            bar = axes.barh(y, contender["seconds"], height, color=colour, label=label)
            axes.bar_label(bar, [f"× {_round(contender['ratio'])}" if i else ""], padding=2, fontsize=8)
    times = [contender["seconds"] for contest in contests for contender in contest["contenders"]]
    axes.set_yticks(range(len(contests)), [contest["label"] for contest in contests], fontsize=8)
    axes.set_xlabel(f"seconds a {contests[0]['unit']}")
    if max(times) > 5 * min(times):
        axes.set(xscale="log", xlim=(min(times) / 3, max(times) * 5))
    else:
        axes.set_xlim(0, 1.15 * max(times))
    axes.invert_yaxis()


def _curves(axes: Any, contests: list[dict]) -> None:
    sizes = [contest["size"] for contest in contests]
    for line in zip(*(contest["contenders"] for contest in contests), strict=True):
        axes.loglog(sizes, [point["seconds"] for point in line], "o-", label=line[0]["name"])
    axes.set_xticks(sizes, [contest["label"] for contest in contests], fontsize=8)
    axes.set_xticks([], minor=True)
    axes.set_ylabel(f"seconds a {contests[0]['unit']}")


def _time(contender: dict, contest: dict) -> str:
    seconds = contender["seconds"]
    scale, name = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{_round(seconds * scale)} {name} a {contest['unit']}"


def _round(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{float(f'{value:.3g}'):,g}"
