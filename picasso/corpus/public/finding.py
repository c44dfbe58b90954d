"""Where a corpus is on this machine."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from picasso.audio.recording import WIDE_RATE
from picasso.corpus.manifest import MANIFEST
from picasso.corpus.public.building import CREDITS, get_corpora
from picasso.corpus.public.catalogue import SOURCES
from picasso.errors import SettingError
from picasso.output import StrPath

_CHECKOUT = Path(__file__).parents[3]


class MissingCorpusError(SettingError):
    """A corpus is in none of the places where corpora are kept."""

    code = "missing-corpus"


def data_folder() -> Path:
    """Where `corpus get` writes unless it is told otherwise."""
    return Path(os.environ.get("PICASSO_CORPORA") or _user_folder())


def find_corpus(name: str, corpora: StrPath | None = None) -> Path:
    """The folder of a corpus, or a `MissingCorpusError` that names the command which gets it.

    It is looked for in `corpora`, in $PICASSO_CORPORA, in ../shared/corpora, and in the user's data folder.
    """
    return find_corpora([name], corpora)[name]


def find_corpora(names: Iterable[str], corpora: StrPath | None = None) -> dict[str, Path]:
    """`find_corpus` for each name. If several are missing, the error names one command that gets them all."""
    places = corpus_places(corpora)
    found = {
        name: next((place / name for place in places if _is_whole(place / name)), None) for name in names
    }
    if missing := [name for name, folder in found.items() if not folder]:
        # A recipe may name a file within a corpus, as in "telephone/utterances.tsv".
        public = dict.fromkeys(
            name.partition("/")[0] for name in missing if name.partition("/")[0] in SOURCES
        )
        raise MissingCorpusError(
            f"there is no {' or '.join(map(repr, missing))} in {' or '.join(map(str, places))}; "
            + (
                f"run `picasso corpus get {' '.join(public)}`" if public else "correct the name or the folder"
            ),
            settings=["corpora"],
        )
    return {name: folder for name, folder in found.items() if folder}


def require_corpora(names: Iterable[str], corpora: StrPath | None = None) -> dict[str, Path]:
    """`find_corpora` for a script. If one is missing, it prints the message and exits with status 2."""
    try:
        return find_corpora(names, corpora)
    except MissingCorpusError as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        raise SystemExit(2) from None


def training_corpora(names: Sequence[str], announce: Callable[[str], None]) -> list[Path]:
    """The folders of public corpora to train on. Of those that are missing, the `train` part is downloaded.

    It is kept apart from whole corpora, at 16 kHz. `announce` is told the size before anything is fetched.
    """
    parts = data_folder() / "training"
    places = [*corpus_places(), parts]
    missing = [name for name in names if not any(_is_whole(place / name) for place in places)]
    if missing:
        megabytes = sum(SOURCES[name].training_part.size.megabytes for name in missing)
        announce(f"Downloading about {megabytes} MB of {', '.join(missing)} into {parts}")
        list(get_corpora(missing, parts, rate=WIDE_RATE, train_only=True))
    return [next(place / name for place in places if _is_whole(place / name)) for name in names]


def _is_whole(folder: Path) -> bool:
    unfinished = os.path.lexists(folder / CREDITS) and not os.path.lexists(folder / MANIFEST)
    return os.path.lexists(folder) and not unfinished


def corpus_places(corpora: StrPath | None = None) -> list[Path]:
    """The folders that may hold corpora, in the order in which they are tried."""
    named = [Path(each) for each in (corpora, os.environ.get("PICASSO_CORPORA")) if each]
    beside = [Path.cwd(), *([_CHECKOUT] if (_CHECKOUT / "recipes").is_dir() else [])]
    shared = [folder.parent / "shared" / "corpora" for folder in beside]
    return list(dict.fromkeys([*named, *shared, _user_folder()]))


def _user_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("picasso", appauthor=False) / "corpora"
