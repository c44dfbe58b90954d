"""Options that several commands share, and how results are printed."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from picasso.errors import PicassoError

if TYPE_CHECKING:
    from picasso.verifier import Verifier

Name = Annotated[str, Argument(metavar="NAME", help="The client's name.")]
StoreFile = Annotated[
    str | None,
    Option(
        "--store",
        metavar="FILE|URL",
        help="The client store: a file or a PostgreSQL URL. Default: $PICASSO_STORE, else your data folder.",
    ),
]
KeyFile = Annotated[
    Path | None, Option(metavar="FILE", help="The key that encrypts the store. Default: $PICASSO_KEY.")
]
Unguarded = Annotated[
    bool, Option("--unguarded", help="For experiments: no limit, no replay check, no history, any prompt.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
WorldFile = Annotated[
    Path | None, Option("--world", metavar="PATH", help="A world model. Default: the shipped one.")
]
OwnWorld = Annotated[
    Path | None, Option("--world", metavar="PATH", help="A world model. Default: the policy's.")
]
Replace = Annotated[bool, Option("--replace", help="Overwrite a client of the same name.")]
ReplaceFile = Annotated[bool, Option("--replace", help="Overwrite an output file of another kind.")]
Transcriber = Annotated[
    str | None, Option(metavar="neural|hmm|alisp", help="How the password is transcribed. Default: the best.")
]
Graph = Annotated[bool, Option("--graph", help="Keep each take's variant of the password as an alternative.")]
Prompt = Annotated[str | None, Option("--prompt", metavar="TEXT", help="The digits that were asked for.")]
Prompted = Annotated[
    Path | None, Option(metavar="TAKES.tsv", help="Takes of digit strings, in the columns path and text.")
]
Reference = Annotated[
    str | None, Option(metavar="TEXT", help="Your own id for this, to keep in the history.")
]
Line = Annotated[str | None, Option(metavar="LINE", help="The trunk or the app that the audio came over.")]
Consent = Annotated[str | None, Option(metavar="TEXT", help="Your reference to the person's consent.")]
Memory = Annotated[
    float | None, Option(metavar="N", help="The most takes that an updated model rests on. Default: 12.")
]

Channel = Annotated[int | None, Option(metavar="N", help="Use only this channel, counted from 1.")]
RawFormat = Annotated[
    str | None, Option(metavar="FORMAT", help="For headerless audio: ulaw, alaw, s16le:16000 and so on.")
]

ImpostorPrior = Annotated[float, Option(metavar="P", help="The prior probability of an impostor.")]
CostFa = Annotated[float, Option(metavar="C", help="The cost of a false acceptance.")]
CostFr = Annotated[float, Option(metavar="C", help="The cost of a false rejection.")]

Jobs = Annotated[int, Option(metavar="N", help="Processes to work in.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to work on.")]
AllowCommands = Annotated[bool, Option("--allow-commands", help="Run the commands in a Kaldi wav.scp.")]


def existing(store: str | None, key_file: Path | None, **settings: Any) -> "Verifier":
    """A verifier on a store that must be there already, so that a mistyped path is not an empty store."""
    from picasso.verifier import Verifier

    verifier = Verifier.open(store, key_file=key_file, **settings)
    verifier.check()
    return verifier


def report(as_json: bool, value: object, text: str) -> None:
    say(json.dumps(value, allow_nan=False) if as_json else text)


def say(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        # typer would answer a closed pipe with status 1, and Python would try the same bytes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise PicassoError(f"standard output: cannot be written: {error.strerror}") from error


def clients(count: int) -> str:
    return f"{count} client{'s' * (count != 1)}"


def printable(name: str) -> str:
    """A name as it is, unless it holds characters that a terminal would obey."""
    return name if name.isprintable() else repr(name)
