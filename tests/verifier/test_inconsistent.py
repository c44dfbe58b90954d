"""Extractor models and voiceprints whose checksum is right, but whose parts do not fit together.

Kernels check no index, so each must be refused, or else be harmless.
"""

import json
import math
import random
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from picasso import PicassoError
from picasso.audio import load
from picasso.client.updating import Updating
from picasso.client.words import Said
from picasso.decision import Risk
from picasso.engine.draft import Draft
from picasso.engine.judge import Judge
from picasso.engine.result import conclude
from picasso.engine.updates import learn_vouched
from picasso.errors import EnrolmentError
from picasso.formats.files import read_judge, read_world
from picasso.store import Store
from picasso.world.strings import Answer

FIXTURE = Path(__file__).with_name("format-1")
RECORDINGS = {name: load(FIXTURE / f"{name}.flac") for name in ("client", "impostor")}
RISK = Risk(cost_fa=100)  # the small world is lenient, and here it just tells these two apart
PROMPTS = {"updated": (), "prompted": ("4", "7", "0")}


def is_array(node):
    return isinstance(node, list) and len(node) == 3 and str(node[0])[:1] in "<|" and type(node[2]) is int


def places(node, path=()):
    """The path to every part of a header. Of a long list or table, its first item stands for all."""
    yield path
    if isinstance(node, dict | list) and not is_array(node):
        keys = list(node) if isinstance(node, dict) else list(range(len(node)))
        for key in keys[:1] if len(keys) > 9 else keys:
            yield from places(node[key], (*path, key))


def spoilt_arrays(array):
    yield from (array[None], array.ravel()[:1].reshape(()), array.astype(bool), array.astype(np.int32))
    for axis in range(array.ndim):
        for count in (0, 1, array.shape[axis] - 1, array.shape[axis] + 1):
            yield array.take(np.arange(count), axis, mode="wrap")
    for value in (np.nan, np.inf, -np.inf, -1, 0) if array.dtype.kind == "f" else (-1, 0, 10**6):
        last = np.arange(array.size).reshape(array.shape) == array.size - 1
        yield from (np.where(where, np.array(value), array).astype(array.dtype) for where in (last, True))


def spoilt_values(node):
    yield None
    if isinstance(node, list):
        yield from ([], node[:-1], node[1:], node + node[-1:])
    elif isinstance(node, dict):
        yield from ({}, dict(list(node.items())[1:]), dict(list(node.items())[:-1]))
    elif isinstance(node, bool):
        yield not node
    else:
        yield from ("", "alisp") if isinstance(node, str) else (0, -1, 2, 10**9, math.nan, math.inf)


def changes(data):
    """Every (path, new value, whether only finite numbers changed) for an archive."""
    header, body = data[:-4].split(b"\n", 1)
    value = json.loads(header)["value"]
    for path in list(places(value))[1:]:
        node = value
        for key in path:
            node = node[key]
        if is_array(node):
            array = np.frombuffer(body, node[0], math.prod(node[1]), node[2]).reshape(node[1])
            yield from (
                (path, new, new.shape == array.shape and np.isfinite(new).all())
                for new in spoilt_arrays(array)
            )
        else:
            yield from (
                (path, new, isinstance(node, float) and type(new) is int) for new in spoilt_values(node)
            )


def changed(data, path, new):
    line, body = data[:-4].split(b"\n", 1)
    if isinstance(new, np.ndarray):
        body += bytes(-len(body) % 16)
        new, body = [new.dtype.str, new.shape, len(body)], body + new.tobytes()
    header = json.loads(line)
    node = header["value"]
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = new
    line = json.dumps(header).encode()
    content = line + b" " * (-(len(line) + 1) % 16) + b"\n" + body
    return content + zlib.crc32(content).to_bytes(4, "little")


def use(model, voiceprint, prompt):
    """Verify an impostor and learn from the client. Returns whether the impostor was accepted."""
    client = read_judge(model, voiceprint, name="client")
    judgement = client.hear(Answer(model.extractor, RECORDINGS["impostor"]), prompt).judgement
    result = conclude(model, [judgement] * 2, RISK)
    json.dumps(result.to_dict(), allow_nan=False)
    said = Said(Answer(model.extractor, RECORDINGS["client"]), prompt)
    with suppress(EnrolmentError):
        learn_vouched(client, client.voiceprint, [said], Updating())
    return result.accepted


def use_world(data, voiceprints, *, retuned=False):
    """A world that is `retuned` has other numbers in the same places, and may rightly judge otherwise."""
    model = read_world(data, name="world")
    for name, prompt in PROMPTS.items():
        with suppress(PicassoError):
            assert not use(model, voiceprints[name], prompt) or retuned
    said = Said(Answer(model.extractor, RECORDINGS["client"]), ())
    for transcriber in model.calibration.passwords:
        Judge(model, Draft(model.extractor, [said], transcriber=transcriber).voiceprint).hear(*said)


@pytest.fixture(scope="module", params=sorted(each.name for each in FIXTURE.parent.glob("format-*")))
def files(request, tmp_path_factory):
    """The bytes of the world model, and of the voiceprints by name."""
    store = Store(
        shutil.copy(FIXTURE.with_name(request.param) / "clients.db", tmp_path_factory.mktemp("old"))
    )
    with store, store.transaction() as tables:
        return tables.bundle("updated").world, {name: tables.client(name).voiceprint for name in PROMPTS}


def some_changes(data, count):
    for path, new, retuned in random.Random(0).sample(list(changes(data)), count):
        print(path, getattr(new, "shape", new))  # shown on a failure
        yield changed(data, path, new), retuned


def test_the_files_as_they_are_raise_nothing(files):
    world, voiceprints = files
    model = read_world(world, name="world")
    assert not any(use(model, voiceprints[name], prompt) for name, prompt in PROMPTS.items())
    use_world(world, voiceprints)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_an_inconsistent_world_is_refused_or_harmless(files):
    world, voiceprints = files
    for data, retuned in some_changes(world, 150):
        with suppress(PicassoError):
            use_world(data, voiceprints, retuned=retuned)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", PROMPTS)
def test_an_inconsistent_voiceprint_is_refused_or_harmless(files, name):
    model = read_world(files[0], name="world")
    for data, _ in some_changes(files[1][name], 100):
        with suppress(PicassoError):
            assert not use(model, data, PROMPTS[name])
