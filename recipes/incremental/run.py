"""Error against the number of takes, for each way of updating; under drift; and under attack."""

from dataclasses import replace
from pathlib import Path

import typer
from matplotlib.figure import Figure

from picasso.client.updating import Updating
from picasso.corpus import read_corpus
from picasso.corpus.public import require_corpora
from picasso.evaluation import eer, pass_rate
from picasso.evaluation.figure import COLOURS, INK, save, style
from picasso.experiment.incremental import Study, histories, pool
from picasso.formats.files import load_world
from picasso.parallel import Workers
from picasso.progress import shown, track

ROOT = Path(__file__).parents[2]
# For each corpus, the numbers of later takes at which the error is measured.
STEPS = {
    "words": (1, 2, 3),
    "words-zh": (1, 2, 3),
    "digits-ar": (1, 2, 3),
    "telephone": (2,),
    "digits-en": (3, 12, 23),
}
DRIFT = 0.005
LINES = {"none": (INK, ":"), "batch": (INK, "--")}


def main(
    corpora: Path | None = None,
    world: Path | None = None,
    out: Path = ROOT / "exp/incremental",
    jobs: int = 1,
):
    shown.set(True)
    folders = require_corpora(STEPS, corpora)
    model, curves = load_world(world), {}

    def run(method, study, name):
        groups = histories(read_corpus(folders[name]).select(split="eval"), later=STEPS[name][-1])
        results = track(Workers(jobs).map(method, study, groups), name, total=len(groups))
        return [point for points in results for point in points]

    def keep(title, points):
        curves[title] = pool(points)
        for (method, takes), llrs in curves[title].items():
            report(title, f"{method}, {takes} takes", llrs)

    for name in ("words", "words-zh", "digits-ar", "telephone"):
        keep(name, run(Study.follow, Study(model, STEPS[name]), name))

    points = run(Study.attack, Study(model, ()), "words")
    for (method, _), llrs in pool(point._replace(takes=0) for point in points).items():
        changed = [point.takes for point in points if point.method == method]
        report("words, attacked", f"{method}, {sum(changed)} of {len(changed)} models changed", llrs)

    # Only digits-en has enough takes to drift in, and to reach the cap.
    study = Study(model, STEPS["digits-en"], impostor_shares=(0.1,), drift=DRIFT)
    uncapped = replace(study, updating=Updating(memory=float("inf")), impostor_shares=(), baselines=False)
    points = run(Study.follow, study, "digits-en")
    points += [p._replace(method="supervised, no cap") for p in run(Study.follow, uncapped, "digits-en")]
    keep(f"digits-en, drifting {DRIFT:.1%} a take", points)

    out.mkdir(parents=True, exist_ok=True)
    plot(curves, out / "curves.png")


def report(title, method, llrs):
    targets, impostors = (f"{pass_rate(each):.2%} of {len(each)}" for each in llrs)
    print(
        f"{title}: {method}: EER {eer(*llrs):.2%}; passed {targets} targets, {impostors} impostors",
        flush=True,
    )


def plot(curves, path):
    methods = list(dict.fromkeys(method for curve in curves.values() for method, _ in curve))
    lines = LINES | {
        m: (c, "-") for m, c in zip([m for m in methods if m not in LINES], COLOURS, strict=True)
    }
    with style():
        figure, handles = Figure(figsize=(12, 6.4)), {}
        for place, (name, curve) in enumerate(curves.items(), 1):
            axes = figure.add_subplot(2, 3, place)
            for method, (colour, dashes) in lines.items():
                if takes := sorted(count for each, count in curve if each == method):
                    errors = [100 * eer(*curve[method, count]) for count in takes]
                    (handles[method],) = axes.plot(takes, errors, dashes, color=colour, marker=".")
                    axes.set_xticks(takes)
            axes.set(title=name, xlabel="takes by the client", ylabel="EER (%)", ylim=(0, None))
        figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=4)
        save(figure, path)


if __name__ == "__main__":
    typer.run(main)
