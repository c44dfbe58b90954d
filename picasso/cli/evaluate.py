"""`picasso evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from picasso.cli import options as o
from picasso.cli.outputs import ReplaceFiles


def evaluate(
    scores: Annotated[Path, Argument(metavar="SCORES.tsv", help="A table with the columns label and llr.")],
    trials: Annotated[
        Path | None,
        Option(metavar="FILE", help="A trial list that gives the labels, for Kaldi-style scores."),
    ] = None,
    corpus: Annotated[
        Path | None,
        Option(
            "--corpus",
            metavar="CORPUS",
            help="The manifest, for a breakdown by gender and handset, and intervals by speaker.",
        ),
    ] = None,
    impostor_prior: o.ImpostorPrior = 0.5,
    cost_fa: o.CostFa = 10.0,
    cost_fr: o.CostFr = 1.0,
    resamples: Annotated[
        int | None,
        Option(
            metavar="N",
            min=0,
            max=100_000,
            help="For the intervals; 0 skips them. Default: 1000, or 200 past a million trials.",
        ),
    ] = None,
    as_json: o.Json = False,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a self-contained report.")] = None,
    plots: Annotated[Path | None, Option(metavar="DIR", help="Save the plots here as PNG and PDF.")] = None,
    replace: ReplaceFiles = False,
) -> None:
    """Measure scored trials: EER, detection cost and Cllr, with intervals."""
    from picasso import output
    from picasso.corpus import read_corpus, read_scores
    from picasso.decision import Risk
    from picasso.evaluation import PLOT_FILES, assess, summary_text, with_labels

    risk = Risk(impostor_prior, cost_fa, cost_fr)
    output.check_writable(
        (report, output.REPORT),
        *((plots / name, output.PLOT) for name in PLOT_FILES if plots),
        inputs=[scores, trials, corpus],
        replace=replace,
    )
    scored = read_scores(scores, trials=trials)
    if corpus:
        scored = with_labels(scored, read_corpus(corpus))
    assessment = assess(scored, risk=risk, resamples=resamples)
    if report or plots:
        from picasso.evaluation.report import save_plots, write_report

        if report:
            write_report(report, {scores.name: {scores.stem: assessment}})
        if plots:
            save_plots(plots, {scores.stem: assessment})
    o.report(as_json, assessment.to_dict(), summary_text(assessment))
