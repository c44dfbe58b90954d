"""Twilio Media Streams. A call shows its token as a custom parameter, since a stream's URL can have no query.

A stream hears one take and then closes, so that the call goes on to its next TwiML verb. Nothing is sent
back, since Twilio takes only audio, marks and clears.
"""

from fastapi import APIRouter, WebSocket
from pydantic import Base64Bytes, BaseModel

from picasso.service.samples import SampleReader
from picasso.service.sockets import close, parse, receive_message
from picasso.service.streams import HungUp, Sound, greeted, hear_stream, open_stream
from picasso.service.worker import Worker

router = APIRouter(prefix="/v1")

_RATE = 8000  # of µ-law, which is all that Twilio sends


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
        self._socket, self._samples = socket, SampleReader(mu_law=True)

    async def token(self) -> str:
        while (start := (await self._message()).start) is None:
            pass
        return start.customParameters.get("token", "")

    async def receive(self) -> Sound | str:
        while True:
            message = await self._message()
            # The outbound track holds what is played to the caller.
            if message.media and message.media.track == "inbound":
                return Sound(self._samples.read(message.media.payload, _RATE), _RATE)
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
        await hear_stream(worker, await worker.admit_call(await greeted(worker, line.token)), line)
    await close(socket, ending.problem)
