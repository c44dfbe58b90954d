"""Files to samples: decoding, mixing to mono and resampling to 8 kHz."""

from picasso.audio.fingerprints import same_recording
from picasso.audio.loading import Source, load
from picasso.audio.recording import MAX_SECONDS, RATE, Recording

__all__ = ["MAX_SECONDS", "RATE", "Recording", "Source", "load", "same_recording"]
