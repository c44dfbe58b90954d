"""A recording's spectrogram beside each frame's ratio, for the page to draw."""

import numpy as np
from pydantic import BaseModel, Field

from picasso.audio import Recording
from picasso.features import FRAMES_PER_SECOND, FrontEnd
from picasso.verifier import Verifier

_RANGE_DB, _MARGIN_FRAMES, _MAX_FRAMES = 60, 25, 2500


class Evidence(BaseModel):
    """Frames of 10 ms, from a little before the phrase to a little after it."""

    offset: float = Field(description="The first frame's time in the recording, in seconds.", examples=[0.1])
    start: float | None = Field(description="Of the phrase, or null if none was found.", examples=[0.35])
    end: float | None = Field(examples=[1.3])
    ratios: list[float] = Field(description="The client against other voices.", examples=[[0.0, 1.2]])
    spectrogram: list[list[int]] = Field(description="Each frame's mel bands, from 0 to 60 dB.")


def gather_evidence(
    verifier: Verifier, name: str, recording: Recording, prompt: str | None, by: str
) -> Evidence:
    trace = verifier.trace(name, recording, prompt=prompt, by=by)
    decibels = 10 * np.log10(FrontEnd().mel_energies(recording.samples) + 1e-12)
    frames = np.clip((trace.frame_times * FRAMES_PER_SECOND).astype(int) - 1, 0, len(decibels) - 1)
    ratios = np.zeros(len(decibels))
    ratios[frames] = trace.ratios
    start, end, first, last = None, None, 0, len(decibels)
    if trace.stretch:
        start, end = (round(float(time), 2) for time in trace.stretch)
        first = max(round(start * FRAMES_PER_SECOND) - _MARGIN_FRAMES, 0)
        last = round(end * FRAMES_PER_SECOND) + _MARGIN_FRAMES
    shown = slice(first, min(last, first + _MAX_FRAMES))
    levels = np.maximum(decibels[shown] - decibels[shown].max() + _RANGE_DB, 0)
    return Evidence(
        offset=first / FRAMES_PER_SECOND,
        start=start,
        end=end,
        ratios=ratios[shown].round(2).tolist(),
        spectrogram=levels.astype(int).tolist(),
    )
