"""Twilio Media Streams. A call shows its token as a custom parameter, since a stream's URL can have no query.

A stream hears one take and then closes, so that the call goes on to its next TwiML verb. Nothing is sent
back, since Twilio takes only audio, marks and clears.
"""

import asyncio

import numpy as np
from fastapi import APIRouter, WebSocket
from pydantic import Base64Bytes, BaseModel

from picasso.service.problems import Refusal
from picasso.service.settings import GREETING_SECONDS
from picasso.service.sockets import close, parse, receive_message
from picasso.service.streams import HungUp, Sound, hear_call, open_stream
from picasso.service.worker import Worker

router = APIRouter(prefix="/v1")

# G.711 µ-law, which Twilio always sends at 8 kHz: each byte is an inverted sign, exponent and mantissa.
_BITS = 255 - np.arange(256)
_MAGNITUDES = ((((_BITS & 15) << 3) + 132) << (_BITS >> 4 & 7)) - 132
MU_LAW = np.where(_BITS & 128, -_MAGNITUDES, _MAGNITUDES).astype(np.int16)


class _Start(BaseModel):
    customParameters: dict[str, str] = {}


class _Media(BaseModel):
    track: str = "inbound"
    payload: Base64Bytes


class _Dtmf(BaseModel):
    digit: str


class _Message(BaseModel):
    event: str
    start: _Start | None = None
    media: _Media | None = None
    dtmf: _Dtmf | None = None


class _TwilioLine:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket

    async def token(self) -> str:
        try:
            async with asyncio.timeout(GREETING_SECONDS):
                while (start := (await self._message()).start) is None:
                    pass
        except TimeoutError:
            raise Refusal("too-slow") from None
        return start.customParameters.get("token", "")

    async def receive(self) -> Sound | str:
        while True:
            message = await self._message()
            # The outbound track holds what is played to the caller.
            if message.media and message.media.track == "inbound":
                return Sound(MU_LAW[np.frombuffer(message.media.payload, np.uint8)], 8000)
            if message.dtmf:
                return message.dtmf.digit

    async def _message(self) -> _Message:
        message = parse(_Message, await receive_message(self._socket), "send Twilio's messages")
        if message.event == "stop":
            raise HungUp
        return message


@router.websocket("/twilio")
async def stream_twilio(socket: WebSocket) -> None:
    worker: Worker = socket.app.state.worker
    await socket.accept()
    line = _TwilioLine(socket)
    with open_stream(worker, "twilio") as ending:
        await hear_call(worker, await line.token(), line)
    await close(socket, ending.problem)
