"""What a training fitted and what it kept, told by comparing the new world model with its base."""

from dataclasses import dataclass

from picasso.engine.model import WorldModel

_UNITS = {"hmm": "phones", "alisp": "ALISP units", "words": "whole words"}
_VOICES = {
    "voice": "voice networks",
    "taught": "pupil of the teacher",
    "embedding": "outside network",
    "wide_embedding": "outside network at 16 kHz",
}


@dataclass(frozen=True)
class Report:
    fitted: list[str]
    kept: list[str]
    uncalibrated: list[str]  # the transcribers whose units are new, and whose calibration is not


def report(model: WorldModel, base: WorldModel | None) -> Report:
    """`model` must come straight from training: a part that was kept is then the very same object."""
    new, old = _parts(model), _parts(base) if base else {}
    kept = [name for name, part in new.items() if part is old.get(name)]
    stale = [
        name
        for name, label in _UNITS.items()
        if label in new
        and label not in kept
        and ("calibration" in kept or name not in model.calibration.passwords)
    ]
    return Report([name for name in new if name not in kept], kept, stale)


def _parts(model: WorldModel) -> dict[str, object]:
    extractor, calibration = model.extractor, model.calibration
    parts: dict[str, object] = {_UNITS.get(name, name): units for name, units in extractor.units.items()}
    parts |= {"sound network": extractor.sound_network, "phone network": extractor.phone_network}
    parts |= {_VOICES.get(name, f"voice network {name!r}"): voice for name, voice in extractor.voices.items()}
    parts["calibration"], parts["reliability network"] = calibration.passwords, calibration.reliability
    return {name: part for name, part in parts.items() if part}
