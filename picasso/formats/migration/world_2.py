"""World models of format 2, which had one list of parts, layers for networks, and no settings."""

from collections.abc import Callable
from typing import Any

import numpy as np

from picasso.archive import ReadArray
from picasso.errors import SettingError
from picasso.features import FrontEnd
from picasso.networks.speech import SoundNetwork

Node = dict[str, Any]

# What the code held while this format was written. The order of all keys is format 3's, which hashes them.
_FRONT_END = {
    "margin": 16,
    "rumble_hz": 200.0,
    "detector": {
        **{"loud_frames": 8, "range_db": 32.0, "margin_db": 7.0, "burst_frames": 4, "burst_db": 18.0},
        **{"pause_frames": 15, "minimum_bias": 3.0, "tight_stretch": 1.35},
    },
    "tracker": {"low_hz": 60, "high_hz": 440, "lag_cost": 0.2, "jump_cost": 6.0},
}
_DECODING = {
    **{"posterior_scale": 0.35, "prior_scale": 0.7, "runners_up": 12, "gaussian_unit_weight": 1e-4},
    **{"neural_unit_weight": 0.02, "pause_weight": 0.05, "garbage_weight": 1e-4, "skip": 0.01},
}
_HEARING = {
    **{"steady_snr_db": 2.0, "least_seconds": 0.05, "faint": -6.0, "loud": -2.0, "voice_margin": 4},
    # These protect its clients from other sounds and other speech.
    **{"speech_frames": 8, "noisy_frames": 20, "noisy_db": 10.0, "sure": 0.8, "sound_frames": 5},
    **{"core_db": 7.0, "core_seconds": 0.1},
    "tones": {"low_hz": 330.0, "steps": 5, "drift": 0.0012, "range_db": 28.0, "alone_db": 10.0},
}
_SPOTTING = {"filler": 0.4, "reach": 8, "least_seconds": 0.15, "promising": 0.35, "rival_db": 10.0}
_SPOTTING |= {"fringe": 4, "echo_frames": 45, "echo_db": 7.0}
_CUTTING = {"slack": 2, "quiet_reach": 3, "hidden": 1.1, "gain_db": 35.0, "headroom_db": 15.0}
_CUTTING |= {"hopeless": -20.0}
_MEASURING = {
    **{"sharpness": 6.0, "word_states": 11, "word_frames": 40.0, "syllable_frames": 15.0},
    **{"quiet_share": 0.05, "unsteady_cepstra": 3, "slowest": 1.3, "frame_cap": 8.0, "neighbours": 5},
}
_FIELDS = (
    *("front_end", "units", "lexicon", "sound_network", "phone_network", "voice_networks", "embedder"),
    *("sound_space", "voice_space", "timbre_space", "embedder_space", "settings", "pupil", "voice_plda"),
    *("taught_plda", "cohort"),
)
_RIVALS, _WARPS, _SURE_PHRASE, _WRONG, _ADDED = [0.6, 0.2, 0.2], [0.88, 1.13], 4.8, 0.3, 0.2


def migrate(model: Node, read: ReadArray) -> None:
    def array(entry: Any) -> np.ndarray:
        return entry if isinstance(entry, np.ndarray) else read(entry)

    old = {name: model.pop(name) for name in list(model) if name != "speakers"}
    model["extractor"] = _extractor(old, array)
    model["calibration"] = {
        "transcriber": old["transcriber"],
        "passwords": {name: _fusion(each, array) for name, each in old["calibrations"].items()},
        "prompts": _prompts(old["prompting"]),
        "reliability": old["reliability"],
        "combination": old["combination"],
        "sure_phrase": _SURE_PHRASE,
    }


def _extractor(old: Node, array: Callable) -> Node:
    from picasso.formats.migration import graphs

    extractor, training = old["world"], old["training"]
    sounds = SoundNetwork.shipped(FrontEnd(**extractor["front_end"]))
    extractor["sound_network"] = sounds and {"graph": {"onnx": sounds.graph.onnx}}
    extractor["front_end"] |= _FRONT_END
    if phones := extractor["phone_network"]:
        graph = graphs.phones(phones["layers"], len(array(phones["log_priors"])), array)
        extractor["phone_network"] = {"graph": {"onnx": graph}, "log_priors": phones["log_priors"]}
    extractor["voice_networks"] = [
        {"graph": {"onnx": graphs.voice(n, array)}} for n in extractor["voice_networks"]
    ]
    if timbre := extractor["timbre_space"]:
        weights = array(timbre["weights"])
        if len(weights) != 1 or array(timbre["bias"]).any():
            raise SettingError("the timbre space is no linear map")
        extractor["timbre_space"] = {"mean": np.zeros(weights.shape[1], np.float32), "matrix": weights[0]}
    relevances = {name: value for name, value in training["adaptation"].items() if value is not None}
    takes = array(old["calibrations"][old["transcriber"]]["grid"]["takes"]).tolist()
    extractor["settings"] = {
        "decoding": _DECODING,
        "hearing": dict(_HEARING),
        "spotting": dict(_SPOTTING),
        "cutting": _CUTTING,
        "enrolling": {"relevances": relevances, "alpha": training["alpha"], "cohort_warps": _WARPS},
        "measuring": _MEASURING | {"experience_takes": takes},
    }
    return {name: extractor.get(name) for name in _FIELDS}


def _fusion(old: Node, array: Callable) -> Node:
    def check(each: Node) -> Node:
        weights = np.insert(array(each["weights"]), -1, each["experience"], axis=0)
        return {"measures": [*each["measures"], "experience"], "weights": weights}

    axes = [
        _axis("seconds", [0.25, 2.0], True),
        _axis(old["grid"]["noise"], array(old["grid"]["knots"]).tolist()),
    ]
    ratios = {name: {"checks": list(map(check, old[name])), "axes": axes} for name in ("speaker", "phrase")}
    return ratios | {"rivals": _RIVALS}


def _prompts(old: Node) -> Node:
    # The voice's terms were three scores, the same times a length, that length, a noise, and 1.
    *slopes, by_length, by_noise, offset = old["speaker"]
    corners = [
        [
            *(np.array(slopes[:3]) + length * np.array(slopes[3:])),
            offset + length * by_length + noise * by_noise,
        ]
        for noise in (2, 0)
        for length in np.log([1 / 5, 6 / 5])
    ]
    speaker = {
        "checks": [{"measures": ["speaker", "speaker_lead", "voice"], "weights": np.array(corners).T}],
        "axes": [_axis("words", [1.0, 6.0], True), _axis("snr_db", [5.0, 25.0])],
    }
    checks = [_plain(["every_word"], [1.0, -np.log(1 - _ADDED) if old["added"] else 0.0])]
    if old["added"]:
        checks.append(_plain(["most_unexplained", "most_surplus"], old["added"] - np.log([1, 1, _ADDED])))
    word = _plain(
        ["unexplained", "shortfall", "phrase", "phrase_lead", "speaker_lead"],
        [old["unexplained"], old["shortfall"], *old["word"]],
    )
    answer = {"speaker": speaker, "phrase": {"checks": checks}, "rivals": _RIVALS}
    return {"word": {"checks": [word]}, "answer": answer, "wrong": _WRONG}


def _axis(measure: str, knots: list[float], logarithmic: bool = False) -> Node:
    return {"measure": measure, "knots": knots, "logarithmic": logarithmic}


def _plain(measures: list[str], weights: Any) -> Node:
    return {"measures": measures, "weights": np.array(weights, np.float64)[:, None]}
