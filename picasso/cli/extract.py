"""`picasso extract`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from picasso.cli import options as o
from picasso.cli.commands import Report


class Format(StrEnum):
    numpy = "numpy"
    kaldi = "kaldi"
    textgrid = "textgrid"
    htk = "htk"


def extract(
    out: Annotated[Path, Option(metavar="DIR", help="Where the files go.")],
    workers: o.Parallel,
    corpus: Annotated[
        Path | None, Argument(metavar="CORPUS", help="A manifest or a Kaldi directory. HTK units need none.")
    ] = None,
    format: Annotated[Format, Option(help="The tool to write for. A TextGrid is Praat's.")] = Format.numpy,
    forced: Annotated[bool, Option("--forced", help="Align each utterance with its text.")] = False,
    transcriber: Annotated[
        str | None, Option(metavar="neural|hmm|alisp|words", help="Whose units to use. Default: the best.")
    ] = None,
    world: o.WorldFile = None,
    allow_commands: o.AllowCommands = False,
    replace: o.ReplaceAny = False,
) -> Report:
    """Write features, voice vectors, alignments and units for NumPy, Kaldi, Praat or HTK."""
    from collections import Counter
    from collections.abc import Iterator

    from picasso.batch import extraction
    from picasso.batch.extracted_files import Folder
    from picasso.corpus import read_corpus
    from picasso.corpus.manifest import corpus_files
    from picasso.errors import SettingError
    from picasso.formats.files import load_world
    from picasso.output import EDITABLE, check_writable

    if not corpus and format != Format.htk:
        raise SettingError("give a CORPUS, or --format htk for the world model's units alone")
    model = load_world(world)
    extractor = model.extractor
    transcriber, inputs, utterances = transcriber or extractor.best, [world], []
    folder = Folder(out, format.value, extractor.transcriber(transcriber).units)
    if corpus:
        read = read_corpus(corpus, allow_commands=allow_commands)
        inputs, utterances = [world, *corpus_files(corpus, read)], list(read.values())
    paths = folder.files([utterance.id for utterance in utterances])
    check_writable(*((path, EDITABLE) for path in paths), inputs=inputs, replace=replace)
    skipped = {}

    def usable() -> Iterator[extraction.Extracted]:
        results = extraction.extract(model, utterances, transcriber, forced=forced, workers=workers)
        for result, utterance in zip(results, utterances, strict=True):
            if isinstance(result, str):
                skipped[utterance.id] = result
            else:
                yield result

    folder.write(usable())
    count = len(utterances) - len(skipped)
    reasons = ", ".join(f"{times} {reason}" for reason, times in Counter(skipped.values()).most_common())
    text = f"{out}: {count} utterances, {len(folder.units.names)} units"
    text += f"; left out: {reasons}" * bool(reasons)
    return Report({"out": str(out), "utterances": count, "skipped": skipped}, text)
