"""Make the demo's synthetic speech with Piper. Piper samples its speech, so every run gives new takes.

Run it in an environment of its own, with: pip install piper-tts huggingface_hub soundfile soxr
Name the files to make, as in `python demo/synthesise.py client-digits.opus`.
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

TAKES = Path(__file__).parent / "takes"
RATE = 8000
VOICES = {"client": "ljspeech", "impostor": "john"}
PASSWORD = "Seven yellow lemons."
WRONG_PHRASE = "Open the garden gate."
DIGITS = [f"{word}." for word in "Zero One Two Three Four Five Six Seven Eight Nine".split()]  # noqa: SIM905
# A reel holds its texts one after another, each at the start of a slot of this many seconds.
REELS = {
    "client-passwords.opus": ([PASSWORD] * 30, 2),
    "client-digits.opus": (DIGITS * 10, 1),
    "impostor-digits.opus": (DIGITS * 2, 1),
}
PEAK = 0.5
PAUSE_SECONDS = 0.25
NOISE = 3e-4  # about -70 dB of full scale: a quiet room, since no microphone gives digital silence

rng = np.random.default_rng(0)


def load_voice(name: str) -> PiperVoice:
    model = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", file) for file in (model, f"{model}.json"))
    )


def say(voice: PiperVoice, text: str, seconds: float = np.inf) -> np.ndarray:
    """The text, said anew until it fits into `seconds`."""
    while True:
        pace = SynthesisConfig(length_scale=rng.uniform(1.0, 1.15))
        speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text, pace)])
        speech = soxr.resample(speech, voice.config.sample_rate, RATE)
        if len(speech) < seconds * RATE:
            return speech * PEAK / np.abs(speech).max()


def make(name: str) -> None:
    voice = load_voice(VOICES[name.partition("-")[0]])
    if name in REELS:
        texts, seconds = REELS[name]
        slots = np.zeros((len(texts), seconds * RATE))
        for slot, text in zip(slots, texts, strict=True):
            speech = say(voice, text, seconds)
            slot[: len(speech)] = speech
        soundfile.write(TAKES / name, slots.ravel(), RATE, "OPUS", format="OGG", compression_level=0.95)
    else:
        take = np.pad(say(voice, WRONG_PHRASE if "wrong" in name else PASSWORD), round(PAUSE_SECONDS * RATE))
        soundfile.write(TAKES / name, take + rng.normal(0, NOISE, len(take)), RATE, "PCM_16")


if __name__ == "__main__":
    for each in sys.argv[1:]:
        make(each)
