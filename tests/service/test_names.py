"""A stranger with a token cannot tell a real name from a locked or an unknown one."""

import numpy as np
import pytest

from picasso.audio import RATE


@pytest.fixture
def sounds(spoken):
    right, other = spoken("impostor-1"), spoken("client-wrong-phrase")
    noise = np.random.default_rng(0).normal(0, 1500, len(right))
    kinds = {
        "silence": np.zeros(3 * RATE),
        "the phrase": right,
        "another phrase": other,
        "another phrase and then the right one": np.append(other[: -RATE - 2000], right),
        "half of the phrase": np.pad(right[:7000], (0, 2 * RATE)),
        "noisy": right + noise,
        "overloaded": right * 30.0,
        "a tone": 9000 * np.sin(np.arange(3 * RATE)),
    }
    return {kind: np.clip(each, -32768, 32767).astype("<i2") for kind, each in kinds.items()}


@pytest.mark.parametrize("way", ["file", "stream"])
def test_every_name_gets_the_same_answers(app, enrolling, demo, sounds, wav, way):
    verifier = app.worker.verifier
    hiss = np.random.default_rng(0).integers(-8, 8, 30 * RATE, "<i2").tobytes()
    verifier.set_policy(lock_seconds=3600)
    verifier.enroll("locked", enrolling)
    for _ in range(5):
        app.verify("locked", demo("impostor-2"), limit=1)

    def seen(name, samples):
        ticket = app.start("attempts", name)
        shape = sorted(ticket), ticket["prompt"]
        if way == "file":
            answers = [app.send(ticket, wav(each)) for each in (samples, samples, samples[::-1])]
            return shape, [(each.status_code, each.text, each.headers.items()) for each in answers]
        with app.http.websocket_connect(f"{ticket['path']}/stream") as line:
            line.send_json({"token": ticket["token"], "rate": RATE})
            line.send_bytes(samples.tobytes() + hiss)
            messages = [line.receive()]
            while messages[-1]["type"] != "websocket.close":
                messages.append(line.receive())
            return shape, messages

    for kind, samples in sounds.items():
        verifier.unlock("alice")
        assert verifier.client("locked").retry_after
        assert seen("alice", samples) == seen("locked", samples) == seen(f"unknown {kind}", samples), kind
