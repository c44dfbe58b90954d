"""Frozen dataclasses of arrays and bytes, to bytes and back, with no pickle.

An archive is a line of JSON, the raw arrays that it points to, and a CRC-32 of both. The reader says
which type it expects, so a file can only choose among that type's own subclasses, by their fields.
"""

import dataclasses
import json
import math
import zlib
from collections.abc import Callable, Mapping
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import numpy as np

from picasso.errors import FormatError, SettingError

T = TypeVar("T")
ReadArray = Callable[[Any], np.ndarray]  # the array that an entry of the header points to
# Changes the header's value, in place, from one version to the next. It may put arrays or bytes in place
# of entries. Bytes are stored as an array of uint8, so `read(entry).tobytes()` gives them back.
Migration = Callable[[Any, ReadArray], None]

# Makes a value from an entry of the header. The last argument says whether numbers must be finite.
_Builder = Callable[[Any, ReadArray, bool], Any]

_DTYPES = {"|b1", "|u1", "<i2", "<i4", "<i8", "<u8", "<f2", "<f4", "<f8"}
_ALIGNMENT = 16


class _DamageError(Exception):
    """The file itself is at fault."""


def dumps(value: object, *, kind: str, version: int = 1) -> bytes:
    """`value` holds dataclasses, arrays, bytes, tuples, dicts with text keys, numbers, text and None."""
    body = bytearray()

    def describe(part: Any) -> Any:
        if isinstance(part, bytes):
            part = np.frombuffer(part, np.uint8)
        if isinstance(part, np.ndarray):
            part = np.asarray(part, part.dtype.newbyteorder("<"))
            body.extend(bytes(-len(body) % _ALIGNMENT))
            entry = [part.dtype.str, part.shape, len(body)]
            body.extend(part.tobytes())
            return entry
        if dataclasses.is_dataclass(part):
            return {field.name: describe(getattr(part, field.name)) for field in dataclasses.fields(part)}
        if isinstance(part, dict):
            return {key: describe(item) for key, item in part.items()}
        if isinstance(part, tuple | list):
            return [describe(item) for item in part]
        return part.item() if isinstance(part, np.generic) else part

    header = json.dumps({"picasso": kind, "version": version, "value": describe(value)}).encode()
    content = header + b" " * (-(len(header) + 1) % _ALIGNMENT) + b"\n" + body
    return content + zlib.crc32(content).to_bytes(4, "little")


def loads(
    data: bytes,
    shape: type[T],
    *,
    kind: str,
    version: int = 1,
    name: str,
    finite: bool = False,
    migrations: Mapping[int, Migration] | None = None,
) -> T:
    """The value of type `shape` in `data`. `name` says where the bytes came from, for messages.

    With `finite`, a NaN or an infinity is damage. `migrations` are by the version that each one reads.
    """
    if not data.startswith(f'{{"picasso": "{kind}", '.encode()):
        raise FormatError(f"{name}: is not a Picasso {kind}; check the path")
    # A type that cannot be stored is our own fault, and is not caught below.
    build = _builder(cast(Any, shape))
    try:
        header, body = _split(data)
        if header["version"] > version:
            raise FormatError(
                f"{name}: is a {kind} from a newer release; upgrade Picasso", code="newer-release"
            )
        _require(
            zlib.crc32(memoryview(data)[:-4]).to_bytes(4, "little") == data[-4:], "its checksum is wrong"
        )
        read = partial(_array, body)
        for old in range(header["version"], version):
            _require(old in (migrations or {}), f"there was never a version {old}")
            (migrations or {})[old](header["value"], read)
        return build(header["value"], read, finite)
    except (_DamageError, SettingError) as error:
        raise FormatError(f"{name}: the {kind} is damaged ({error}); restore it from a copy") from error
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        # A migration or a constructor failed in a way that nobody foresaw. A copy would fail likewise.
        raise FormatError(
            f"{name}: the {kind} is as it was written, but loading it failed ({error!r:.200}); "
            "if Picasso wrote it, keep it and report this as a bug",
            code="unloadable",
        ) from error


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise _DamageError(problem)


def _split(data: bytes) -> tuple[dict[str, Any], memoryview]:
    try:
        start = data.index(b"\n") + 1
        header = json.loads(data[:start])
    except (ValueError, RecursionError) as error:
        raise _DamageError("its header is unreadable") from error
    _require(isinstance(header.get("version"), int) and "value" in header, "its header is incomplete")
    return header, memoryview(data)[start:-4]


def _array(body: memoryview, entry: Any) -> np.ndarray:
    match entry:
        case [str(dtype), list(size), int(offset)] if dtype in _DTYPES and all(
            isinstance(count, int) and count >= 0 for count in (*size, offset)
        ):
            count = math.prod(size)
            _require(offset + count * np.dtype(dtype).itemsize <= len(body), "an array runs past the end")
            return np.frombuffer(body, dtype, count, offset).reshape(size)
    raise _DamageError("an array has an impossible type or size")


def _all_finite(array: np.ndarray) -> bool:
    if array.dtype == np.float16:  # numpy is slower at these than at their exponents' bits
        return bool((array.view(np.uint16) & 0x7C00).max(initial=0) < 0x7C00)
    return bool(np.isfinite(array).all())


@cache
def _builder(shape: Any) -> _Builder:
    """Work out how to build a type from its annotations alone, before any file is looked at."""
    origin, arguments = get_origin(shape) or shape, get_args(shape)
    # Since numpy 2.5, `NDArray` is an alias that holds the type in `__value__`.
    if (aliased := getattr(origin, "__value__", None)) is not None:
        return _builder(aliased[arguments] if arguments else aliased)
    if origin in (UnionType, Union) and len(arguments) == 2 and NoneType in arguments:
        present = _builder(next(each for each in arguments if each is not NoneType))
        return lambda node, read, finite: None if node is None else present(node, read, finite)
    if origin is np.ndarray:
        return partial(_build_array, _kind(arguments))
    if origin is bytes:
        return _build_bytes
    if origin is tuple:
        items = [_builder(item) for item in arguments if item is not ...]
        return partial(_build_tuple, items, arguments[-1] is ...)
    if origin is dict:
        return partial(_build_dict, _builder(arguments[1]))
    if isinstance(origin, type) and dataclasses.is_dataclass(origin):
        _fields(origin)
        return partial(_build_dataclass, origin)
    if origin in (bool, int, float, str):
        return partial(_build_scalar, origin)
    raise TypeError(f"an archive cannot hold {shape!r}")


def _kind(arguments: tuple) -> str:
    """As "f" for the arguments of `NDArray[np.float32]`, and nothing for an array of any type."""
    named = [scalar for dtype in arguments[1:] for scalar in get_args(dtype) if isinstance(scalar, type)]
    return np.dtype(named[0]).kind if named and issubclass(named[0], np.generic) else ""


def _build_array(kind: str, node: Any, read: ReadArray, finite: bool) -> np.ndarray:
    array = node if isinstance(node, np.ndarray) else read(node)
    _require(kind in ("", array.dtype.kind), "an array has another kind of number")
    _require(not finite or array.dtype.kind != "f" or _all_finite(array), "a number is not finite")
    return array


def _build_bytes(node: Any, read: ReadArray, finite: bool) -> bytes:
    return node if isinstance(node, bytes) else _build_array("u", node, read, finite).tobytes()


def _build_tuple(items: list[_Builder], repeated: bool, node: Any, read: ReadArray, finite: bool) -> tuple:
    _require(isinstance(node, list | tuple) and (repeated or len(node) == len(items)), "a list is malformed")
    builders = items * len(node) if repeated else items
    return tuple(build(part, read, finite) for build, part in zip(builders, node, strict=True))


def _build_dict(build: _Builder, node: Any, read: ReadArray, finite: bool) -> dict:
    _require(isinstance(node, dict), "a value is no mapping")
    return {key: build(part, read, finite) for key, part in node.items()}


@cache
def _fields(shape: type) -> tuple[dict[str, _Builder], set[str]]:
    """A dataclass's fields, and those of them that have no default."""
    hints, fields = get_type_hints(shape), dataclasses.fields(shape)
    needed = {each.name for each in fields if each.default is each.default_factory}  # Both are MISSING.
    return {each.name: _builder(hints[each.name]) for each in fields}, needed


def _build_dataclass(shape: type, node: Any, read: ReadArray, finite: bool) -> Any:
    for kind in (shape, *shape.__subclasses__()) if isinstance(node, dict) else ():
        fields, needed = _fields(kind)
        if needed <= node.keys() <= fields.keys():
            return kind(**{key: fields[key](part, read, finite) for key, part in node.items()})
    raise _DamageError(f"a value lacks the fields of a {shape.__name__}, or has others")


def _build_scalar(shape: type, node: Any, read: ReadArray, finite: bool) -> Any:
    _require(isinstance(node, (int, float) if shape is float else shape), f"a value is no {shape.__name__}")
    _require(not finite or shape is not float or math.isfinite(node), "a number is not finite")
    return node
