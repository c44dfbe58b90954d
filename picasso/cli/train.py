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
    allow_commands: o.AllowCommands = False,
    jobs: o.Jobs = 1,
    scheduler: o.Scheduler = None,
) -> None:
    """Train and calibrate a world model."""
    from dataclasses import replace

    from picasso.corpus import read_corpus, read_lexicon
    from picasso.errors import SettingError
    from picasso.experiment.cache import Cache
    from picasso.experiment.training import train_model, training_part
    from picasso.experiment.world_training import WorldPlan
    from picasso.output import check_outputs
    from picasso.parallel import Workers
    from picasso.verifier import WorldModel

    check_outputs([out], inputs=[*corpora, *(lexicon or ())])
    if base if from_scratch else lexicon:
        raise SettingError("--lexicon goes with --from-scratch, and --base without it; leave one out")
    plan = WorldPlan(
        lexicon={word: said for path in lexicon or () for word, said in read_lexicon(path).items()}
    )
    model = train_model(
        [training_part(read_corpus(path, allow_commands=allow_commands)) for path in corpora],
        plan if networks else replace(plan, phone_steps=0, voice_steps=0),
        base=None if from_scratch else WorldModel.load(base),
        unseen=unseen or (),
        keep_held_out=keep_held_out,
        workers=Workers(jobs, scheduler),
        cache=Cache(cache),
    )
    model.save(out)
    o.say(f"{out}: {len(model.data) / 1e6:.1f} MB; it enrols with {model.transcriber} unless told otherwise")
