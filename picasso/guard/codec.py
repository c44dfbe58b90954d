"""The values of sessions, to JSON and back. pydantic loads only when a call has a session to keep."""

from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


def encode(value: object) -> bytes:
    from pydantic_core import to_json

    return to_json(value, bytes_mode="base64", fallback=lambda number: number.item())  # of numpy


def decode(shape: type[T], content: bytes) -> T | None:
    """None for a session that another release wrote in another shape. Such a one has ended."""
    try:
        return _adapter(shape).validate_json(content)  # type: ignore[arg-type]
    except ValueError:
        return None


@cache
def _adapter(shape: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    return TypeAdapter(shape | None, config=ConfigDict(val_json_bytes="base64"))
