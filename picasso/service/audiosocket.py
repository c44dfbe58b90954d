"""Asterisk's AudioSocket. A call shows its token as the connection's UUID, which is all that Asterisk sends.

A message is a type, a big-endian 16-bit length and a payload. A connection hears one take and then ends,
so that the dialplan goes on.
"""

import asyncio
import secrets
from contextlib import suppress
from uuid import UUID

import numpy as np

from picasso.errors import AudioError
from picasso.service.logs import request_id
from picasso.service.problems import BadRequest
from picasso.service.samples import SampleReader, is_coded
from picasso.service.streams import HungUp, Sound, greeted, hear_stream, open_stream
from picasso.service.worker import Worker

_END, _UUID, _DTMF, _ERROR = 0x00, 0x01, 0x03, 0xFF
_RATES = dict(enumerate([8000, 12_000, 16_000, 24_000, 32_000, 44_100, 48_000, 96_000, 192_000], start=0x10))
# Asterisk hangs up after 2 s without a frame, so it gets 20 ms of silence this often.
_SILENCE, _SILENCE_SECONDS = b"\x10\x01\x40" + bytes(320), 0.5
_OPENING = 2000  # samples that show whether the audio is linear
_WRONG_CODEC = (
    "the audio is labelled as linear, but is in the call's own codec; "
    "write Dial(AudioSocket/HOST:PORT/TOKEN/c(slin)), or use the application AudioSocket()"
)


class _AsteriskLine:
    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self._samples = reader, SampleReader()
        self._header = b""  # kept while its payload is awaited, in case that wait is cancelled
        self._opening = np.zeros(0, np.int16)

    async def token(self) -> str:
        kind, payload = await self._message()
        if kind != _UUID or len(payload) != 16:
            raise BadRequest("the first message is not a UUID")
        return str(UUID(bytes=payload))

    async def receive(self) -> Sound | str:
        while True:
            kind, payload = await self._message()
            if kind in _RATES:
                samples = self._samples.read(payload, _RATES[kind])
                self._check_codec(samples)
                return Sound(samples, _RATES[kind])
            if kind == _DTMF:
                return payload.decode("latin-1")

    def _check_codec(self, samples: np.ndarray) -> None:
        if len(self._opening) < _OPENING:  # Digital silence shows nothing: µ-law's reads as −1.
            self._opening = np.append(self._opening, samples[(samples != 0) & (samples != -1)])
            if len(self._opening) >= _OPENING and is_coded(self._opening):
                raise AudioError(_WRONG_CODEC, code="wrong-codec")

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


async def _keep_alive(writer: asyncio.StreamWriter) -> None:
    while not writer.is_closing():
        writer.write(_SILENCE)
        await asyncio.sleep(_SILENCE_SECONDS)


async def answer_call(worker: Worker, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    request_id.set(secrets.token_hex(16))
    line = _AsteriskLine(reader)
    try:
        with open_stream(worker, "audiosocket"):
            token = await greeted(worker, line.token)
            keeping = asyncio.create_task(_keep_alive(writer))
            try:
                await hear_stream(worker, await worker.admit_call(token), line)
            finally:
                keeping.cancel()
        # Closing with audio unread would reset the connection, and Asterisk would then drop the call.
        with suppress(OSError, RuntimeError):
            writer.write(bytes([_END, 0, 0]))
            async with asyncio.timeout(1):
                while await reader.read(65536):
                    pass
    finally:
        writer.close()
