"""What a stolen fingerprint gives away: it is made into sound for the engine, and read by classifiers."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import typer
from passwords import enrol
from phrases import ENROLLED, clients, span
from scipy.ndimage import uniform_filter
from scipy.signal import istft, stft
from scipy.signal.windows import tukey
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tally import hear

from picasso.audio import RATE, Recording
from picasso.audio.fingerprints import Stretch, fingerprint, layout
from picasso.audio.fingerprints.movements import BAND_HZ
from picasso.audio.fingerprints.phase_match import phasors
from picasso.audio.fingerprints.phases import BANDS, BLOCK, STEP_RATE
from picasso.corpus.public.finding import require_corpora
from picasso.errors import EnrolmentError
from picasso.formats.files import load_world

FRAMES = {"nperseg": 256, "noverlap": 176}  # one every 10 ms, as in a track
HERTZ = np.fft.rfftfreq(256, 1 / RATE)


def stolen(samples):
    """All that the store holds of a take: its sketch, its bends (frames, 16) as ±1, and its loud frames."""
    kept = layout.read([fingerprint(Recording(samples), [Stretch(*np.divide(span(samples), RATE))])])
    words, loud = kept.track(0)
    bits = np.unpackbits(words[words > 0].astype("<u8").view(np.uint8), bitorder="little").reshape(-1, 16)
    return kept.sketch(0), 2.0 * bits - 1, loud[words > 0].repeat(4)


def carrier(sketch, length):
    """Each band's quadrants, put back at their times and frequencies. Noise fills the other blocks."""
    blocks = max(sketch.places[-1] + 1, length * STEP_RATE // RATE // BLOCK + 1)
    steps = np.exp(2j * np.pi * np.random.default_rng(0).random((BANDS, blocks, BLOCK)))
    steps[:, sketch.places] = phasors(sketch.words).reshape(BANDS, -1, BLOCK)
    spectra = np.fft.fft(steps.reshape(BANDS, -1))
    width = spectra.shape[1]
    sound = np.fft.irfft(np.append(np.zeros(width // 2), spectra), width * RATE // STEP_RATE)
    return sound[512 // 2 :][:length]  # The phases lag by half of their window.


def rebuild(samples, impostor=None):
    """The phases, with levels that bend as the track says, and with the spectrum of any impostor."""
    sketch, bends, loud = stolen(samples)
    spectra = stft(carrier(sketch, 80 * len(bends)), **FRAMES)[2][:, : len(bends)]
    # A level that bends upwards lies in a dip. Each bend is relative to the band below.
    levels = np.cumsum(np.pad(-bends, ((0, 0), (1, 0))), axis=1)
    levels = 0.1 * (levels - levels.mean(axis=1, keepdims=True))
    gains = np.exp([np.interp(HERTZ, BAND_HZ[1:-1], each) for each in levels]).T[:, : spectra.shape[1]]
    if impostor is None:
        slope = 1 / np.maximum(HERTZ, 500)[:, None]
        envelope = slope * uniform_filter(np.where(loud, 1, 0.15), 5)[: spectra.shape[1]]
    else:
        smooth = uniform_filter(np.abs(stft(impostor[slice(*span(impostor))], **FRAMES)[2]), (3, 1))
        envelope = smooth[:, np.linspace(0, smooth.shape[1] - 1, spectra.shape[1]).astype(int)]
    sound = istft(np.exp(1j * np.angle(spectra)) * gains * envelope, **FRAMES)[1]
    sound *= tukey(len(sound), 0.1)
    return np.pad(0.3 * sound / np.abs(sound).max(), RATE // 4).astype(np.float32)


def picture(samples):
    """The length, and in each sixth of it the bends, the loudness, and how ragged the phases' spectrum is."""
    sketch, bends, loud = stolen(samples)
    spectra = stft(carrier(sketch, 80 * len(bends)), **FRAMES)[2][8:104, : len(bends)]
    levels = np.log(np.abs(spectra.T) + 1e-6).reshape(-1, 24, 4)
    tracks = bends, loud[:, None], levels.mean(axis=2), levels.std(axis=2)
    means = [part.mean(axis=0) for track in tracks for part in np.array_split(track, 6)]
    return np.concatenate([*means, [len(bends)]])


def classify(question, train, test):
    classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=300))
    right = classifier.fit(*zip(*train, strict=True)).score(*zip(*test, strict=True))
    print(f"{question}, by a linear classifier: {right:.0%} of {len(test)} right")


def main(corpora: Path | None = None, count: int = 40):
    folder, model = require_corpora(["digits-ar"], corpora)["digits-ar"], load_world()
    train, test = (list(clients(folder, split)) for split in ("train", "eval"))
    accepted = defaultdict(list)
    for (speaker, word), takes in test[:count]:
        try:
            judge, _ = enrol(model, takes[:ENROLLED])
        except EnrolmentError:
            continue
        impostors = [others[0] for (whose, said), others in test if said == word and whose != speaker]
        for samples, impostor in zip(takes[:5], impostors, strict=False):
            for row, sound in {
                "a fingerprint, as sound": rebuild(samples),
                "the same, with an impostor's spectrum of the word": rebuild(samples, impostor),
                "that impostor's own take": impostor,
                "a control: with the take's own spectrum, which is not stored": rebuild(samples, samples),
            }.items():
                accepted[row].append(hear(judge, sound).accepted)
    for row, outcomes in accepted.items():
        print(f"{row}: {sum(outcomes)} of {len(outcomes)} are accepted, with no replay check")
    known, unknown = (
        [(picture(samples), speaker, word[0]) for (speaker, word), takes in each for samples in takes[:6]]
        for each in (train, test)
    )
    classify("which of ten digits", *([(x, word) for x, _, word in each] for each in (known, unknown)))
    halves = ([(x, who) for x, who, word in unknown if word in digits] for digits in ("01234", "56789"))
    classify(f"which of {len({who for _, who, _ in unknown})} speakers, known from other digits", *halves)


if __name__ == "__main__":
    typer.run(main)
