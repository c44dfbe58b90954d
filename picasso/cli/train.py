"""`picasso train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from picasso.cli import options as o


def train(
    corpora: Annotated[
        list[Path],
        Argument(metavar="CORPUS...", help="Manifests or Kaldi directories; only `train` is used."),
    ],
    out: Annotated[Path, Option(metavar="PATH", help="Where the world model goes.")],
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Train phones and networks too. By default the base's are kept.")
    ] = False,
    base: Annotated[
        Path | None, Option(metavar="PATH", help="The world model to build on. Default: the shipped one.")
    ] = None,
    embedder: Annotated[
        Path | None, Option(metavar="MODEL.onnx", help="Add this speaker network to the base's evidence.")
    ] = None,
    teacher: Annotated[
        Path | None, Option(metavar="MODEL.onnx", help="From scratch: a speaker network to imitate.")
    ] = None,
    noises: Annotated[
        Path | None, Option(metavar="CORPUS", help="From scratch: recordings of noise to add to the speech.")
    ] = None,
    responses: Annotated[
        Path | None, Option(metavar="CORPUS", help="From scratch: impulse responses to hear it through.")
    ] = None,
    networks: Annotated[bool, Option(help="From scratch: train the networks, which takes PyTorch.")] = True,
    lexicon: Annotated[
        list[Path] | None, Option(metavar="FILE", help="From scratch: words that the CMU dictionary lacks.")
    ] = None,
    unseen: Annotated[
        list[str] | None, Option(metavar="NAME", help="A corpus to hold out whole for the calibration.")
    ] = None,
    keep_held_out: Annotated[
        bool, Option("--keep-held-out", help="Do not retrain with the speakers that it was calibrated on.")
    ] = False,
    cache: Annotated[Path | None, Option(metavar="DIR", help="Keep stages here, to resume from.")] = None,
    overwrite: Annotated[bool, Option("--replace", help="Overwrite a file that is no world model.")] = False,
    allow_commands: o.AllowCommands = False,
    jobs: o.Jobs = 1,
    scheduler: o.Scheduler = None,
    as_json: o.Json = False,
) -> None:
    """Train and calibrate a world model."""
    from dataclasses import asdict, replace

    from picasso.batch.cache import Cache
    from picasso.corpus import Corpus, read_corpus, read_lexicon
    from picasso.errors import SettingError
    from picasso.formats.files import load_world
    from picasso.networks.embedder import WeSpeaker
    from picasso.output import WORLD_MODEL, check_writable
    from picasso.parallel import Workers
    from picasso.training.calibration.embedder import add_embedder
    from picasso.training.extractor import Plan
    from picasso.training.model import train_model, training_part
    from picasso.training.report import report

    inputs = [*corpora, *(lexicon or ()), embedder, teacher, noises, responses]
    check_writable((out, WORLD_MODEL), inputs=inputs, replace=overwrite)
    if (base or embedder) if from_scratch else lexicon:
        raise SettingError(
            "--lexicon goes with --from-scratch, and --base and --embedder without it; leave one out"
        )
    if (teacher or noises or responses) and not (from_scratch and networks):
        raise SettingError(
            "--teacher, --noises and --responses are for new networks; give --from-scratch, or leave them out"
        )

    def read(path: Path) -> Corpus:
        return training_part(read_corpus(path, allow_commands=allow_commands))

    outside = WeSpeaker.load(embedder) if embedder else None
    plan = Plan(
        lexicon={word: said for path in lexicon or () for word, said in read_lexicon(path).items()},
        teacher=WeSpeaker.load(teacher) if teacher else None,
        noises=list(read(noises).values()) if noises else (),
        responses=list(read(responses).values()) if responses else (),
    )
    speech = list(map(read, corpora))
    workers, stages = Workers(jobs, scheduler), Cache(cache)
    start = None if from_scratch else load_world(base)
    if start and outside:
        model = add_embedder(start, outside, speech, workers=workers, cache=stages)
    else:
        model = train_model(
            speech,
            plan if networks else replace(plan, phone_steps=0, voice_steps=0),
            base=start,
            unseen=unseen or (),
            keep_held_out=keep_held_out,
            workers=workers,
            cache=stages,
        )
    model.save(out)
    size, transcriber = len(model.data), model.calibration.transcriber
    done = report(model, start)
    lines = [
        f"{out}: {size / 1e6:.1f} MB; it enrols with {transcriber} unless told otherwise",
        f"fitted: {', '.join(done.fitted) or 'nothing'}",
        f"kept: {', '.join(done.kept) or 'nothing'}",
    ]
    if done.uncalibrated:
        lines.append(
            f"Warning: new units that have no calibration of their own: {', '.join(done.uncalibrated)}. "
            "Their ratios cannot be trusted. Train with 16 speakers who repeat a text, or run "
            "`picasso calibrate --world` on this model with 8 other speakers."
        )
    summary = {"file": str(out), "bytes": size, "transcriber": transcriber, **asdict(done)}
    o.report(as_json, summary, "\n".join(lines))
