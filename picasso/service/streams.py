"""Live audio to answers. Each protocol is a `Line`, which only turns its messages into sound and keys."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import NamedTuple, Protocol, TypeVar

from numpy.typing import NDArray

from picasso.audio.endpointing import Listener, Live
from picasso.errors import PicassoError
from picasso.service.logs import log
from picasso.service.problems import Problem, Refusal
from picasso.service.rates import Place
from picasso.service.schemas import Decision, Step
from picasso.service.settings import GREETING_SECONDS
from picasso.service.worker import Session, Worker

T = TypeVar("T")

# Some lines send nothing during silence. After this long without a message, a take that has begun is over.
_GAP_SECONDS = 1.5
_IDLE_SECONDS = 15.0
# A stream that had to wait this long for its message has caught up. A shorter nap than this gains nothing.
_CAUGHT_UP_SECONDS, _NAP_SECONDS = 0.002, 0.05
_PAID = 2  # A stream that brings half as much audio as time has passed keeps up.
_SLICE = 8000  # samples that are heard before other streams get their turn


class HungUp(Exception):
    """The other end has gone. A take that it had begun is dropped, unless it has been heard early."""


class Sound(NamedTuple):
    samples: NDArray
    rate: int


class Line(Protocol):
    async def receive(self) -> Sound | str:
        """The next sound, or the key that was pressed. It raises `HungUp`, and loses nothing if cancelled."""


async def greeted(worker: Worker, greeting: Callable[[], Awaitable[T]]) -> T:
    """A stream's first message, which holds its token. Until then anyone may be at the other end."""
    async with worker.greetings.held(seconds=GREETING_SECONDS):
        return await greeting()


async def hear_stream(
    worker: Worker,
    session: Session,
    line: Line,
    tell: Callable[[Decision | Step], Awaitable[None]] | None = None,
) -> None:
    """`tell` an answer each time the speaker stops or presses #, until the attempt or enrolment is over.

    A telephone call cannot be told, so one take is heard. Its application reads the answer with a key.
    """
    unanswered = None
    async with (
        worker.streams.held(session.id, await worker.seconds_left(session), "session-expired") as place,
        aclosing(_takes(line, place, early=session.kind == "attempt")) as takes,
    ):
        try:
            async for listener, (take, early) in takes:
                answer: Decision | Step | None
                with place.served():
                    if early:
                        answer, said = await worker.offer(session, take)
                        unanswered = None if answer else take
                        if said:
                            listener.hold(take)
                    else:
                        unanswered = None
                        worker.count_take(session)
                        answer = await worker.hear(session, take)
                if answer and tell:
                    await tell(answer)
                if answer and (answer.final or not tell):
                    return
        finally:
            # Otherwise a caller who was not accepted at once could hang up, and keep the presentation.
            if unanswered:
                with suppress(PicassoError, Refusal):
                    await worker.hear(session, unanswered)


async def _takes(line: Line, place: Place, *, early: bool) -> AsyncGenerator[tuple[Listener, Live], None]:
    listener, clock = None, asyncio.get_running_loop().time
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
            place.pay(len(event.samples) / event.rate * _PAID)
            listener = listener or Listener(event.rate, early=early)
            for start in range(0, len(event.samples), _SLICE):
                if start:
                    await asyncio.sleep(0)
                for live in listener.hear(event.samples[start : start + _SLICE]):
                    yield listener, live
            if last_heard - asked > _CAUGHT_UP_SECONDS and listener.slack > _NAP_SECONDS:
                # Waking for every 20 ms frame costs more than hearing it, so let some gather.
                await asyncio.sleep(listener.slack - _NAP_SECONDS / 2)
        elif event == "#" and listener and (take := listener.finish()) is not None:
            yield listener, Live(take, False)
    raise Refusal("too-slow")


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
    # A switch shows no one what it was told, so the log has to say what is wrong with its audio.
    advice = f": {ending.problem.detail}" if ending.problem and outcome == "wrong-codec" else ""
    log.info(
        "stream %s %s%s",
        protocol,
        outcome,
        advice,
        extra={"fields": {"protocol": protocol, "outcome": outcome}},
    )
