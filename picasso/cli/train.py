"""`picasso train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from picasso.cli import options as o
from picasso.cli.commands import Report


def train(
    out: Annotated[Path, Option(metavar="PATH", help="Where the world model goes.")],
    workers: o.OnAllCores,
    corpora: Annotated[
        list[Path] | None,
        Argument(
            metavar="[CORPUS]...",
            help="Manifests or Kaldi directories; only `train` is used. --embedder can do without.",
        ),
    ] = None,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Train phones and networks too. By default the base's are kept.")
    ] = False,
    base: Annotated[
        Path | None, Option(metavar="PATH", help="The world model to build on. Default: the shipped one.")
    ] = None,
    embedder: Annotated[
        str | None,
        Option(metavar="NAME_OR_FILE", help="Add a speaker network to the base: campplus, or an ONNX file."),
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
) -> Report:
    """Train and calibrate a world model."""
    from dataclasses import asdict, replace

    from picasso.audio import RATE
    from picasso.batch.cache import Cache
    from picasso.corpus import Corpus, read_corpus, read_lexicon
    from picasso.corpus.public import training_corpora
    from picasso.errors import SettingError
    from picasso.formats.files import load_world
    from picasso.networks.catalogue import Published, find_network
    from picasso.networks.embedder import Embedder
    from picasso.output import WORLD_MODEL, check_writable
    from picasso.training.calibration.embedder import PUBLIC_CORPORA, WIDE, add_embedder
    from picasso.training.extractor import Plan
    from picasso.training.model import train_model, training_part
    from picasso.training.report import report

    if not (corpora or embedder):
        raise SettingError("there is nothing to train on; name a corpus, or a network", settings=["embedder"])
    network = find_network(embedder) if embedder else None
    file = network if isinstance(network, Path) else None
    inputs = [*(corpora or ()), *(lexicon or ()), file, teacher, noises, responses]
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

    start = None if from_scratch else load_world(base)
    if isinstance(network, Published):
        echo(f"Fetching {embedder}, {network.megabytes} MB, unless it is here: {network.credit}", err=True)
        file = network.download()
    outside = Embedder.load(file) if file else None
    corpora = corpora or training_corpora(PUBLIC_CORPORA, lambda size: echo(size, err=True))
    plan = Plan(
        lexicon={word: said for path in lexicon or () for word, said in read_lexicon(path).items()},
        teacher=Embedder.load(teacher) if teacher else None,
        noises=list(read(noises).values()) if noises else (),
        responses=list(read(responses).values()) if responses else (),
    )
    speech = list(map(read, corpora))
    stages = Cache(cache)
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
    if outside and outside.rate > RATE and WIDE not in model.extractor.voices:
        lines.append(
            "The corpora have too little speech at 16 kHz, so the network hears the telephone band alone. "
            "`picasso corpus get --rate 16000 --replace` builds the public ones with the wide band."
        )
    if done.uncalibrated:
        lines.append(
            f"Warning: new units that have no calibration of their own: {', '.join(done.uncalibrated)}. "
            "Their ratios cannot be trusted. Train with 16 speakers who repeat a text, or run "
            "`picasso calibrate --world` on this model with 8 other speakers."
        )
    summary = {"file": str(out), "bytes": size, "transcriber": transcriber, **asdict(done)}
    return Report(summary, "\n".join(lines))
