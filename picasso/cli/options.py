"""Options that several commands share, and what is made of them."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import picasso
from picasso.cli.commands import Made
from picasso.errors import SettingError
from picasso.output import StrPath

if TYPE_CHECKING:
    from picasso.decision import Risk
    from picasso.parallel import Workers
    from picasso.store import Store
    from picasso.verifier import Verifier


Name = Annotated[str, Argument(metavar="NAME", help="The client's name.")]
CorpusPath = Annotated[Path, Argument(metavar="CORPUS", help="A manifest, its folder, or a Kaldi directory.")]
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
WorldFile = Annotated[
    Path | None, Option("--world", metavar="PATH", help="A world model. Default: the shipped one.")
]
OwnWorld = Annotated[
    Path | None, Option("--world", metavar="PATH", help="A world model. Default: the policy's.")
]
Replace = Annotated[bool, Option("--replace", help="Overwrite a client of the same name.")]
ReplaceFile = Annotated[bool, Option("--replace", help="Overwrite files that are not earlier outputs.")]
ReplaceAny = Annotated[bool, Option("--replace", help="Overwrite files that exist.")]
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


AllowCommands = Annotated[bool, Option("--allow-commands", help="Run the commands in a Kaldi wav.scp.")]


def _store(store: StoreFile = None, key_file: KeyFile = None) -> "Store":
    from picasso.store import MasterKey, Store

    return Store(store, key=MasterKey.find(key_file))


_Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to work on.")]
_MOST_JOBS = 4  # that training takes unasked, since each needs a gigabyte


def _workers(
    jobs: Annotated[int, Option(metavar="N", help="Processes to work in.")] = 1,
    scheduler: _Scheduler = None,
) -> "Workers":
    from picasso.parallel import Workers

    return Workers(jobs, scheduler)


def _all_workers(
    jobs: Annotated[
        int | None, Option(metavar="N", help=f"Processes to work in, if not one a core, up to {_MOST_JOBS}.")
    ] = None,
    scheduler: _Scheduler = None,
) -> "Workers":
    return _workers(min(os.cpu_count() or 1, _MOST_JOBS) if jobs is None else jobs, scheduler)


def _risk(
    impostor_prior: Annotated[
        float | None, Option(metavar="P", help="An impostor's prior, if not 0.5.")
    ] = None,
    cost_fa: Annotated[
        float | None, Option(metavar="C", help="A false acceptance's cost, if not 10.")
    ] = None,
    cost_fr: Annotated[float | None, Option(metavar="C", help="A false rejection's cost, if not 1.")] = None,
    threshold: Annotated[
        float | None, Option(metavar="LLR", help="Accept above this ratio, in place of giving the costs.")
    ] = None,
) -> "Risk | None":
    from picasso.decision import DEFAULT_RISK, Risk
    from picasso.decision.threshold import risk_at

    costs = {"impostor_prior": impostor_prior, "cost_fa": cost_fa, "cost_fr": cost_fr}
    risk = Risk(**(given := {name: value for name, value in costs.items() if value is not None}))
    if threshold is None:
        return risk if given else None
    if (risk.cost_fa, risk.cost_fr) != (DEFAULT_RISK.cost_fa, DEFAULT_RISK.cost_fr):
        raise SettingError("the costs set a threshold too; give either --threshold or the costs")
    return risk_at(threshold, risk.impostor_prior)


def existing(store: "Store", **settings: Any) -> "Verifier":
    """A verifier on a store that must be there already, so that a mistyped path is not an empty store."""
    store.check()
    return picasso.Verifier(store, **settings)


def _existing(store: StoreFile = None, key_file: KeyFile = None) -> "Verifier":
    return existing(_store(store, key_file))


AnyStore = Annotated["Store", Made(_store)]
Existing = Annotated["Verifier", Made(_existing)]
Parallel = Annotated["Workers", Made(_workers)]
OnAllCores = Annotated["Workers", Made(_all_workers)]
GivenRisk = Annotated["Risk | None", Made(_risk)]


def files_of(store: "Store") -> list[StrPath | None]:
    """The store's file and its key's, which no output may replace."""
    return [store.path, store.key.file if store.key else None]


def clients(count: int) -> str:
    return f"{count} client{'s' * (count != 1)}"


def printable(name: str) -> str:
    """A name as it is, unless it holds characters that a terminal would obey."""
    return name if name.isprintable() else repr(name)
