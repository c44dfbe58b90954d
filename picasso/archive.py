"""Frozen dataclasses of arrays, to bytes and back, with no pickle.

An archive is a line of JSON, the raw arrays that it points to, and a CRC-32 of both. The reader says
which type it expects, so a file can never choose what is built.
"""

import dataclasses
import json
import math
import zlib
from collections.abc import Callable, Mapping
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from picasso.errors import FormatError

T = TypeVar("T")
ReadArray = Callable[[Any], np.ndarray]  # the array that an entry of the header points to
# Changes the header's value, in place, from one version to the next. It may put arrays in place of entries.
Migration = Callable[[Any, ReadArray], None]

_DTYPES = {"|b1", "|u1", "<i2", "<i4", "<i8", "<u8", "<f2", "<f4", "<f8"}
_ALIGNMENT = 16


def dumps(value: object, *, kind: str, version: int = 1) -> bytes:
    """`value` holds dataclasses, arrays, tuples, dicts with text keys, numbers, text and None."""
    body = bytearray()

    def describe(part: Any) -> Any:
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
    try:
        start = data.index(b"\n") + 1
        header = json.loads(data[:start])
        if header["version"] > version:
            raise FormatError(f"{name}: is a {kind} from a newer release; upgrade Picasso")
        view = memoryview(data)[:-4]
        if zlib.crc32(view).to_bytes(4, "little") != data[-4:]:
            raise ValueError("its checksum is wrong")
        read = partial(_array, view[start:])
        for old in range(header["version"], version):
            (migrations or {})[old](header["value"], read)
        return _build(shape, header["value"], read, finite)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise FormatError(f"{name}: the {kind} is damaged ({error}); restore it from a copy") from error


def _array(body: memoryview, entry: Any) -> np.ndarray:
    dtype, size, offset = entry
    if dtype not in _DTYPES or min(size, default=0) < 0:
        raise ValueError("an array has an impossible type or size")
    return np.frombuffer(body, dtype, math.prod(size), offset).reshape(size)


def _all_finite(array: np.ndarray) -> bool:
    if array.dtype == np.float16:  # numpy is slower at these than at their exponents' bits
        return bool((array.view(np.uint16) & 0x7C00).max(initial=0) < 0x7C00)
    return bool(np.isfinite(array).all())


def _build(shape: Any, node: Any, read: ReadArray, finite: bool) -> Any:
    origin, arguments = _parts(shape)
    if origin is UnionType:
        (present,) = set(arguments) - {NoneType}
        return None if node is None else _build(present, node, read, finite)
    if origin is np.ndarray:
        array = node if isinstance(node, np.ndarray) else read(node)
        if _kind(shape) not in ("", array.dtype.kind):
            raise TypeError("an array has another kind of number")
        if finite and array.dtype.kind == "f" and not _all_finite(array):
            raise ValueError("a number is not finite")
        return array
    if origin is tuple:
        items = arguments[:1] * len(node) if arguments[-1] is ... else arguments
        return tuple(_build(item, part, read, finite) for item, part in zip(items, node, strict=True))
    if origin is dict:
        return {key: _build(arguments[1], part, read, finite) for key, part in node.items()}
    if dataclasses.is_dataclass(origin):
        return shape(**{key: _build(_hints(shape)[key], part, read, finite) for key, part in node.items()})
    if not isinstance(node, int | float if origin is float else origin):
        raise TypeError(f"a value is no {origin.__name__}")
    if finite and origin is float and not math.isfinite(node):
        raise ValueError("a number is not finite")
    return node


@cache
def _parts(shape: Any) -> tuple[Any, tuple]:
    return get_origin(shape) or shape, get_args(shape)


@cache
def _kind(shape: Any) -> str:
    """As "f" for `NDArray[np.float32]`, and nothing for an array of any type."""
    named = [
        scalar for dtype in get_args(shape)[1:] for scalar in get_args(dtype) if isinstance(scalar, type)
    ]
    return np.dtype(named[0]).kind if named and issubclass(named[0], np.generic) else ""


@cache
def _hints(shape: type) -> dict[str, Any]:
    return get_type_hints(shape)
