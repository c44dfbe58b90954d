"""The recordings that an application gives."""

import os
from collections.abc import Iterable
from itertools import islice
from typing import Any

from picasso.audio import Recording, Source, load
from picasso.client.words import Said
from picasso.engine.screening import MAX_TAKES
from picasso.errors import SettingError
from picasso.world import Extractor
from picasso.world.digits import read_digits
from picasso.world.strings import Answer

# Ten takes of each digit are 100 recordings, and more add nothing.
MAX_STRINGS = 250


def load_all(sources: Iterable[Source], noun: str) -> list[Recording]:
    """Audio that has no path is named by its place, as in "take 2"."""
    alone = isinstance(sources, str | bytes | bytearray | os.PathLike) or hasattr(sources, "read")
    given: list[Any] = [sources] if alone else list(sources)
    if len(given) > MAX_TAKES:
        raise SettingError(f"{len(given)} {noun}s are too many; give at most {MAX_TAKES} at a time")
    return [_load(source, f"{noun} {number}") for number, source in enumerate(given, 1)]


def load_strings(extractor: Extractor, takes: Iterable[tuple[Source, str]]) -> list[Said]:
    """Takes of digit strings, each with its text."""
    given = list(islice(takes, MAX_STRINGS + 1))
    if len(given) > MAX_STRINGS:
        raise SettingError(f"there are too many takes; give at most {MAX_STRINGS} at a time")
    strings = []
    for number, pair in enumerate(given, 1):
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise SettingError(f"take {number}: has no text; give each take as (audio, text)")
        recording = _load(pair[0], f"take {number}")
        try:
            strings.append(Said(Answer(extractor, recording), read_digits(pair[1])))
        except SettingError as error:
            raise error.about(recording.name) from None
    return strings


def _load(source: Source, name: str) -> Recording:
    return load(source, name=None if isinstance(source, str | os.PathLike | Recording) else name)
