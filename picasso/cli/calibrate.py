"""`picasso calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from picasso.cli import options as o
from picasso.cli.commands import Report

if TYPE_CHECKING:
    from picasso.training.calibration.recalibrating import Refit


def calibrate(
    corpora: Annotated[
        list[Path],
        Argument(metavar="CORPUS...", help="Manifests or Kaldi directories; only `train` is used."),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Where the calibration goes.")],
    workers: o.Parallel,
    world: o.WorldFile = None,
    allow_commands: o.AllowCommands = False,
    replace: o.ReplaceFile = False,
) -> Report:
    """Fit a world model's calibration to your own speakers. Eight are enough."""
    from picasso.corpus import read_corpus
    from picasso.engine.model import Calibration
    from picasso.formats.files import load_world
    from picasso.output import archive_kind, check_writable
    from picasso.training.calibration.recalibrating import recalibrate
    from picasso.training.model import training_part

    check_writable((out, archive_kind(Calibration.KIND)), inputs=[*corpora, world], replace=replace)
    speech = [training_part(read_corpus(path, allow_commands=allow_commands)) for path in corpora]
    done = recalibrate(load_world(world), speech, workers=workers)
    done.calibration.save(out)
    default, kept = done.calibration.transcriber, sorted(done.calibration.passwords.keys() - done.refits)
    lines = [
        f"{out}: your recordings {'are now its cohort' if done.centred else 'gained nothing as a cohort'}.",
        *[f"Weights from {done.speakers} speakers. Cllr is cross-validated by speaker."] * bool(done.refits),
        *(_line(name + " (default)" * (name == default), refit) for name, refit in done.refits.items()),
        *(f"  {name}: unchanged, because it could score too few of these speakers" for name in kept),
        *(f"Warning: {warning}" for warning in done.warnings),
    ]
    refits = {
        name: {
            "trials": each.trials,
            "cllr_before": each.before,
            "cllr_after": each.after,
            "speaker": each.speaker._asdict(),
            "phrase": each.phrase._asdict(),
        }
        for name, each in done.refits.items()
    }
    summary = {"file": str(out), "speakers": done.speakers, "transcriber": default, "fitted": refits}
    summary |= {"centred": done.centred, "kept": kept, "warnings": done.warnings}
    return Report(summary, "\n".join(lines))


def _line(name: str, refit: "Refit") -> str:
    voice, phrase = (
        "unchanged" if each == (1, 0) else f"scaled by {each.scale:.2f} and moved by {each.offset:+.2f}"
        for each in (refit.speaker, refit.phrase)
    )
    return (
        f"  {name}: Cllr {refit.before:.3f} before, {refit.after:.3f} after; voice {voice}; phrase {phrase}"
    )
