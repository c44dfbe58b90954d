"""`picasso score`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from picasso.cli import options as o
from picasso.cli.commands import Report


class Mode(StrEnum):
    password = "password"
    fixed = "fixed"
    prompted = "prompted"


def score(
    corpus: o.CorpusPath,
    risk: o.GivenRisk,
    workers: o.Parallel,
    trials: Annotated[Path, Option(metavar="FILE", help="The trial list.")],
    out: Annotated[Path, Option(metavar="SCORES.tsv", help="Where the scores go.")],
    enrol: Annotated[
        Path | None, Option(metavar="FILE", help="Each model's takes. Without it, a model is one utterance.")
    ] = None,
    mode: Annotated[
        Mode, Option(help="`password` reads no text; `fixed` reads the takes'; `prompted` the trials' too.")
    ] = Mode.password,
    transcriber: Annotated[
        str | None, Option(metavar="neural|hmm|alisp|words", help="`words` needs texts. Default: the best.")
    ] = None,
    graph: o.Graph = False,
    world: o.WorldFile = None,
    calibration: Annotated[
        Path | None, Option(metavar="FILE", help="From `picasso calibrate`, in place of the world model's.")
    ] = None,
    kaldi_scores: Annotated[
        Path | None, Option(metavar="FILE", help="Also write `model utterance score` lines here.")
    ] = None,
    measurements: Annotated[
        bool, Option("--measurements", help="Add a column for everything that is measured of a trial.")
    ] = False,
    allow_commands: o.AllowCommands = False,
    replace: o.ReplaceFile = False,
) -> Report:
    """Enrol a corpus's models and score its trials."""
    from picasso.batch.measures import measure_names
    from picasso.batch.score_file import PackedTrials, write_scores
    from picasso.batch.scoring import score_packed
    from picasso.batch.system import System
    from picasso.batch.texts import check_texts
    from picasso.corpus import read_corpus, read_enrolments, read_trials, write_kaldi_scores
    from picasso.corpus.manifest import corpus_files
    from picasso.corpus.scores import check_kaldi_names
    from picasso.decision import DEFAULT_RISK
    from picasso.formats.files import load_calibration, load_world, recalibrated
    from picasso.output import KALDI_SCORES, SCORES, check_writable
    from picasso.training.calibration.held_out import speaker_key

    utterances = read_corpus(corpus, allow_commands=allow_commands)
    inputs = [trials, enrol, world, calibration, *corpus_files(corpus, utterances)]
    check_writable((out, SCORES), (kaldi_scores, KALDI_SCORES), inputs=inputs, replace=replace)
    model = load_world(world)
    if calibration:
        model = recalibrated(model, load_calibration(calibration))
    system = System(model, mode.value, transcriber, graph, risk or DEFAULT_RISK)
    enrolments = read_enrolments(enrol, utterances) if enrol else None
    listed = read_trials(trials, corpus=utterances, enrolments=enrolments)
    todo = PackedTrials(listed)
    if kaldi_scores:
        for trial in todo:
            check_kaldi_names(kaldi_scores, trial.model, trial.utterance)
    measures = measure_names(model, prompted=mode == Mode.prompted) if measurements else ()
    rows = score_packed(system, utterances, enrolments, todo, workers=workers, measures=measures)
    unscored = write_scores(out, listed.columns, todo, rows)
    if kaldi_scores:
        write_kaldi_scores(
            kaldi_scores, ((t.model, t.utterance, r[0]) for t, r in zip(todo, rows, strict=True))
        )
    reasons = ", ".join(f"{count} {reason}" for reason, count in unscored.most_common())
    text = f"{out}: {len(rows)} trials, {unscored.total()} not scored" + f" ({reasons})" * bool(reasons)
    text += f"; lines that repeat an earlier trial: {listed.repeats}" * bool(listed.repeats)
    summary = {"out": str(out), "trials": len(rows), "unscored": dict(unscored), "repeats": listed.repeats}
    models, tests = dict[str, None](), set[str]()
    for trial in todo:
        models[trial.model] = None
        tests.add(trial.utterance)
    takes = {name: [utterances[id] for id in (enrolments[name] if enrolments else [name])] for name in models}
    fitted_on = {*model.speakers, *model.calibration.speakers}
    tried = [*map(utterances.__getitem__, tests), *(take for each in takes.values() for take in each)]
    if known := sorted({take.speaker for take in tried if speaker_key(utterances, take) in fitted_on}):
        text += (
            f"\nWarning: the world model or its calibration was fitted on {len(known)} of these speakers, "
            f"such as {known[0]!r}, so the figures will be too good. Test on others."
        )
        summary["fitted_speakers"] = known
    checked, misfits = check_texts(system, takes, workers=workers)
    if misfits:
        text += (
            f"\nWarning: for {len(misfits)} of the {checked} models checked, such as {misfits[0]!r}, "
            "the takes do not fit their text. Check the column `text`. For words that the world model "
            "cannot pronounce, use --mode password."
        )
    return Report(summary | ({"misfit_texts": misfits} if checked else {}), text)
