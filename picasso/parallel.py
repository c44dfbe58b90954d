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

S, I, R = TypeVar("S"), TypeVar("I"), TypeVar("R")  # noqa: E741

_shared: Any = None  # in a worker process, the value that all its tasks read


@dataclass(frozen=True)
class Workers:
    """Every task runs on one thread and results come back in order, so they never depend on `jobs`."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise SettingError(f"--jobs is {self.jobs}; give 1 or more")

    def map(self, function: Callable[[S, I], R], shared: S, items: Iterable[I]) -> Iterator[R]:
        """`function(shared, item)` for each item. `shared` may be large: it reaches each worker once."""
        if self.scheduler:
            return self._on_cluster(function, shared, items)
        if self.jobs > 1:
            return self._in_processes(function, shared, items)
        return _here(function, shared, items)

    def _in_processes(self, function: Callable[[S, I], R], shared: S, items: Iterable[I]) -> Iterator[R]:
        # A forked worker reads `shared` in place, with no copy.
        forks = "fork" in multiprocessing.get_all_start_methods()
        context = multiprocessing.get_context("fork" if forks else None)
        pool = ProcessPoolExecutor(self.jobs, context, _receive, (shared,))
        try:
            yield from _in_order(partial(pool.submit, _call, function), items, ahead=4 * self.jobs)
        except BrokenProcessPool as error:
            raise PicassoError(
                "a worker process died, perhaps for lack of memory; try fewer --jobs"
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)

    def _on_cluster(self, function: Callable[[S, I], R], shared: S, items: Iterable[I]) -> Iterator[R]:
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

            def submit(item: I) -> Any:
                return client.submit(partial(_on_one_thread, function, item), remote, pure=False)

            yield from _in_order(submit, items, ahead=4 * max(1, sum(client.nthreads().values())))


def _in_order(submit: Callable[[I], Any], items: Iterable[I], *, ahead: int) -> Iterator[Any]:
    pending: deque = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _here(function: Callable[[S, I], R], shared: S, items: Iterable[I]) -> Iterator[R]:
    with threadpool_limits(1):
        yield from (function(shared, item) for item in items)


def _on_one_thread(function: Callable[[S, I], R], item: I, shared: S) -> R:
    threadpool_limits(1)
    return function(shared, item)


def _receive(shared: object) -> None:
    global _shared
    _shared = shared
    threadpool_limits(1)


def _call(function: Callable[[Any, I], R], item: I) -> R:
    return function(_shared, item)


def _same(value: S) -> S:
    return value


def batches(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
