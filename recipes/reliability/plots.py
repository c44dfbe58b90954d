"""The two plots of this recipe."""

import numpy as np
from matplotlib.figure import Figure

from picasso.evaluation.figure import COLOURS, FAINT, INK, save, style

SIZE = (4.6, 3.4)
# Narrow near 1, where most trials lie.
EDGES = np.array([0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 1.001])
MIN_TRIALS = 30


def plot_calibration(conditions, out):
    """`conditions` gives each name its trials' stated reliability, rightness and weight."""
    with style():
        axes = (figure := Figure(SIZE)).subplots()
        axes.plot([0, 1], [0, 1], color=FAINT)
        for (name, (stated, right, weight)), colour in zip(conditions.items(), COLOURS, strict=False):
            bins = np.digitize(stated, EDGES)
            full = [bins == each for each in np.flatnonzero(np.bincount(bins) >= MIN_TRIALS)]
            points = [
                [np.average(axis[rows], weights=weight[rows]) for rows in full] for axis in (stated, right)
            ]
            axes.plot(*points, "o-", color=colour, markersize=3, label=name)
        axes.set(xlabel="stated reliability", ylabel="share of decisions that were right")
        axes.set(xlim=(0, 1.02), ylim=(0, 1.02), title="Reliability against observed accuracy")
        axes.legend()
        save(figure, out / "calibration.png")


def plot_costs(curves, chosen, out):
    with style():
        axes = (figure := Figure(SIZE)).subplots()
        for (name, curve), colour in zip(curves.items(), COLOURS, strict=False):
            axes.plot(*curve, color=colour, label=f"asking by {name}")
        axes.plot(*chosen, "o", color=INK, label="the default")
        axes.set(
            xlabel="mean presentations", ylabel="normalised detection cost", xlim=(1, None), ylim=(0, None)
        )
        axes.set_title("Asking again in babble of 5 to 55 dB")
        axes.legend()
        save(figure, out / "repeats.png")
