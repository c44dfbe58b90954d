"""What a stolen fingerprint gives away: it is turned back into sound, for the engine and for a classifier."""

from pathlib import Path

import numpy as np
import typer
from passwords import ENROLLED, clients, enrol
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tally import hear

from picasso.audio import RATE
from picasso.audio.fingerprints.phase_match import phasors
from picasso.audio.fingerprints.phases import BANDS, BLOCK, STEP_RATE, Sound
from picasso.corpus.public.finding import require_corpora
from picasso.decision import DEFAULT_RISK
from picasso.engine.judgement import conclude
from picasso.errors import EnrolmentError
from picasso.formats.files import load_world


def rebuild(samples):
    """Each band's quadrants, put back at their times and frequencies."""
    sketch = Sound.of(samples).sketch(12)
    steps = np.zeros((BANDS, sketch.places[-1] - sketch.places[0] + 1, BLOCK), complex)
    steps[:, sketch.places - sketch.places[0]] = phasors(sketch.words).reshape(BANDS, -1, BLOCK)
    spectra = np.fft.fft(steps.reshape(BANDS, -1))
    width = spectra.shape[1]
    sound = np.fft.irfft(np.append(np.zeros(width // 2), spectra), width * RATE // STEP_RATE)
    return (0.3 * sound / np.abs(sound).max()).astype(np.float32)


def picture(samples):
    """The length, and in each sixth of it the spectrum and how ragged that is, which shows voicing."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, 256)[::32] * np.hanning(256)
    levels = np.log(np.abs(np.fft.rfft(frames))[:, 8:104] + 1e-3).reshape(len(frames), 24, 4)
    parts = np.array_split(np.hstack([levels.mean(axis=2), levels.std(axis=2)]), 6)
    return np.append([part.mean(axis=0) for part in parts], len(samples))


def main(corpora: Path | None = None, count: int = 20):
    folder, model = require_corpora(["digits-ar"], corpora)["digits-ar"], load_world()
    groups = {split: list(clients(folder, split, None)) for split in ("train", "eval")}
    accepted = []
    for _, takes in groups["eval"][:count]:
        try:
            judge = enrol(model, takes[:ENROLLED])
        except EnrolmentError:
            continue
        for samples in takes[:5]:
            _, hearing = hear(judge, np.pad(rebuild(samples), RATE // 4))
            accepted.append(conclude(model, [hearing.judgement], DEFAULT_RISK).accepted)
    print(f"rebuilt takes that the engine accepts, with no replay check: {sum(accepted)} of {len(accepted)}")
    train, test = (
        list(zip(*((picture(rebuild(x)), key[1]) for key, takes in each for x in takes[:6]), strict=True))
        for each in groups.values()
    )
    classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=300)).fit(*train)
    print(f"which of ten digits, by a classifier: {classifier.score(*test):.0%} of {len(test[1])} right")


if __name__ == "__main__":
    typer.run(main)
