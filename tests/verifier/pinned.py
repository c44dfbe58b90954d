"""Presentations that take every branch of judging, and all that is measured of them."""

from pathlib import Path

import numpy as np

from picasso.audio import RATE, Recording, load

AUDIO = Path(__file__).with_name("format-1")
PROMPT = ("4", "7", "0")


def presentations():
    """By name. Those whose name starts with "digits" answer the prompt."""
    client, impostor, digits = (
        load(AUDIO / f"{name}.flac").samples for name in ("client", "impostor", "digits")
    )
    times = np.arange(len(client))
    hiss = np.sin(times**2 * 0.7071)  # noise that depends on no generator
    loud = np.flatnonzero(np.abs(client) > 0.1 * np.abs(client).max())
    made = {
        "client": client,
        "impostor": impostor,
        "noisy": client + 0.02 * hiss,
        "very noisy": client + 0.07 * hiss,
        "tight": client[loud[0] : loud[-1]],
        "backwards": client[::-1],
        "both ways at once": client + 0.6 * client[::-1],
        "a moment": np.pad(client[loud[0] :][:1500], (1000, 0)),
        "after a beep": np.concatenate([0.2 * np.sin(times[:3000] * 0.8), client]),
        "after other speech": np.concatenate([impostor[: len(impostor) // 2][::-1], client]),
        "among much speech": np.concatenate([impostor, client, impostor, impostor]),
        "silence": np.zeros(RATE),
        "digits": digits,
        "digits, one loud": digits * np.where(np.arange(len(digits)) < len(digits) // 3, 1, 0.08),
        "digits, one more": np.concatenate([digits, digits[: len(digits) // 3]]),
        "digits, one less": digits[len(digits) // 3 :],
        "digits, another voice": impostor,
    }
    return {name: Recording(np.array(samples, np.float32), name) for name, samples in made.items()}
