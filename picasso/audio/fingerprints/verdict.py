"""What the memory makes of a presentation."""

from enum import IntEnum


class Verdict(IntEnum):
    FRESH = 0
    DOUBTFUL = 1  # A part of it may have been heard before, so it must count for nothing.
    REPLAYED = 2
