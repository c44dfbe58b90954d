"""`picasso fuse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from picasso.cli import options as o
from picasso.cli.commands import Commands, Report

if TYPE_CHECKING:
    from picasso.evaluation.fusing import ScoreFusion

app = Commands("Fuse several systems' score files into one calibrated ratio.")

Files = Annotated[list[Path], Argument(metavar="SCORES...", help="One file a system, of the same trials.")]
Trials = Annotated[Path | None, Option(metavar="FILE", help="A trial list that gives the order and labels.")]


@app.command()
def train(
    scores: Files,
    out: Annotated[Path, Option(metavar="WEIGHTS.json", help="Where the weights go.")],
    trials: Trials = None,
    replace: o.ReplaceFile = False,
) -> Report:
    """Fit a weight for each system, and an offset, on development trials."""
    from dataclasses import asdict

    from picasso.corpus.scores import ScoreTable
    from picasso.evaluation import eer
    from picasso.evaluation.fusing import WEIGHTS_FILE, ScoreFusion, refuse_twins
    from picasso.output import check_writable

    check_writable((out, WEIGHTS_FILE), inputs=[*scores, trials], replace=replace)
    table = ScoreTable.read(scores, trials=trials)
    target = table.target()
    refuse_twins(scores, table.scores)
    names = [path.name for path in scores]
    names = names if len(set(names)) == len(names) else list(map(str, scores))
    fusion = ScoreFusion.fit(names, table.scores, target)
    fusion.save(out)
    llr = fusion(table.scores)
    rate = eer(llr[target], llr[~target])
    text = f"{out}: {_formula(fusion, scores)}\nIts EER is {rate:.2%} on these trials; measure it on others."
    return Report({"file": str(out), **asdict(fusion), "trials": len(llr), "eer": rate}, text)


@app.command()
def apply(
    weights: Annotated[Path, Argument(metavar="WEIGHTS.json", help="From `picasso fuse train`.")],
    scores: Files,
    out: Annotated[Path, Option(metavar="SCORES.tsv", help="Where the fused scores go.")],
    trials: Trials = None,
    as_given: Annotated[
        bool, Option("--as-given", help="Fuse the files even if they seem to be in the wrong places.")
    ] = False,
    replace: o.ReplaceFile = False,
) -> Report:
    """Fuse score files, which must come in the order that the weights were trained in."""
    import numpy as np

    from picasso.corpus.scores import ScoreTable
    from picasso.evaluation.fusing import FUSED_FILE, ScoreFusion, refuse_twins, write_fused
    from picasso.output import check_writable

    check_writable((out, FUSED_FILE), inputs=[weights, *scores, trials], replace=replace)
    fusion, table = ScoreFusion.load(weights), ScoreTable.read(scores, trials=trials)
    if not as_given:
        refuse_twins(scores, table.scores)
        fusion.check_order(scores, table.scores)
    write_fused(out, table, llr := fusion(table.scores))
    unscored = int(np.isneginf(llr).sum())
    text = f"{out}: {len(llr)} trials, {unscored} not scored\n{_formula(fusion, scores)}"
    text += f"\nThe weights were trained on {', '.join(map(o.printable, fusion.systems))}, in that order."
    return Report({"out": str(out), "trials": len(llr), "unscored": unscored}, text)


def _formula(fusion: "ScoreFusion", scores: list[Path]) -> str:
    terms = (f"{weight:+.4g} * {path}" for weight, path in zip(fusion.weights, scores, strict=True))
    return f"llr = {' '.join(terms)} {fusion.offset:+.4g}"
