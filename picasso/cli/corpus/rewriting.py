"""`picasso corpus degrade` and `export`: a corpus written again."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from picasso.cli import options as o
from picasso.cli.commands import Report
from picasso.cli.corpus.manifests import folder_of
from picasso.errors import SettingError


def degrade(
    corpus: o.CorpusPath,
    out: Annotated[Path, Option(metavar="DIR", help="The folder of the new corpus.")],
    seed: Annotated[int, Option(help="The same seed gives the same audio.")] = 0,
    line: Annotated[bool, Option(help="Filter each call as a random telephone would.")] = True,
    codec: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="ulaw, alaw, g726, gsm, opus, mp3 or none. Default: ulaw, gsm and opus."),
    ] = None,
    noise: Annotated[
        list[Path] | None,
        Option(metavar="SOUNDS", help="A corpus, folder or file of noise. Default: synthetic."),
    ] = None,
    snr: Annotated[str, Option(metavar="DB", help="One number, a range LOW:HIGH, or none.")] = "10:30",
    responses: Annotated[
        list[Path] | None, Option(metavar="SOUNDS", help="A corpus, folder or file of impulse responses.")
    ] = None,
    room: Annotated[bool, Option("--room", help="Add the echoes of a small room.")] = False,
    per_session: Annotated[
        bool, Option("--per-session", help="Draw one call for a speaker's session, and not for each take.")
    ] = False,
    allow_commands: o.AllowCommands = False,
    replace: o.ReplaceAny = False,
) -> Report:
    """Write a corpus again over simulated lines, codecs and noises."""
    from picasso.corpus import read_corpus
    from picasso.corpus.degrade import Degradation, degrade_corpus, read_sounds

    degradation = Degradation(
        room=room,
        noises=[sound for each in noise or () for sound in read_sounds(each)],
        snr_db=_range(snr),
        responses=[sound for each in responses or () for sound in read_sounds(each)],
        line=line,
        codecs=",".join(codec).lower().replace(",", " ").split() if codec else Degradation.codecs,
        per_session=per_session,
        seed=seed,
    )
    made = degrade_corpus(
        read_corpus(corpus, allow_commands=allow_commands), out, degradation, origin=corpus, replace=replace
    )
    return Report({"folder": str(out), "utterances": len(made)}, f"{out}: {len(made)} utterances")


def _range(snr: str) -> tuple[float, float] | None:
    if snr.lower() == "none":
        return None
    low, _, high = snr.partition(":")
    try:
        return float(low), float(high or low)
    except ValueError:
        raise SettingError(f"--snr is {snr!r}; give dB as in 15, a range as in 10:30, or none") from None


def export(
    corpus: o.CorpusPath,
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="The data directory to write.")] = None,
    kaldi: Annotated[bool, Option("--kaldi", help="Write a Kaldi data directory.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Another way to give DIR.")] = None,
    split: Annotated[str | None, Option(help="Only this split, such as train.")] = None,
    allow_commands: o.AllowCommands = False,
    replace: o.ReplaceAny = False,
) -> Report:
    """Write a corpus for another toolkit."""
    from picasso.corpus import read_corpus
    from picasso.corpus.export import export_kaldi

    if not kaldi or not (target := folder or out) or (folder and out):
        raise SettingError("name the format and one folder, as in `picasso corpus export CORPUS --kaldi DIR`")
    read = read_corpus(corpus, allow_commands=allow_commands)
    files = export_kaldi(read, target, split=split, beside=folder_of(corpus), replace=replace)
    return Report({"folder": str(target), "files": files}, f"{target}: {', '.join(files)}")
