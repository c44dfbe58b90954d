"""Files of earlier formats, read as today's. Each step changes a header's `value` in place."""

from typing import Any

import numpy as np

from picasso.archive import Migration, ReadArray
from picasso.formats.migration import format_1, format_2


def _voiceprint_1(voiceprint: dict[str, Any], read: ReadArray) -> None:
    for model in voiceprint["models"].values():
        model |= {"embedding": np.zeros(0, np.float32), "separated": False}


# By the version that each one reads.
WORLD_MODEL: dict[int, Migration] = {1: format_1.migrate, 2: format_2.migrate}
VOICEPRINT: dict[int, Migration] = {1: _voiceprint_1}
