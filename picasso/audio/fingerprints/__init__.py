"""The one memory of recordings: whether a recording, or a part of it, was heard before.

docs/replays.md explains the method, and gives its error rates.
"""

from picasso.audio.fingerprints.copies import find_copies
from picasso.audio.fingerprints.memory import Memory, Stretch, Verdict, fingerprint, mark

__all__ = ["Memory", "Stretch", "Verdict", "find_copies", "fingerprint", "mark"]
