"""Text-dependent speaker verification. Start with `Verifier`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from picasso.errors import PicassoError

if TYPE_CHECKING:
    from picasso.decision import Risk, fuse
    from picasso.verifier import Attempt, Enrolment, Result, Verifier

__version__ = "0.3.0"
__all__ = ["Attempt", "Enrolment", "PicassoError", "Result", "Risk", "Verifier", "fuse"]


def __getattr__(name: str) -> Any:
    # numpy and numba load when a name is first used, so that `picasso --help` starts at once.
    if name not in __all__:
        raise AttributeError(f"module 'picasso' has no attribute {name!r}")
    return getattr(
        import_module("picasso.decision" if name in ("Risk", "fuse") else "picasso.verifier"), name
    )
