"""`picasso evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from picasso.cli import options as o
from picasso.cli.commands import Report


def evaluate(
    scores: Annotated[
        list[Path],
        Argument(metavar="SCORES...", help="Tables with label and llr. Each is compared with the first."),
    ],
    risk: o.GivenRisk,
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
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Break errors down by a column of the scores, trials or manifest."),
    ] = None,
    false_accept_rate: Annotated[
        float, Option(metavar="RATE", help="Find the threshold that lets this fraction of nontargets pass.")
    ] = 0.01,
    ratios: Annotated[
        bool | None, Option(help="Whether the scores are log likelihood ratios. Default: told from the file.")
    ] = None,
    resamples: Annotated[
        int | None,
        Option(
            metavar="N",
            min=0,
            max=100_000,
            help="For the intervals; 0 skips them. Default: 1000, or 200 past a million trials.",
        ),
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a self-contained report.")] = None,
    plots: Annotated[Path | None, Option(metavar="DIR", help="Save the plots here as PNG and PDF.")] = None,
    det: Annotated[Path | None, Option(metavar="FILE.tsv", help="Write the DET curves' points.")] = None,
    replace: o.ReplaceFile = False,
) -> Report:
    """Measure scored trials: EER, detection cost, Cllr and a threshold, with intervals."""
    from picasso import output
    from picasso.corpus import read_corpus, read_scores
    from picasso.corpus.labels import known_as
    from picasso.decision import DEFAULT_RISK
    from picasso.errors import SettingError
    from picasso.evaluation import PLOT_FILES, assess, with_labels
    from picasso.evaluation.operating import DET_FILE, check_rate, write_det
    from picasso.evaluation.summary import summarise

    check_rate(false_accept_rate)
    output.check_writable(
        (report, output.REPORT),
        (det, DET_FILE),
        *((plots / name, output.PLOT) for name in PLOT_FILES if plots),
        inputs=[*scores, trials, corpus],
        replace=replace,
    )
    if len({*scores}) < len(scores):
        raise SettingError("a score file is named twice; name each once")
    distinct = len({path.stem for path in scores}) == len(scores)
    manifest, systems = read_corpus(corpus) if corpus else None, {}
    columns = list(dict.fromkeys(map(known_as, by or ())))
    for path in scores:
        scored = read_scores(path, trials=trials, also=columns)
        systems[path.stem if distinct else str(path)] = assess(
            with_labels(scored, manifest, also=[*columns, "split"]) if manifest else scored,
            risk=risk or DEFAULT_RISK,
            resamples=resamples,
            calibrated=scored.ratios if ratios is None else ratios,
            by=columns,
        )
    values, text = summarise(systems, false_accept_rate)
    if det:
        write_det(det, systems)
    if report or plots:
        from picasso.evaluation.report import save_plots, write_report

        if report:
            title = ", ".join(path.name for path in scores)
            write_report(report, {title: systems}, false_accept_rate=false_accept_rate)
        if plots:
            save_plots(plots, systems)
    written = ", ".join(str(path) for path in (report, plots, det) if path)
    return Report(values, text + f"\n\nWritten: {written}" * bool(written))
