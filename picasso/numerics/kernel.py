"""The one way in which Picasso compiles a function: serial, without the GIL, and cached on disk."""

import gc
import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import config, njit
from numba.core.caching import CompileResultCacheImpl, FunctionCache, InTreeCacheLocator
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from picasso import progress
from picasso.forking import no_fork

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable | None = None, *, reorder: bool = False) -> Any:
    """Compile a function at its first call, as `@kernel` or `@kernel(reorder=True)`.

    `reorder` lets sums be taken in any order, so that they vectorise. Infinities and NaNs keep their
    meaning either way. Indices are not checked. Write loops in place of `np.dot`, `sum`, `argmax` and
    the other array reductions: loading those imports scipy.

    Where nothing is writable, the kernel still runs, and a cache beside the source is still read.
    """
    if function is None:
        return partial(kernel, reorder=reorder)
    flags: Any = {"arcp", "contract", "nsz", "reassoc"} if reorder else {"contract"}
    with _jit_enabled():
        compiled: Any = njit(nogil=True, fastmath=flags, **_OPTIONS)(function)
    compiled._cache = _Cache(function)
    compiled.compile = _jit_enabled()(_uncollected()(compiled.compile))
    return compiled


def inlined(function: Callable) -> Any:
    """A part of kernels, which runs in place. Python cannot call it, so it compiles sooner."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
    with _jit_enabled():
        return njit(forceinline=True, fastmath=False, **options)(function)


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """Set NUMBA_DISABLE_JIT aside for our kernels alone: Python cannot run their vector instructions."""
    settings: Any = config
    with no_fork(), global_compiler_lock:
        disabled, settings.DISABLE_JIT = settings.DISABLE_JIT, False
        try:
            yield
        finally:
            settings.DISABLE_JIT = disabled


@contextmanager
def _uncollected() -> Iterator[None]:
    """The compiler makes so many objects that looking for garbage among them takes a sixth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _ReadOnlyLocator(InTreeCacheLocator):
    def ensure_cache_path(self) -> None:
        """Accept the folder beside the source as it is."""


class _Locations(CompileResultCacheImpl):
    _locator_classes: Any = (*CompileResultCacheImpl._locator_classes, _ReadOnlyLocator)


class _Cache(FunctionCache):
    _impl_class = _Locations

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first load its whole compiler, and scipy with it. Machine code needs only the runtime.
        rtsys.initialize(target_context)
        with suppress(OSError):
            if (loaded := self._load_overload(sig, target_context)) is not None:
                return loaded
        if progress.say_once("compiling this job's code, which takes some seconds the first time"):
            from picasso.numerics import ahead

            ahead.start()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)

    def _index_key(self, sig: Any, codegen: Any) -> tuple:
        # numba watches only the kernel's own file, but what the kernel calls is compiled into it.
        return *super()._index_key(sig, codegen), tuple(map(_digest, sorted(_files(self._py_func))))


def _files(function: Callable) -> set[str]:
    """The source files of `function`, and of the kernels and intrinsics that it calls."""
    named = (
        function.__globals__[name] for name in function.__code__.co_names if name in function.__globals__
    )
    called = (inspect.unwrap(value) for value in named if type(value).__module__.startswith("numba."))
    return {inspect.getfile(function)}.union(*(_files(f) for f in called if inspect.isfunction(f)))


@cache
def _digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
