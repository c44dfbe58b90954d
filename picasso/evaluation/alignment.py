"""The picture of one verification: its sound, its alignment, and which frames spoke for the client."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from picasso.audio.recording import RATE
from picasso.evaluation.figure import BLUE, FAINT, INK, RED, save, short, style
from picasso.evaluation.tables import printable
from picasso.output import StrPath

WINDOW, HOP = 160, 32  # samples: 20 ms every 4 ms
RANGE_DB = 65
FRAME_SECONDS = 0.01  # the step assumed when there is only one frame


def plot_alignment(
    path: StrPath,
    *,
    samples: ArrayLike,
    frame_times: ArrayLike,
    states: ArrayLike,
    units: Sequence[tuple[str, float, float]],
    ratios: ArrayLike,
    title: str,
    similarities: ArrayLike,
    stretch: tuple[float, float] | None = None,
    llrs: tuple[float, float] | None = None,
) -> None:
    """Save the spectrogram with the units, the states and each frame's evidence, as PNG, PDF or SVG.

    `samples` are at 8 kHz. The other arguments but `title` are the fields of a `Trace`, whose frames may
    skip pauses or be none.
    """
    times, *tracks = (np.asarray(each, np.float64) for each in (frame_times, states, ratios, similarities))
    samples = np.asarray(samples, dtype=np.float64)
    frames = sliding_window_view(np.pad(samples, WINDOW // 2), WINDOW)[::HOP]
    level = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(WINDOW), 256)) + 1e-9)
    seconds, top = max(len(samples), HOP) / RATE, max(level.max(), -180 + RANGE_DB)

    step = np.diff(times).min() if len(times) > 1 else FRAME_SECONDS
    # Each frame is a level stretch, and a NaN breaks the line where frames are missing.
    gaps = 2 * (np.flatnonzero(np.diff(times) > 1.5 * step) + 1)
    x = np.insert((times[:, None] + [-step / 2, step / 2]).ravel(), gaps, np.nan)
    state, ratio, similarity = (np.insert(each.repeat(2), gaps, np.nan) for each in tracks)

    with style():
        figure = Figure(figsize=(11, 7.5))
        names, spectrum, path_axes, evidence, words = figure.subplots(
            5, sharex=True, height_ratios=[0.45, 4, 1.5, 2, 1.5]
        )
        spectrum.imshow(
            level.T, origin="lower", aspect="auto", extent=(0, seconds, 0, 4), cmap="Greys",
            vmin=top - RANGE_DB, vmax=top,
        )  # fmt: skip
        for number, (label, start, end) in enumerate(units):
            names.axvspan(start, end, color=("#dbe8f4", "#b9d3ea")[number % 2], linewidth=0)
            text = short(printable(str(label)), 16)
            fits = (end - start) / seconds > 0.009 * len(text)  # a character is about 0.9% of the width
            upright = {} if fits else {"rotation": 90, "fontsize": 6}
            names.text((start + end) / 2, 0.5, text, ha="center", va="center", in_layout=False, **upright)
        for axes in (spectrum, path_axes, evidence, words):
            for edge in {edge for _, start, end in units for edge in (start, end)}:
                axes.axvline(edge, color=BLUE, linewidth=0.6, alpha=0.55)
            for edge in stretch or ():
                axes.axvline(edge, color=INK, linewidth=1.2, linestyle="--")
            axes.grid(visible=False)
        path_axes.plot(x, state, color=INK, linewidth=1.2)
        path_axes.locator_params("y", integer=True)
        evidence.fill_between(x, np.maximum(ratio, 0), color=BLUE, linewidth=0, label="for the client")
        evidence.fill_between(x, np.minimum(ratio, 0), color=RED, linewidth=0, label="against")
        evidence.axhline(0, color=INK, linewidth=0.6)
        words.fill_between(x, similarity, color=FAINT, linewidth=0, label="like the client's own sounds")
        if stretch:
            words.plot([], color=INK, linewidth=1.2, linestyle="--", label="the phrase's start and end")
        figure.legend(loc="outside lower right", ncols=4)
        names.set_title(short(printable(title), 110))
        names.set_axis_off()
        spectrum.set(ylabel="kHz", yticks=range(5))
        path_axes.set_ylabel("state")
        voice, phrase = (f" (llr {each:.1f})" for each in llrs) if llrs else ("", "")
        evidence.set_ylabel(f"voice{voice}\nlog ratio")
        words.set(ylabel=f"phrase{phrase}\nsimilarity", ylim=(0, 1), xlabel="seconds", xlim=(0, seconds))
        figure.align_ylabels()
        save(figure, path)
