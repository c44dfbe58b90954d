"""Samples to frames: cepstra, pitch, speech and pause, and signal quality."""

from picasso.features.activity import runs, widen
from picasso.features.front_end import FRAMES_PER_SECOND, Frames, FrontEnd

__all__ = ["FRAMES_PER_SECOND", "Frames", "FrontEnd", "runs", "widen"]
