"""Files to samples: decoding, mixing to mono and resampling to 8 kHz."""

from picasso.audio.loading import Source, load
from picasso.audio.recording import MAX_SECONDS, RATE, Recording
from picasso.audio.similarity import same_recording

__all__ = ["MAX_SECONDS", "RATE", "Recording", "Source", "load", "same_recording"]
