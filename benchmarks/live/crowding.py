"""Times an honest attempt while one caller tries to use up what all callers share.

    python -m benchmarks.live.crowding [--load WORD]

docs/benchmarks.md quotes its table. Each load meets a new service on loopback, with one worker and the
default settings, and an application that starts an attempt for whoever asks. Memory is read from /proc.
"""

import argparse
import asyncio
import io
import json
import resource
import time
import uuid
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from benchmarks.live.workload import Connection
from picasso import Verifier
from picasso.audio import RATE, load
from tests.serving import Served, free_port

TAKES = Path(__file__).parents[2] / "demo" / "takes"
SETTLE_SECONDS, ROUNDS = 2, 3
FAILURES = OSError, RuntimeError, EOFError, WebSocketException


class Caller(AsyncExitStack):
    """Whatever it opens stays open until its block ends."""

    def __init__(self, served, key, telephone_port):
        super().__init__()
        self.served, self.key, self.telephone_port = served, key, telephone_port
        self.port = int(served.url.rpartition(":")[2])

    async def tickets(self, names):
        async with Connection(self.served.url) as http:
            return [await http.start_attempt(self.key, name) for name in names]

    async def shared(self, tokens, connections):
        tickets = await self.tickets(f"stranger {number}" for number in range(tokens))
        return [tickets[number % tokens] for number in range(connections)]

    async def send(self, port, data):
        writer = (await asyncio.open_connection("127.0.0.1", port))[1]
        self.callback(writer.transport.abort)
        writer.write(data)
        return writer

    async def socket(self, path, *messages):
        line = await connect(self.served.ws + path, proxy=None, compression=None)
        self.callback(line.transport.abort)
        with suppress(WebSocketException):
            for message in messages:
                await line.send(json.dumps(message) if isinstance(message, dict) else message)
        return line

    async def stream(self, ticket, data):
        greeting = {"token": ticket["token"], "rate": RATE}
        return await self.socket(f"/v1/attempts/{ticket['id']}/stream", greeting, data)

    async def post(self, ticket, audio):
        async with Connection(self.served.url) as http:
            return await http.call(
                "POST", f"/v1/attempts/{ticket['id']}/presentations", ticket["token"], audio
            )

    def keep_doing(self, act, times):
        async def repeat():
            for _ in range(times):
                with suppress(*FAILURES):
                    await act()
                await asyncio.sleep(0.5)

        self.callback(asyncio.create_task(repeat()).cancel)


async def nothing(caller):
    pass


async def web_sockets(caller, tokens):
    for ticket in await caller.shared(tokens, 200):
        await caller.stream(ticket, bytes(2))


async def telephone_calls(caller, tokens):
    for number, ticket in enumerate(await caller.shared(tokens, 200)):
        if number % 2:
            start = {"event": "start", "start": {"customParameters": {"token": ticket["token"]}}}
            await caller.socket("/v1/twilio", start)
        else:
            await caller.send(caller.telephone_port, b"\x01\0\x10" + uuid.UUID(ticket["token"]).bytes)


async def uploads(caller, tokens, connections=203, size=1):
    body = bytes(size)
    for ticket in await caller.shared(tokens, connections):
        head = f"POST /v1/attempts/{ticket['id']}/presentations HTTP/1.1\r\nHost: x\r\n"
        head += f"Content-Length: 25000000\r\nAuthorization: Bearer {ticket['token']}\r\n\r\n"
        with suppress(OSError):
            await (await caller.send(caller.port, head.encode() + body)).drain()


async def unanswered(caller, names):
    for start in range(0, len(names), 400):  # within the key's rate
        await asyncio.gather(caller.tickets(names[start : start + 400]), asyncio.sleep(1))


async def huge_headers(caller):
    request = b"GET /healthz HTTP/1.1\r\nHost: x\r\nX: " + b"x" * 64_000_000 + b"\r\n\r\n"

    async def send():
        await (await caller.send(caller.port, request)).drain()

    caller.keep_doing(send, 10)


async def unfinished_headers(caller):
    for _ in range(5000):
        await caller.send(caller.port, b"GET /healthz HTTP/1.1\r\nHost: ")


async def long_files(caller):
    soundfile.write(file := io.BytesIO(), np.zeros(119 * 384_000, np.int16), 384_000, format="FLAC")
    for ticket in await caller.shared(7, 21):
        caller.keep_doing(lambda ticket=ticket: caller.post(ticket, file.getvalue()), 10)


LOADS = {
    "none": nothing,
    "200 stalled WebSockets on one token": lambda caller: web_sockets(caller, 1),
    "200 stalled WebSockets on 200 tokens": lambda caller: web_sockets(caller, 200),
    "200 stalled Twilio and AudioSocket calls on 200 tokens": lambda caller: telephone_calls(caller, 200),
    "203 stalled uploads on 7 tokens": lambda caller: uploads(caller, 7),
    "203 stalled uploads on 203 tokens": lambda caller: uploads(caller, 203),
    "40 uploads that stall after 24 MB": lambda caller: uploads(caller, 40, 40, 24_000_000),
    "100 unanswered attempts for each honest name": lambda caller: unanswered(caller, CLIENTS * 100),
    "10,000 unanswered attempts for made-up names": lambda caller: unanswered(
        caller, [f"nobody {number}" for number in range(10_000)]
    ),
    "headers of 64 MB, twice a second": huge_headers,
    "5,000 unfinished headers": unfinished_headers,
    "21 senders of 119 s of FLAC at 384 kHz": long_files,
}
CLIENTS = [f"client {number}" for number in range(ROUNDS)]


async def by_file(caller, ticket):
    await caller.post(ticket, (TAKES / "client-4.flac").read_bytes())


async def by_stream(caller, ticket):
    samples = np.pad(load(TAKES / "client-5.flac").samples, (RATE // 4, 3 * RATE)) * 32767
    await (await caller.stream(ticket, samples.astype("<i2").tobytes())).recv()


async def honest(caller, speak):
    """The longest of some attempts, each from its start until the application reads an acceptance."""
    longest = 0.0
    for name in CLIENTS:
        started = time.perf_counter()
        try:
            async with asyncio.timeout(30):
                [ticket] = await caller.tickets([name])
                await speak(caller, ticket)
                async with Connection(caller.served.url) as http:
                    result = await http.call("GET", f"/v1/attempts/{ticket['id']}", caller.key)
                    await http.call("GET", "/healthz", "")
        except FAILURES:
            return "fails"
        if result["decision"] != "accept":
            return "fails"
        longest = max(longest, time.perf_counter() - started)
    return f"{longest:.2f} s"


async def measure(caller, crowd):
    async with caller:
        await crowd(caller)
        await asyncio.sleep(SETTLE_SECONDS)
        return await honest(caller, by_file), await honest(caller, by_stream)


def peak_megabytes(process):
    return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--load", default="", help="only the loads whose description holds this")
    wanted = parser.parse_args().load
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    print("| load | a file | a stream | the worker's peak |\n|---|--:|--:|--:|")
    for label in (each for each in LOADS if wanted in each):
        with TemporaryDirectory() as folder:
            with Verifier.open(store := Path(folder) / "clients.db") as verifier:
                key, port = verifier.keys.create("benchmark", "app"), free_port()
                for name in CLIENTS:
                    verifier.enroll(name, [TAKES / f"client-{number}.flac" for number in (1, 2, 3)])
            with Served("--store", store, "--audiosocket-port", port) as served:
                times = asyncio.run(measure(Caller(served, key, port), LOADS[label]))
                peak = peak_megabytes(served.workers[0])
            print(f"| {label} | {' | '.join(times)} | {peak:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
