"""One way to spread work: in this process, over local processes, or over a Dask cluster."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from picasso.errors import PicassoError, SettingError

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

_shared: Any = None  # in a worker process, the value that all its tasks read


@dataclass(frozen=True)
class Workers:
    """Every task runs on one thread and results come back in order, so they never depend on `jobs`."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise SettingError(f"--jobs is {self.jobs}; give 1 or more")

    def map(self, function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Iterator[R]:
        """`function(shared, item)` for each item. `shared` may be large: it reaches each worker once."""
        if self.scheduler:
            return self._on_cluster(function, shared, items)
        if self.jobs > 1:
            return self._in_processes(function, shared, items)
        return _here(function, shared, items)

    def _in_processes(self, function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Iterator[R]:
        # A forked worker reads `shared` in place, with no copy.
        forks = "fork" in multiprocessing.get_all_start_methods()
        context = multiprocessing.get_context("fork" if forks else None)
        pool = ProcessPoolExecutor(self.jobs, context, _receive, (shared,))
        try:
            yield from _in_order(lambda item: pool.submit(_call, function, item), items, ahead=4 * self.jobs)
        except BrokenProcessPool as error:
            raise PicassoError(
                "a worker process died, perhaps for lack of memory; try fewer --jobs"
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)

    def _on_cluster(self, function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Iterator[R]:
        try:
            from dask.distributed import Client

            client = Client(self.scheduler, timeout=10, set_as_default=False)
        except ImportError as error:
            raise SettingError("--scheduler needs Dask; install Picasso with its `cluster` extra") from error
        except (OSError, ValueError) as error:
            raise SettingError(f"--scheduler {self.scheduler}: no Dask scheduler answers there") from error
        with client:
            # Unlike scattered data, a task's result is made again if its worker dies.
            remote = client.submit(partial(_same, shared), pure=False)

            def submit(item: T) -> Any:
                return client.submit(partial(_on_one_thread, function, item), remote, pure=False)

            yield from _in_order(submit, items, ahead=4 * max(1, sum(client.nthreads().values())))


def _in_order(submit: Callable[[T], Any], items: Iterable[T], *, ahead: int) -> Iterator[Any]:
    pending: deque = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _here(function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Iterator[R]:
    with threadpool_limits(1):
        yield from (function(shared, item) for item in items)


def _on_one_thread(function: Callable[[S, T], R], item: T, shared: S) -> R:
    threadpool_limits(1)
    return function(shared, item)


def _receive(shared: object) -> None:
    global _shared
    _shared = shared
    threadpool_limits(1)


def _call(function: Callable[[Any, T], R], item: T) -> R:
    return function(_shared, item)


def _same(value: S) -> S:
    return value


def batches(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
