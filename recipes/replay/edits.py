"""What an audio editor does to a recording. Each takes and gives 8 kHz samples."""

import av
import numpy as np
from scipy.signal import istft, stft

from picasso.audio import RATE
from picasso.audio.simulate import active_power, change_speed


def overlap_add(samples, factor):
    """So many times the tempo, by FFmpeg's `atempo`, which repeats and drops pieces of the waveform."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(format="flt", sample_rate=RATE, layout="mono")
    graph.link_nodes(source, graph.add("atempo", str(factor)), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(np.pad(samples, (0, RATE // 4))[None], format="flt", layout="mono")
    frame.sample_rate, parts = RATE, []
    graph.push(frame)
    graph.push(None)
    try:
        while True:
            parts.append(graph.pull().to_ndarray()[0])
    except EOFError:
        return np.concatenate(parts)[: round(len(samples) / factor)]


def vocode(samples, factor, window=256):
    """So many times the tempo, by a phase vocoder, which makes up new phases."""
    settings = {"nperseg": window, "noverlap": 3 * window // 4}
    spectra = stft(samples, **settings)[2]
    frames, shares = np.divmod(np.arange(0, spectra.shape[1] - 1, factor), 1)
    before, after = spectra[:, frames.astype(int)], spectra[:, frames.astype(int) + 1]
    turns = np.angle(after * before.conj())
    phases = np.angle(spectra[:, :1]) + np.cumsum(turns, axis=1) - turns
    sizes = (1 - shares) * np.abs(before) + shares * np.abs(after)
    return istft(sizes * np.exp(1j * phases), **settings)[1].astype(np.float32)


def change_pitch(samples, factor, change_tempo=overlap_add):
    return change_tempo(change_speed(samples, factor), 1 / factor)


def middle(samples, share=0.5):
    """The sample that has this share of the energy before it."""
    energy = np.cumsum(np.square(samples, dtype=float))
    return int(np.searchsorted(energy, share * energy[-1]))


def cut(samples, shares=(0.5,)):
    """Without 20 ms at each of these shares of its energy."""
    return np.delete(samples, [middle(samples, share) + np.arange(-80, 80) for share in shares])


def join(first, second):
    return np.concatenate([first[: middle(first)], second[middle(second) :]])


def mix(*takes):
    """At one level, and with their middles together."""
    lead = max(map(middle, takes))
    takes = [np.pad(each, (lead - middle(each), 0)) / np.sqrt(active_power(each)) for each in takes]
    mixed = sum(np.pad(each, (0, max(map(len, takes)) - len(each))) for each in takes)
    return (0.5 * mixed / np.abs(mixed).max()).astype(np.float32)
