"""One way to spread work: in this process, over local processes, or over a Dask cluster."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from picasso.errors import PicassoError, SettingError
from picasso.forking import no_fork
from picasso.progress import track

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

# How long to wait for a scheduler to answer, and then for its first worker.
SCHEDULER_SECONDS, WORKER_SECONDS = 10, 60
# Tasks that are handed out beyond the oldest unfinished one, for each worker.
_AHEAD = 4

# A forked worker reads the shared value in place, with no copy. Windows cannot fork, and on macOS the
# system's libraries crash in a forked child.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_MAX_WINDOWS_JOBS = 61  # Python's limit there

_shared: Any = None  # in a worker process, the value that all its tasks read


@dataclass(frozen=True)
class Workers:
    """Every task runs on one thread and results come back in order, so they never depend on `jobs`."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise SettingError(f"the number of jobs is {self.jobs}; give 1 or more", settings=["jobs"])

    def map(self, function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Generator[R, None, None]:
        """`function(shared, item)` for each item. `shared` may be large: it reaches each worker once.

        Items are drawn only a little ahead of the results that have been read.
        """
        if self.scheduler:
            return self._on_cluster(function, shared, items)
        if self.jobs > 1:
            return self._in_processes(function, shared, items)
        return (_on_one_thread(function, item, shared) for item in items)

    def tracked(
        self, function: Callable[[S, T], R], shared: S, items: Collection[T], label: str
    ) -> Iterator[R]:
        """`map`, with its progress shown under `label`."""
        return track(self.map(function, shared, items), label, total=len(items))

    def batched(
        self,
        function: Callable[[S, Sequence[T]], Iterable[R]],
        shared: S,
        items: Sequence[T],
        label: str,
        *,
        size: int,
    ) -> Iterator[R]:
        """`tracked` for small items. `function` is given `size` at a time, and its results are chained."""
        parts = [items[part] for part in batches(len(items), size)]
        return chain.from_iterable(self.tracked(function, shared, parts, label))

    def _in_processes(
        self, function: Callable[[S, T], R], shared: S, items: Iterable[T]
    ) -> Generator[R, None, None]:
        jobs = min(self.jobs, _MAX_WINDOWS_JOBS) if sys.platform == "win32" else self.jobs
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context(START_METHOD), _start_worker, (shared,))
        try:
            yield from _in_order(lambda item: pool.submit(_call, function, item), items, lambda: self.jobs)
        except BrokenProcessPool as error:
            guard = ", and start a script's work under `if __name__ == '__main__':`" * (
                START_METHOD == "spawn"
            )
            raise PicassoError(
                "a worker process died, perhaps for lack of memory; try fewer jobs" + guard, settings=["jobs"]
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)

    def _on_cluster(
        self, function: Callable[[S, T], R], shared: S, items: Iterable[T]
    ) -> Generator[R, None, None]:
        with _cluster(str(self.scheduler)) as client:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                # Unlike scattered data, a task's result is made again if its worker dies.
                remote = client.submit(partial(_same, shared), pure=False)

            def submit(item: T) -> Any:
                return client.submit(partial(_on_one_thread, function, item), remote, pure=False)

            yield from _in_order(submit, items, lambda: sum(client.nthreads().values()))


@contextmanager
def _cluster(address: str) -> Iterator[Any]:
    """A Dask client with at least one worker. What goes wrong with the cluster is a `PicassoError`."""
    try:
        from distributed import Client, KilledWorker, rpc
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise SettingError("a scheduler needs Dask; install Picasso with its `cluster` extra") from error
    option = f"the scheduler {address}"

    async def greet() -> None:
        async with rpc(address, timeout=SCHEDULER_SECONDS) as scheduler:
            await asyncio.wait_for(scheduler.ncores(), SCHEDULER_SECONDS)

    try:
        # A client would wait for ever at a port that accepts but never answers. The caller may have a loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, greet()).result()
        client = Client(address, timeout=SCHEDULER_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(
            f"{option}: no Dask scheduler answers there; give the address that `dask scheduler` prints",
            settings=["scheduler"],
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise SettingError(f"{option}: has no workers; start `dask worker {address}`") from error
        try:
            yield client
        except KilledWorker as error:
            raise PicassoError(f"{option}: workers keep dying on one task; give them more memory") from error
        except (CancelledError, CommClosedError) as error:
            raise PicassoError(f"{option}: the connection was lost; see the scheduler's log") from error


def _in_order(submit: Callable[[T], Any], items: Iterable[T], workers: Callable[[], int]) -> Iterator[Any]:
    """`workers` is asked again now and then, as a cluster can grow."""
    pending: deque = deque()
    ahead = 1
    for number, item in enumerate(items):
        if number % ahead == 0:
            ahead = _AHEAD * max(1, workers())
        pending.append(submit(item))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


class _OneThread:
    """Holds BLAS to one thread while any task runs in this process. The last to end restores the setting."""

    def __init__(self) -> None:
        self._lock, self._limits, self._tasks = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with no_fork(), self._lock:
            if not self._tasks:
                self._limits.enter_context(threadpool_limits(1))
            self._tasks += 1

    def __exit__(self, *exception: object) -> None:
        with no_fork(), self._lock:
            self._tasks -= 1
            if not self._tasks:
                self._limits.close()


_one_thread = _OneThread()


def _on_one_thread(function: Callable[[S, T], R], item: T, shared: S) -> R:
    with _one_thread:
        return function(shared, item)


def _start_worker(shared: object) -> None:
    global _shared
    _shared = shared
    threadpool_limits(1)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback
    after_parent(lambda: os._exit(1))  # A pool's workers would wait for ever.


def after_parent(end: Callable[[], object]) -> None:
    """In a worker process, call `end` once the parent has gone. One that was killed stops no worker."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            end()

    threading.Thread(target=wait, daemon=True).start()


def _call(function: Callable[[Any, T], R], item: T) -> R:
    return function(_shared, item)


def _same(value: S) -> S:
    return value


def batches(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
