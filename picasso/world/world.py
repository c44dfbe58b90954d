"""Everything that is known of speech in general, and a recording as it hears it."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from picasso.audio import Recording
from picasso.errors import SettingError
from picasso.features import FRAMES_PER_SECOND, Frames, FrontEnd, widen
from picasso.hmm import Path, viterbi
from picasso.lazy import cached_property
from picasso.world.articulation import is_articulated
from picasso.world.layers import Layer
from picasso.world.network import VOICE_MARGIN, VOICE_STRIDE, PhoneNetwork, VoiceNetwork, network_input
from picasso.world.projection import Projection, unit_length
from picasso.world.transcribers import GaussianTranscriber, NeuralTranscriber, Transcriber
from picasso.world.units import GARBAGE, Units

Lexicon = dict[str, tuple[tuple[str, ...], ...]]

# Steady sounds have no pauses to stand out from.
MIN_SNR_DB = 2.0
MIN_SPEECH_SECONDS = 0.05
# In nepers from the level of speech: a frame counts as loud not at all, and in full.
_FAINT, _LOUD = -6.0, -2.0


@dataclass(frozen=True, eq=False)
class World:
    """Speaker-independent models, with the front end that they were trained on.

    `units` may hold "hmm" (phones), "alisp" and "words". With a phone network, the phones can also
    be decoded as "neural".
    """

    front_end: FrontEnd
    units: dict[str, Units]
    lexicon: Lexicon = field(default_factory=dict)  # what it was given beyond the CMU dictionary
    phone_network: PhoneNetwork | None = None
    voice_networks: tuple[VoiceNetwork, ...] = ()
    sound_space: Projection | None = None
    voice_space: Projection | None = None
    timbre_space: Layer | None = None

    def __post_init__(self) -> None:
        if not self.units.keys() & {"hmm", "alisp"}:
            raise SettingError("a world needs phones or ALISP units")
        if any(units.mixtures.dimensions != self.front_end.dimensions for units in self.units.values()):
            raise SettingError("the units were trained on another front end")
        if self.phone_network and len(self.phone_network.log_priors) != len(self.units["hmm"].mixtures):
            raise SettingError("the phone network was trained for other phones")
        bands, voices = self.front_end.filters, self.voice_networks
        if (self.phone_network and self.phone_network.layers[0].inputs != bands + 2) or not all(
            network.reads(bands) for network in voices
        ):
            raise SettingError("a network was trained on another front end")
        if self.sound_space and len(self.sound_space.mean) != self._states:
            raise SettingError("the sound space was fitted for other units")
        if voices and self.voice_space and len(self.voice_space.mean) != self._embedding_size:
            raise SettingError("the voice space was fitted for another network")
        space = self.timbre_space
        if voices and space and (space.inputs, space.stride) != (self._description_size, 1):
            raise SettingError("the timbre space was fitted for another network")

    @property
    def sound_size(self) -> int:
        """P, of `Take.sounds`."""
        return self.sound_space.matrix.shape[1] if self.sound_space else self._states

    @property
    def voice_size(self) -> int:
        """E, of `Take.voice`."""
        if not self.voice_networks:
            return 0
        return self.voice_space.matrix.shape[1] if self.voice_space else self._embedding_size

    @property
    def timbre_size(self) -> int:
        """H, of `Take.timbre`."""
        if not self.voice_networks:
            return 1
        return len(self.timbre_space.bias) if self.timbre_space else self._description_size

    @property
    def _embedding_size(self) -> int:
        return sum(len(network.output.bias) for network in self.voice_networks)

    @property
    def _description_size(self) -> int:
        return sum(network.layers[-1].inputs for network in self.voice_networks) + self.front_end.filters + 2

    @property
    def _states(self) -> int:
        return len(self.transcribers[self.best].units.mixtures)

    @cached_property
    def transcribers(self) -> dict[str, Transcriber]:
        """By name, the best first."""
        found: dict[str, Transcriber] = {}
        if self.phone_network:
            found["neural"] = NeuralTranscriber(self.units["hmm"], self.phone_network)
        names = [name for name in ("hmm", "alisp", "words") if name in self.units]
        return found | {name: GaussianTranscriber(self.units[name]) for name in names}

    @property
    def best(self) -> str:
        return next(iter(self.transcribers))

    def transcriber(self, name: str) -> Transcriber:
        if name not in self.transcribers:
            known = ", ".join(self.transcribers)
            raise SettingError(f"this world model has no transcriber {name!r}; choose from {known}")
        return self.transcribers[name]

    def hear(self, recording: Recording) -> "Take":
        return Take(self, self.front_end.analyse(recording.samples), recording.name)


class Take:
    """One recording's frames, and what the world makes of them. Each is worked out once, for all clients."""

    def __init__(self, world: World, frames: Frames, name: str = "take") -> None:
        self.world, self.frames, self.name = world, frames, name
        self._scores: dict[str, tuple[NDArray[np.float32], NDArray[np.float32]]] = {}
        self._free_paths: dict[str, Path] = {}
        self.latest_path: tuple[tuple, Path] | None = None  # kept by `Phrase.decode`

    def scores(self, transcriber: str) -> NDArray[np.float32]:
        """(T, M): each frame's log score under each state of the transcriber's units."""
        return self._score(transcriber)[0]

    def free_path(self, transcriber: str) -> Path:
        """The best path through any sequence of units."""
        if transcriber not in self._free_paths:
            loop = self.world.transcriber(transcriber).loop
            self._free_paths[transcriber] = viterbi(loop, self.scores(transcriber))
        return self._free_paths[transcriber]

    def transcription(self, transcriber: str) -> tuple[int, ...]:
        return self.world.transcriber(transcriber).units.spell(self.free_path(transcriber).states)

    @cached_property
    def softened(self) -> NDArray[np.float32]:
        """(T, M): the fourth root of the state posteriors, in which the runners-up count too.

        They describe a sound that no unit stands for, as in another language, by its neighbours.
        """
        return np.exp(np.maximum(self._score(self.world.best)[1], -40) / 4)

    @cached_property
    def sounds(self) -> NDArray[np.float32]:
        """(T, P): unit vectors that say what is said in each frame, and little of who says it."""
        space = self.world.sound_space
        return space(self.softened) if space else unit_length(self.softened)

    @cached_property
    def pause(self) -> NDArray[np.float32]:
        """(T,): the probability that each frame holds no speech."""
        return np.square(np.square(self.softened[:, : GARBAGE + 1])).sum(axis=1)

    @cached_property
    def loud_speech(self) -> NDArray[np.float64]:
        """(T,): how far each frame is both loud and like speech, from 0 to 1."""
        loudness = np.interp(np.log(np.exp(self.frames.spectrum).sum(axis=1)), (_FAINT, _LOUD), (0, 1))
        return loudness * self.frames.speech * (1 - self.pause)

    @cached_property
    def depth_db(self) -> float:
        """How far the bands fall below the level of speech while it lasts, on average.

        Noise fills those valleys, in as many bands as it masks. Unlike the SNR it needs no pauses, and a
        loud rumble that leaves most bands clear counts for little.
        """
        spectrum = np.sort(self.frames.spectrum[self.frames.speech], axis=0)
        return -10 / math.log(10) * float(spectrum[len(spectrum) // 10].mean())

    @cached_property
    def voice(self) -> NDArray[np.float32]:
        """(E,): a unit vector that says who speaks. It is empty if the world has no voice networks."""
        networks, space = self.world.voice_networks, self.world.voice_space
        if not networks:
            return np.zeros(0, np.float32)
        pairs = zip(networks, self._descriptions[0][:-1], strict=True)
        embedding = np.concatenate([unit_length(network.embed(heard)) for network, heard in pairs])
        return space(embedding) if space else unit_length(embedding)

    @cached_property
    def timbre(self) -> NDArray[np.float32]:
        """(T, H): how the voice networks hear each frame. Without them it is one column of 0."""
        if not self.world.voice_networks:
            return np.zeros((len(self.frames), 1), np.float32)
        (descriptions, rows), space = self._descriptions, self.world.timbre_space
        description = np.concatenate(descriptions, axis=1)
        return (space(description) if space else description)[rows]

    @cached_property
    def _descriptions(self) -> tuple[list[NDArray[np.float32]], NDArray[np.intp]]:
        """Each voice network's outputs for the speech, then their input; and each frame's row in them."""
        heard = widen(self.frames.speech, VOICE_MARGIN)
        inputs = network_input(self.frames)[heard]
        outputs = [network.describe(inputs) for network in self.world.voice_networks]
        places = np.maximum(np.cumsum(heard) - 1, 0)
        return [*outputs, inputs[::VOICE_STRIDE]], places * len(outputs[0]) // len(inputs)

    @cached_property
    def speech_seconds(self) -> float:
        """How long it is both loud and like speech."""
        if not len(self.frames) or self.frames.snr_db < MIN_SNR_DB:
            return 0.0
        return np.count_nonzero(self.frames.speech & (self.pause < 0.5)) / FRAMES_PER_SECOND

    @property
    def has_speech(self) -> bool:
        return self.speech_seconds >= MIN_SPEECH_SECONDS

    @cached_property
    def surely_speech(self) -> bool:
        """False for music and machines, but also for a rare breathy or very noisy word."""
        return self.has_speech and is_articulated(self.frames, self.pause)

    @cached_property
    def backwards(self) -> "Take":
        return Take(self.world, self.world.front_end.reverse(self.frames), self.name)

    def _score(self, transcriber: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        if transcriber not in self._scores:
            self._scores[transcriber] = self.world.transcriber(transcriber).scores(self.frames)
        return self._scores[transcriber]
