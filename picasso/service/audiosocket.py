"""Asterisk's AudioSocket. A call shows its token as the connection's UUID, which is all that Asterisk sends.

A message is a type, a big-endian 16-bit length and a payload. A connection hears one take and then ends,
so that the dialplan goes on.
"""

import asyncio
from contextlib import suppress
from uuid import UUID

from picasso.service.problems import BadRequest, Refusal
from picasso.service.settings import GREETING_SECONDS
from picasso.service.streams import HungUp, Samples16, Sound, hear_call, open_stream
from picasso.service.worker import Worker

_END, _UUID, _DTMF, _ERROR = 0x00, 0x01, 0x03, 0xFF
_RATES = dict(enumerate([8000, 12_000, 16_000, 24_000, 32_000, 44_100, 48_000, 96_000, 192_000], start=0x10))


class _AsteriskLine:
    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self._samples = reader, Samples16()
        self._header = b""  # kept while its payload is awaited, in case that wait is cancelled

    async def token(self) -> str:
        try:
            kind, payload = await asyncio.wait_for(self._message(), GREETING_SECONDS)
        except TimeoutError:
            raise Refusal("too-slow") from None
        if kind != _UUID or len(payload) != 16:
            raise BadRequest("the first message is not a UUID")
        return str(UUID(bytes=payload))

    async def receive(self) -> Sound | str:
        while True:
            kind, payload = await self._message()
            if kind in _RATES:
                return Sound(self._samples.read(payload), _RATES[kind])
            if kind == _DTMF:
                return payload.decode("latin-1")

    async def _message(self) -> tuple[int, bytes]:
        try:
            self._header = self._header or await self._reader.readexactly(3)
            payload = await self._reader.readexactly(int.from_bytes(self._header[1:], "big"))
        except (asyncio.IncompleteReadError, ConnectionError):
            raise HungUp from None
        kind, self._header = self._header[0], b""
        if kind in (_END, _ERROR):
            raise HungUp
        return kind, payload


async def answer_call(worker: Worker, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    line = _AsteriskLine(reader)
    try:
        with open_stream(worker, "audiosocket"):
            await hear_call(worker, await line.token(), line)
        # Closing with audio unread would reset the connection, and Asterisk would then drop the call.
        with suppress(OSError, RuntimeError):
            writer.write(bytes([_END, 0, 0]))
            async with asyncio.timeout(1):
                while await reader.read(65536):
                    pass
    finally:
        writer.close()
