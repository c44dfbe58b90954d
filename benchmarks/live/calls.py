"""Holds many calls at once in real time, and measures the wait from the end of each password to its decision.

    python -m benchmarks.live.calls [--calls 100] [--seconds 40]

It prints a table of docs/benchmarks.md. Each line starts a new call as soon as its last is decided. The
calls come from this process, on the same cores as the service, and any lateness of its own counts as delay.
"""

import argparse
import asyncio
import base64
import io
import json
import os
import time
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np
import soundfile
import uvloop
from websockets.asyncio.client import connect
from websockets.frames import Frame, Opcode
from websockets.protocol import State

from benchmarks.live.lines import FRAME, on_a_line
from benchmarks.live.workload import Connection, enrolled, service
from picasso.audio import RATE

RAMP_SECONDS = 4  # over which the lines start, so that their callers do not all stop together
CALL_SECONDS = 3.5


class Own:
    """Frames are encoded beforehand, to leave the cores to the service."""

    name = "WebSocket"

    def greet(self, ticket):
        return f"/v1/attempts/{ticket['id']}/stream", json.dumps({"token": ticket["token"], "rate": RATE})

    def encode(self, frame):
        return Frame(Opcode.BINARY, frame.tobytes()).serialize(mask=True)


class Twilio:
    name = "Twilio"

    def greet(self, ticket):
        return "/v1/twilio", json.dumps(
            {"event": "start", "start": {"customParameters": {"token": ticket["token"]}}}
        )

    def encode(self, frame):
        soundfile.write(coded := io.BytesIO(), frame, RATE, format="RAW", subtype="ULAW")
        media = {
            "track": "inbound",
            "chunk": "1",
            "timestamp": "0",
            "payload": base64.b64encode(coded.getvalue()).decode(),
        }
        message = {"event": "media", "sequenceNumber": "2", "media": media, "streamSid": "MZ" + "0" * 32}
        return Frame(Opcode.TEXT, json.dumps(message).encode()).serialize(mask=True)


async def one_call(served, key, protocol, name, frames):
    """The seconds from the first frame until the service closes the stream, or None unless it accepted."""
    async with Connection(served.url) as http:
        ticket = await http.start_attempt(key, name)
    path, greeting = protocol.greet(ticket)
    async with connect(served.ws + path, compression=None, proxy=None) as socket:
        await socket.send(greeting)
        started = time.monotonic()

        script, loop = enumerate(chain(frames, cycle(frames[-50:])), 2), asyncio.get_running_loop()

        def speak():
            if socket.state is State.OPEN:
                number, frame = next(script)
                socket.transport.write(frame)
                loop.call_later(started + number * FRAME / RATE - time.monotonic(), speak)

        loop.call_later(FRAME / RATE, speak)
        async for _ in socket:
            pass
        ended = time.monotonic()
    async with Connection(served.url) as http:
        outcome = await http.call("GET", f"/v1/attempts/{ticket['id']}", key)
    assert outcome["finished"]
    return ended - started if outcome["decision"] == "accept" else None


async def hold(served, key, protocol, lines, calls, seconds):
    sounds = {id(line): line[: len(line) // FRAME * FRAME].reshape(-1, FRAME) for _, line, _ in lines}
    coded = {sound: [*map(protocol.encode, frames)] for sound, frames in sounds.items()}
    scripts = cycle([(name, coded[id(line)], end) for name, line, end in lines])
    delays, deadline = [], time.monotonic() + RAMP_SECONDS + seconds

    async def telephone_line(number):
        await asyncio.sleep(RAMP_SECONDS * number / calls)
        while time.monotonic() < deadline:
            name, frames, speech_ends = next(scripts)
            taken = await one_call(served, key, protocol, name, frames)
            if taken and time.monotonic() < deadline:  # after it, the lines fall idle
                delays.append(taken - speech_ends)

    await asyncio.gather(*map(telephone_line, range(calls)))
    return np.array(delays)


def script(claims, calls, rng):
    """About so many `calls`: each true claim once, since it is accepted only once, and impostors between."""
    true = [(name, each) for name, each in claims if name.startswith(each.speaker)][: int(calls / 2)]
    false = [(name, each) for name, each in claims if not name.startswith(each.speaker)][:400]
    true, false = (
        [(name, *on_a_line(each.load().samples, rng)) for name, each in part] for part in (true, false)
    )
    lines = [line for line in islice(chain(true, cycle(false)), int(calls)) if np.isfinite(line[2])]
    return [lines[number] for number in rng.permutation(len(lines))]


def cpu_seconds(processes):
    ticks = (Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()[11:13] for each in processes)
    return sum(int(user) + int(system) for user, system in ticks) / os.sysconf("SC_CLK_TCK")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--world", help="the model for the clients, in place of the shipped one")
    parser.add_argument("--clients", type=int, default=100)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print("| protocol | at once | acceptances | p50 | p95 | within 0.8 s | cores used |\n|---|" + "--:|" * 6)
    for protocol in (Own(), Twilio()):  # a recording is accepted only once, so each has a store of its own
        with (
            enrolled(options.clients, world=options.world) as (store, key, claims),
            service(store, 2) as served,
        ):
            lines = script(claims, options.calls * (RAMP_SECONDS + options.seconds) / CALL_SECONDS, rng)
            uvloop.run(hold(served, key, Own(), lines[-20:], 20, 1))  # so that each worker has read the model
            before = cpu_seconds(served.workers)
            delays = uvloop.run(hold(served, key, protocol, lines, options.calls, options.seconds))
            cores = (cpu_seconds(served.workers) - before) / (RAMP_SECONDS + options.seconds)
            times = (f"{each:.2f} s" for each in np.quantile(delays, [0.5, 0.95]))
            cells = protocol.name, options.calls, f"{len(delays):,}", *times, f"{(delays <= 0.8).mean():.1%}"
            print("|", " | ".join(map(str, cells)), f"| {cores:.1f} |", flush=True)


if __name__ == "__main__":
    main()
