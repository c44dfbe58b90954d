"""Until world model 4, an extractor projected each vector itself, and its clients hold the result."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from picasso.engine.model import WorldModel
from picasso.errors import SettingError
from picasso.networks.embedder import Embedder
from picasso.networks.projection import Projection, compared_in, unit_length
from picasso.networks.speech import VOICE_STRIDE, VoiceNetwork
from picasso.world import Take
from picasso.world.voices import FrameVoice, SampleVoice, Speech, Vector, Voice


@dataclass(frozen=True, eq=False)
class ProjectedVoice(Voice):
    """Its networks' vectors side by side, in its `space`. With no network it has none."""

    networks: tuple[VoiceNetwork, ...]
    outside: Embedder | None
    space: Projection | None
    with_content: bool  # whether the space also reads the speech's content
    timbre_space: Projection | None

    def vector(self, speech: Speech) -> Vector | None:
        if self.outside:
            return _projected(
                self.space, self.outside.embed(*speech.voiced_samples(self.outside.rate)).vector
            )
        if not self.networks:
            return None
        vector = self._heard(cast(Take, speech))[0]
        return _projected(
            self.space, np.concatenate([vector, speech.content]) if self.with_content else vector
        )

    def tracks(self, speech: Speech) -> dict[str, NDArray[np.float32]]:
        """The `timbre` is how the networks hear each frame."""
        if not self.timbre_space:
            return {}
        rows, places = self._heard(take := cast(Take, speech))[1], np.cumsum(take.voiced)
        _check(self.timbre_space, rows)
        return {"timbre": self.timbre_space(rows)[np.maximum(places - 1, 0) * len(rows) // places[-1]]}

    @property
    def needs_audio(self) -> bool:
        return self.outside is not None

    def _heard(self, take: Take) -> tuple[Vector, NDArray[np.float32]]:
        if self not in take.derived:
            heard = [network.embed(take.voiced_inputs) for network in self.networks]
            rows = [each.frames for each in heard if each.frames is not None]
            take.derived[self] = (
                np.concatenate([np.zeros(0, np.float32), *(unit_length(each.vector) for each in heard)]),
                np.concatenate([*rows, take.voiced_inputs[::VOICE_STRIDE]], axis=1),
            )
        return take.derived[self]


def with_raw_voices(model: WorldModel) -> WorldModel:
    """For new clients: the same ratios, with each projection that can move moved into its back end."""
    calibration, voices, back_ends = model.calibration, dict(model.extractor.voices), {}
    reads = {*calibration.prompts.answer.reads}.union(
        *(each.reads for each in calibration.passwords.values())
    )
    for name, voice in model.extractor.voices.items():
        back_ends[name] = calibration.back_ends[name]
        if not isinstance(voice, ProjectedVoice):
            continue
        if voice.outside or (len(voice.networks) == 1 and voice.with_content):
            voices[name] = SampleVoice(voice.outside) if voice.outside else FrameVoice(voice.networks[0])
            back_ends[name] = replace(back_ends[name], space=voice.space)
        elif not voice.networks and not reads & {name, f"{name}_ratio"}:
            del voices[name], back_ends[name]
    if voices == model.extractor.voices:
        return model
    extractor = replace(model.extractor, voices=voices)
    return WorldModel(extractor, replace(calibration, back_ends=back_ends), model.speakers)


def _projected(space: Projection | None, vector: Vector) -> Vector:
    _check(space, vector)
    return compared_in(space, vector)


def _check(space: Projection | None, vectors: NDArray) -> None:
    if space and vectors.shape[-1:] != space.mean.shape:
        raise SettingError("a space was fitted for other units or another network")
