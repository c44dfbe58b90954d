"""Error against the number of takes, for each way of updating; under drift; and under attack."""

import os
from dataclasses import replace
from pathlib import Path

import typer
from matplotlib.figure import Figure

from picasso.client.updating import Updating
from picasso.corpus import read_corpus, write_table
from picasso.evaluation import eer, pass_rate
from picasso.evaluation.figure import COLOURS, INK, save, style
from picasso.experiment.incremental import Study, histories, pool
from picasso.parallel import Workers
from picasso.progress import shown, track
from picasso.verifier import WorldModel

ROOT = Path(__file__).parents[2]
CORPORA = Path(os.environ.get("PICASSO_CORPORA", ROOT.parent / "shared/corpora"))
# For each corpus, the numbers of later takes at which the error is measured.
STEPS = {"words": (1, 2, 3), "digits-ar": (1, 2, 3), "telephone": (2,), "digits-en": (3, 10, 23)}
DRIFT = 0.005
LINES = {"none": (INK, ":"), "batch": (INK, "--")}


def main(
    corpora: Path = CORPORA,
    world: Path | None = None,
    out: Path = ROOT / "exp/incremental",
    jobs: int = 1,
):
    shown.set(True)
    model, curves, attacks = WorldModel.load(world), {}, []

    def run(method, study, name):
        groups = histories(read_corpus(corpora / name).select(split="eval"), later=STEPS[name][-1])
        results = track(Workers(jobs).map(method, study, groups), name, total=len(groups))
        return [point for points in results for point in points]

    for name, steps in STEPS.items():
        points = run(Study.follow, Study(model, steps), name)
        curves[name] = pool(point for point in points if name != "telephone" or point.takes in (2, 4))
    drifting = Study(model, STEPS["digits-en"], impostor_shares=(0.1,), drift=DRIFT)
    uncapped = replace(drifting, updating=Updating(memory=float("inf")), impostor_shares=(), baselines=False)
    curves[f"digits-en, drifting {DRIFT:.1%} a take"] = pool(
        run(Study.follow, drifting, "digits-en")
        + [p._replace(method="supervised, no cap") for p in run(Study.follow, uncapped, "digits-en")]
    )
    for name in ("words", "digits-ar"):
        points = run(Study.attack, Study(model, ()), name)
        for (method, _), (targets, impostors) in pool(p._replace(takes=0) for p in points).items():
            moved = [point.takes for point in points if point.method == method]
            rates = (f"{pass_rate(each):.2%}" for each in (impostors, targets))
            attacks.append((name, method, f"{sum(moved)} of {len(moved)}", *rates))

    rows = [
        (
            name,
            method,
            takes,
            f"{eer(*llrs):.2%}",
            *(f"{pass_rate(each):.2%}" for each in llrs),
            *map(len, llrs),
        )
        for name, curve in curves.items()
        for (method, takes), llrs in curve.items()
    ]
    out.mkdir(parents=True, exist_ok=True)
    columns = (
        "corpus",
        "method",
        "takes",
        "eer",
        "targets_accepted",
        "impostors_accepted",
        "targets",
        "impostors",
    )
    write_table(out / "curves.tsv", columns, rows)
    columns = ("corpus", "attacker", "models_changed", "impostors_accepted", "targets_accepted")
    write_table(out / "attacks.tsv", columns, attacks)
    plot(curves, out / "curves.png")
    print(f"{out}: curves.tsv, attacks.tsv and curves.png")


def plot(curves, path):
    methods = list(dict.fromkeys(method for curve in curves.values() for method, _ in curve))
    lines = LINES | {
        m: (c, "-") for m, c in zip([m for m in methods if m not in LINES], COLOURS, strict=True)
    }
    with style():
        figure, handles = Figure(figsize=(10, 5.6)), {}
        *panels, legend = figure.subplots(2, 3).flat
        for axes, (name, curve) in zip(panels, curves.items(), strict=True):
            for method, (colour, dashes) in lines.items():
                if takes := sorted(count for each, count in curve if each == method):
                    errors = [100 * eer(*curve[method, count]) for count in takes]
                    (handles[method],) = axes.plot(takes, errors, dashes, color=colour, marker=".")
                    axes.set_xticks(takes)
            axes.set(title=name, xlabel="takes by the client", ylabel="EER (%)", ylim=(0, None))
        legend.axis("off")
        legend.legend(handles.values(), handles.keys(), loc="center")
        save(figure, path)


if __name__ == "__main__":
    typer.run(main)
