"""Live audio to answers. Each protocol is a `Line`, which only turns its messages into sound and keys."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from picasso.audio import Recording
from picasso.audio.endpointing import EndPointer
from picasso.service.problems import Problem, Refusal, log
from picasso.service.schemas import Decision, Step
from picasso.service.worker import Session, Worker

# Some lines send nothing during silence. After this long without a message, a take that has begun is over.
_GAP_SECONDS = 1.5
_IDLE_SECONDS = 15.0
# A stream that had to wait this long for its message has caught up. A shorter nap than this gains nothing.
_CAUGHT_UP_SECONDS, _NAP_SECONDS = 0.002, 0.05
_SLICE = 8000  # samples that are heard before other streams get their turn


class HungUp(Exception):
    """The other end has gone. A take that it had begun is dropped."""


class Sound(NamedTuple):
    samples: NDArray
    rate: int


class Line(Protocol):
    async def receive(self) -> Sound | str:
        """The next sound, or the key that was pressed. It raises `HungUp`, and loses nothing if cancelled."""


async def answers(worker: Worker, session: Session, line: Line) -> AsyncIterator[Decision | Step]:
    """An answer each time the speaker stops or presses #, until the attempt or enrolment is over."""
    async for take in _takes(line, prompted=await worker.is_prompted(session)):
        worker.count_take(session)
        yield (answer := await worker.hear(session, take))
        if answer.final:
            return


async def hear_call(worker: Worker, token: str, line: Line) -> None:
    """Hear one take of a telephone call. Its application reads the answer with a key."""
    session = await worker.admit_call(token)
    with worker.streams.taken():
        await anext(answers(worker, session, line))


async def _takes(line: Line, *, prompted: bool) -> AsyncIterator[Recording]:
    end_pointer, clock = None, asyncio.get_running_loop().time
    last_heard = clock()
    while clock() - last_heard < _IDLE_SECONDS:
        asked = clock()
        try:
            async with asyncio.timeout(_GAP_SECONDS):
                event = await line.receive()
        except TimeoutError:
            event = "#"
        if isinstance(event, Sound) and len(event.samples):
            last_heard = clock()
            end_pointer = end_pointer or EndPointer(event.rate, prompted=prompted)
            for start in range(0, len(event.samples), _SLICE):
                if start:
                    await asyncio.sleep(0)
                if (take := end_pointer.feed(event.samples[start : start + _SLICE])) is not None:
                    yield take
            if last_heard - asked > _CAUGHT_UP_SECONDS and end_pointer.slack > _NAP_SECONDS:
                # Waking for every 20 ms frame costs more than hearing it, so let some gather.
                await asyncio.sleep(end_pointer.slack - _NAP_SECONDS / 2)
        elif event == "#" and end_pointer and (take := end_pointer.finish()) is not None:
            yield take
    raise Refusal("too-slow")


class Samples16:
    """Reads 16-bit little-endian samples from messages that may end in the middle of one."""

    def __init__(self) -> None:
        self._half = b""

    def read(self, data: bytes) -> NDArray[np.int16]:
        data = self._half + data
        self._half = data[len(data) & ~1 :]
        return np.frombuffer(data, "<i2", len(data) // 2)


class Ending:
    """What went wrong with a stream, if anything."""

    problem: Problem | None = None


@contextmanager
def open_stream(worker: Worker, protocol: str) -> Iterator[Ending]:
    """Counts and logs a stream, and keeps its error as a problem for the protocol to pass on."""
    ending, outcome = Ending(), "answered"
    try:
        yield ending
    except HungUp:
        outcome = "hung-up"
    except Exception as error:
        ending.problem = Problem.of(error)
        outcome = ending.problem.code
    worker.metrics.streams.labels(protocol, outcome).inc()
    log.info("stream %s %s", protocol, outcome)
