"""Limits on a connection that has not yet made a whole request, which uvicorn leaves to its caller."""

import asyncio
from contextlib import suppress
from typing import Any, ClassVar

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from picasso.service.settings import HEADER_SECONDS, MAX_CONNECTIONS


class Connection(H11Protocol):
    """It ends once it has been waited for too long: for headers, for an unwanted body, or to read an answer.

    It builds on h11, since uvicorn's other parser sets no limit on the size of headers.
    """

    most: ClassVar[int] = MAX_CONNECTIONS
    _open: ClassVar[dict["Connection", None]] = {}  # by the time of their last answer
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._wait()
        if len(self._open) > self.most:
            next(each for each in self._open if each._is_awaited())._drop()

    def on_response_complete(self) -> None:
        if self in self._open:
            self._wait()
        super().on_response_complete()

    def handle_websocket_upgrade(self, event: h11.Request) -> None:
        self._forget()
        super().handle_websocket_upgrade(event)

    def connection_lost(self, error: Exception | None) -> None:
        self._forget()
        super().connection_lost(error)

    def _is_awaited(self) -> bool:
        answered = self.cycle is None or self.cycle.response_complete
        return answered or self.conn.their_state is h11.SEND_BODY or self.flow.write_paused

    def _wait(self) -> None:
        self._forget()
        self._open[self] = None
        self._timer = self.loop.call_later(
            HEADER_SECONDS, self._check, self.transport.get_write_buffer_size()
        )

    def _check(self, unsent_before: int) -> None:
        unsent = self.transport.get_write_buffer_size()
        in_hand = self.cycle is not None and not self.cycle.response_complete
        if unsent != unsent_before if unsent else in_hand:
            self._timer = self.loop.call_later(HEADER_SECONDS, self._check, unsent)
        else:
            self._drop()

    def _drop(self) -> None:
        self._forget()
        self.transport.abort()

    def _forget(self) -> None:
        self._open.pop(self, None)
        if self._timer:
            self._timer.cancel()


def allow_files() -> None:
    """Raise the usual limit of 1,024 open files, and keep connections to half of what is allowed."""
    with suppress(ImportError):  # Windows has no such limit
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < (wanted := 2 * MAX_CONNECTIONS):
            soft = wanted if hard < 0 else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
            Connection.most = soft // 2
