"""What each network learns from, and its cached stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from picasso.audio import RATE, simulate
from picasso.audio.recording import Samples
from picasso.batch.cache import Cache, digest
from picasso.features import FrontEnd
from picasso.networks.speech import PhoneNetwork, VoiceNetwork, network_input
from picasso.progress import track
from picasso.training.networks.augmentation import Augmenter, Harshness
from picasso.training.networks.crops import CORPUS_POWER, Crops
from picasso.training.networks.distillation import Lessons
from picasso.training.networks.examples import Examples, Talker
from picasso.world import GARBAGE, PAUSE

# Frames of utterances under two seconds, which are like passwords, are drawn twice as often.
SHORT_FRAMES = 200
# A line says nothing of the phones, but a little of the speaker.
FOR_PHONES = Harshness(noise=0.4, min_snr_db=0, colour=0.4, telephone=0.25, room=0.15)
FOR_VOICES = Harshness(noise=0.25, min_snr_db=3, colour=0.2, telephone=0.12, room=0.08)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    examples: Examples
    voices: Sequence[Talker]
    front_end: FrontEnd
    crowd: Samples
    cache: Cache
    lessons: Lessons | None = None
    labels: NDArray[np.int16] | None = None

    def key(self, *more: object) -> str:
        return digest(
            self.examples.passages, self.examples.inputs[::997], [v[:3] for v in self.voices], *more
        )

    def augmenter(self, harshness: Harshness) -> Augmenter:
        return Augmenter(self.front_end, self.crowd, harshness, np.random.default_rng(0))


def phone_network(given: TrainingSet, *, states: int, steps: int) -> PhoneNetwork:
    assert given.labels is not None
    labels = given.labels

    def train() -> PhoneNetwork:
        from picasso.training.networks.classifiers import Labelled, train_phone_network

        owners, _, lengths = given.examples.passages.T
        corpora = np.array([voice.corpus for voice in given.voices])[owners]
        chances = np.bincount(corpora, lengths)[corpora] ** (CORPUS_POWER - 1) * (
            1 + (lengths < SHORT_FRAMES)
        )
        rng = np.random.default_rng(0)
        sounds = [
            given.front_end.analyse(simulate.non_speech(3 * RATE // 2, rng)) for _ in range(1 + steps // 4)
        ]
        return train_phone_network(
            Labelled(given.examples.inputs, labels),
            np.repeat(chances, lengths),
            Labelled(
                np.concatenate([network_input(frames) for frames in sounds]),
                np.concatenate([np.where(frames.speech, GARBAGE, PAUSE) for frames in sounds]),
            ),
            given.augmenter(FOR_PHONES),
            states=states,
            steps=steps,
            track=partial(track, label="phone network"),
        )

    return given.cache.fetch("phone-network", given.key(labels[::97], states, steps), PhoneNetwork, train)


def voice_network(given: TrainingSet, *, pupil: bool, steps: int) -> VoiceNetwork:
    def train() -> VoiceNetwork:
        from picasso.training.networks.speakers import train_pupil, train_speaker_network

        crops, augment = Crops(given.examples, given.voices), given.augmenter(FOR_VOICES)
        if pupil and given.lessons:
            return train_pupil(
                crops, given.lessons, augment, steps=steps, track=partial(track, label="pupil")
            )
        shown = partial(track, label="speaker network")
        return train_speaker_network(crops, given.lessons, augment, steps=steps, track=shown)

    key = given.key(given.lessons and given.lessons.vectors[::97], pupil, steps)
    return given.cache.fetch("voice-network", key, VoiceNetwork, train)
