"""Make the demo's synthetic takes with Piper. Piper samples its speech, so every run gives new takes.

Run it in an environment of its own, with: pip install piper-tts huggingface_hub soundfile soxr
"""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

TAKES = Path(__file__).parent / "takes"
RATE = 8000
PASSWORD = "Seven yellow lemons."
WRONG_PHRASE = "Open the garden gate."
PEAK = 0.5
PAUSE_SECONDS = 0.25
NOISE = 3e-4  # about -70 dB of full scale: a quiet room, since no microphone gives digital silence


def load_voice(name: str) -> PiperVoice:
    model = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", file) for file in (model, f"{model}.json"))
    )


def write_take(name: str, voice: PiperVoice, text: str, rng: np.random.Generator) -> None:
    pace = SynthesisConfig(length_scale=rng.uniform(1.0, 1.15))
    speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text, pace)])
    speech = soxr.resample(speech, voice.config.sample_rate, RATE)
    take = np.pad(speech * PEAK / np.abs(speech).max(), round(PAUSE_SECONDS * RATE))
    soundfile.write(TAKES / f"{name}.flac", take + rng.normal(0, NOISE, len(take)), RATE, "PCM_16")


def main() -> None:
    rng = np.random.default_rng(0)
    client, impostor = load_voice("ljspeech"), load_voice("john")
    for number in range(1, 6):
        write_take(f"client-{number}", client, PASSWORD, rng)
    write_take("client-wrong-phrase", client, WRONG_PHRASE, rng)
    for number in range(1, 4):
        write_take(f"impostor-{number}", impostor, PASSWORD, rng)


if __name__ == "__main__":
    main()
