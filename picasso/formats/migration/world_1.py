"""World models of format 1, which had one voice network and fixed checks."""

from typing import Any

import numpy as np

from picasso.archive import ReadArray

# Format 1 weighed these measurements, each times its sign, at four corners in this order.
_MEASURES = (
    *("ratio", "cohort", "voice", "distance", "timbre"),
    *("misfit", "similarity", "weakest", "unexplained", "pace"),
)
_SIGNS = np.array([1, -1, 1, -1, -1, -1, 1, 1, -1, -1, 1])  # the last is the offset's
_CORNERS = [3, 1, 2, 0]


def migrate(model: dict[str, Any], read: ReadArray) -> None:
    world = model["world"]
    network = world.pop("voice_network")
    world["voice_networks"] = [{"filters": [], **network}] if network else []
    if timbre := world["timbre_space"]:  # it did not read the networks' input
        unread = world["front_end"]["filters"] + 2
        timbre["weights"] = np.pad(read(timbre["weights"]), ((0, 0), (0, unread), (0, 0)))
    for calibration in model["calibrations"].values():
        for name in ("speaker", "phrase"):
            calibration[name] = [
                {
                    "measures": _MEASURES,
                    "weights": _SIGNS[:, None] * weights[:-1].reshape(len(_SIGNS), -1)[:, _CORNERS],
                    "experience": float(weights[-1]),
                }
                for weights in read(calibration[name])
            ]
        calibration["grid"] = {
            "noise": "snr_db",
            "knots": np.array([5.0, 30.0]),
            "takes": np.array([3.0, 6.0]),
        }
    # An answer's voice vector had no weight, alone or by its length.
    model["prompting"]["speaker"] = np.insert(model["prompting"]["speaker"], [2, 4], 0).tolist()
    model["prompting"] |= {"shortfall": 0.0, "added": None}
