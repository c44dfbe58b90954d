"""Voiceprints of formats 1 and 2, which had a field for each voice network's projected vector."""

from typing import Any

import numpy as np

from picasso.archive import ReadArray
from picasso.client.vectors import LATEST
from picasso.formats.fingerprints import from_hashes


def migrate_1(voiceprint: dict[str, Any], read: ReadArray) -> None:
    for model in voiceprint["models"].values():
        model["separated"] = False


def migrate_2(voiceprint: dict[str, Any], read: ReadArray) -> None:
    voiceprint["inherited"] = from_hashes(read(voiceprint.pop("used")["table"]))
    for model in voiceprint["models"].values():
        means = {name: read(model.pop(name)) for name in ("voice", "taught", "embedding") if name in model}
        model["voices"] = {
            name: {"mean": mean, "latest": np.array([mean] * LATEST, np.float16), "count": model["count"]}
            for name, mean in means.items()
            if mean.size
        }
        model.setdefault("line", np.zeros(0, np.float32))
        model["template"] = {"occupancy": model["template"].pop("occupancy"), "means": model["template"]}
        if not model.pop("separated"):
            model["unseparated"] = True
