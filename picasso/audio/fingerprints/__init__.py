"""The one memory of recordings: whether a recording, or a part of it, was heard before.

Start at memory.py. A fingerprint keeps a sound's movements, which outlast an editor, and its phases, which
outlast a loudspeaker. recipes/replay explains the method, and gives its error rates.
"""

from picasso.audio.fingerprints.copies import find_copies, same_recording
from picasso.audio.fingerprints.memory import Memory, Stretch, fingerprint, mark
from picasso.audio.fingerprints.verdict import Verdict

__all__ = ["Memory", "Stretch", "Verdict", "find_copies", "fingerprint", "mark", "same_recording"]
