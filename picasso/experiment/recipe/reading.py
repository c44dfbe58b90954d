"""A recipe's file to checked settings, with a system for each point of each sweep."""

import math
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from picasso.corpus.public import find_corpora
from picasso.corpus.table import read_lines
from picasso.errors import FormatError, SettingError, about
from picasso.experiment.recipe.settings import Product, Settings, Trained, plain_keys
from picasso.experiment.recipe.strategies import suggestion
from picasso.output import StrPath

MAX_SYSTEMS = 1000

M = TypeVar("M", bound=BaseModel)
Flat = dict[tuple[str, ...], Any]


@dataclass(frozen=True, eq=False)
class Recipe:
    path: Path
    settings: Settings
    systems: dict[str, Trained | Product]
    baseline: str
    comparisons: tuple[tuple[str, str], ...]

    @property
    def name(self) -> str:
        """The file's name or, for a `recipe.toml`, its folder's."""
        return self.path.resolve().parent.name if self.path.stem.lower() == "recipe" else self.path.stem

    def locate(self, name: str, *, also: Path | None = None) -> Path:
        """A path that starts beside the recipe or else, if it is not there, in the folder `also`."""
        given = Path(name.replace("\\", "/")).expanduser()
        places = [folder / given for folder in (self.path.parent, also) if folder]
        for place in places:
            if place.exists():
                return place
        tried = " or ".join(dict.fromkeys(map(str, places)))
        raise SettingError(f"{self.path}: there is no {tried}; correct the path")

    def locate_corpora(self, names: Iterable[str], corpora: Path | None) -> dict[str, Path]:
        """Corpora that are beside the recipe, or else in `corpora` or another of the usual places."""
        given = {name: Path(name.replace("\\", "/")).expanduser() for name in names}
        beside = {name: self.path.parent / path for name, path in given.items()}
        others = {name: path.as_posix() for name, path in given.items() if not os.path.lexists(beside[name])}
        with about(self.path):
            found = find_corpora(others.values(), corpora)
        return beside | {name: found[path] for name, path in others.items()}


def read_recipe(path: StrPath) -> Recipe:
    """Read and check a recipe, or the `recipe.toml` in a folder. No corpus is opened."""
    path = Path(path, "recipe.toml") if Path(path).is_dir() else Path(path)
    lines = [line.rstrip("\r\n") for _, line in read_lines(path)]
    try:
        table = tomllib.loads("\n".join(lines) + "\n")
    except tomllib.TOMLDecodeError as error:
        # The escapes show what an editor hides: a no-break space, or a typographer's quote.
        at = re.search(r"at line (\d+)", str(error))
        shown = f"; correct {lines[int(at[1]) - 1][:100]!a}" if at else ""
        raise FormatError(f"{path}: not TOML: {error}{shown}") from None
    with about(path):
        settings = _checked(Settings, table)
        systems = _systems(settings)
        baseline = _find(settings.baseline or next(iter(systems)), systems, "baseline")
        pairs = tuple(
            (_find(a, systems, "compare"), _find(b, systems, "compare")) for a, b in settings.compare
        )
    return Recipe(path, settings, systems, baseline, pairs)


def _systems(settings: Settings) -> dict[str, Trained | Product]:
    defaults = _flat(settings.defaults, "defaults")
    known = Trained.model_fields | Product.model_fields
    if unknown := [key[0] for key in defaults if key[0] not in known]:
        raise SettingError(f"defaults: no key {unknown[0]!r}; {suggestion(unknown[0], known)}")
    systems: dict[str, Trained | Product] = {}
    for group, table in settings.systems.items():
        where = f"systems.{group}"
        own = _flat(table, where)
        finished = ("model",) in defaults | own
        keys = Product.model_fields if finished else Trained.model_fields
        for key in own:
            if key[0] in known.keys() - keys:
                raise SettingError(
                    f"{where}: {key[0]} goes {'without' if finished else 'with'} the key model"
                )
        inherited = {key: value for key, value in defaults.items() if key[0] in keys and key not in own}
        for name, point in _sweep(group, inherited | own):
            if name in systems or len(systems) == MAX_SYSTEMS:
                problem = (
                    f"two systems are named {name!r}" if name in systems else f"over {MAX_SYSTEMS} systems"
                )
                raise SettingError(f"{where}: {problem}; remove some")
            nested = _nested(point)
            systems[name] = _checked(Product, nested, where) if finished else _checked(Trained, nested, where)
    return systems


def _sweep(group: str, table: Flat) -> Iterator[tuple[str, Flat]]:
    """Every combination of the listed values, named for its group and those values."""
    lists = {key: values for key, values in table.items() if isinstance(values, list)}
    if math.prod(map(len, lists.values())) > MAX_SYSTEMS:
        raise SettingError(f"systems.{group}: the sweep has over {MAX_SYSTEMS} systems; list fewer values")
    for values in product(*lists.values()):
        point = dict(zip(lists, values, strict=True))
        labels = [v if isinstance(v, str) else f"{key[-1]}={str(v).lower()}" for key, v in point.items()]
        yield " ".join([group, *labels]), table | point


def _flat(table: dict[str, Any], where: str) -> Flat:
    flat: Flat = {}
    for key, value in plain_keys(table).items():
        if isinstance(value, dict):
            flat |= {(key, *inner): each for inner, each in _flat(value, f"{where}.{key}").items()}
        elif value == []:
            raise SettingError(f"{where}.{key}: the list is empty; give a value")
        else:
            flat[key,] = value
    return flat


def _nested(flat: Flat) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key in dict.fromkeys(key[0] for key in flat):
        inner = {path[1:]: value for path, value in flat.items() if path[0] == key}
        nested[key] = inner[()] if () in inner else _nested(inner)
    return nested


def _checked(shape: type[M], table: dict[str, Any], *where: str) -> M:
    try:
        return shape.model_validate(table)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join([*where, *(part for part in fault["loc"] if isinstance(part, str))])
        if fault["type"] == "value_error":
            problem = str(fault["ctx"]["error"])
        elif fault["type"] == "missing":
            problem = "is missing; see docs/recipes.md"
        elif fault["type"] in ("model_type", "dict_type"):
            problem = f"is {fault['input']!r}; it should be a table of keys"
        else:
            problem = f"is {fault['input']!r}; {fault['msg'].replace('Input', 'it', 1)}"
        raise SettingError(f"{place}: {problem}" if place else problem) from None


def _find(name: str, systems: dict[str, Any], key: str) -> str:
    def squeezed(text: str) -> str:
        return "".join(text.casefold().split())

    for system in systems:
        if system == name or (name not in systems and squeezed(system) == squeezed(name)):
            return system
    raise SettingError(f"{key}: no system is named {name!r}; {suggestion(name, systems)}")
