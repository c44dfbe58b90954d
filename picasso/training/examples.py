"""What each network learns from: the frames of training speech, their labels, and how often each is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from picasso.audio import RATE, simulate
from picasso.audio.recording import Samples
from picasso.batch.cache import Cache, digest
from picasso.features import FrontEnd, widen
from picasso.networks.speech import PhoneNetwork, VoiceNetwork, network_input
from picasso.progress import track
from picasso.training import inventories
from picasso.training.augmentation import Augmenter, Harshness
from picasso.training.inventories import Spoken
from picasso.training.speech import RECORDED, Speech, Version
from picasso.training.units import align_examples, carry_over
from picasso.world import GARBAGE, PAUSE, Lexicon, Units
from picasso.world.settings import Hearing

# The share of the phone network's frames that are synthetic sounds other than speech.
NON_SPEECH = 0.04
# Frames of utterances under two seconds, which are like passwords, are drawn twice as often.
SHORT_FRAMES = 200
# A line says nothing of the phones, but a little of the speaker.
FOR_PHONES = Harshness(noise=0.5, min_snr_db=0, colour=0.4, telephone=0.25, room=0.2)
FOR_VOICES = Harshness(noise=0.35, min_snr_db=3, colour=0.2, telephone=0.12, room=0.08)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """`spoken` is `speech` as the units were trained on it, and `key` is its digest."""

    speech: Sequence[Speech]
    spoken: Sequence[Spoken]
    front_end: FrontEnd
    lexicon: Lexicon
    crowd: Samples
    cache: Cache
    key: str


def phone_network(given: TrainingSet, *, phones: Units, steps: int) -> PhoneNetwork:
    def train() -> PhoneNetwork:
        from picasso.training.networks import train_phone_network

        inventory = inventories.phones(given.spoken, given.lexicon)
        assert inventory
        versions = {id(each.versions[RECORDED]): each.versions for each in given.speech}
        rng, lessons = np.random.default_rng(0), []
        for example, states in zip(inventory[1], align_examples(phones, inventory[1]), strict=True):
            if states is None:
                continue
            for version, frames in versions[id(example.frames)].items():
                labels = carry_over(states, example.frames, frames.times * version.speed)
                # Garbage among the phones is speech that the transcript missed. The network's is no speech.
                labels[labels == GARBAGE] = -1
                chance = _share(version) * (2 if len(example.frames) < SHORT_FRAMES else 1)
                lessons.append((network_input(frames).astype(np.float16), labels, chance))
        missing = NON_SPEECH * sum(len(labels) * chance for _, labels, chance in lessons)
        while missing > 0:
            frames = given.front_end.analyse(simulate.non_speech(3 * RATE // 2, rng))
            lessons.append(
                (network_input(frames).astype(np.float16), np.where(frames.speech, GARBAGE, PAUSE), 3)
            )
            missing -= 3 * len(frames)
        # A crop may run on into the next utterance, which must not give its own label away.
        inputs, labelled, chances = zip(*(lessons[n] for n in rng.permutation(len(lessons))), strict=True)
        return train_phone_network(
            np.concatenate(inputs),
            np.concatenate(labelled),
            np.repeat(chances, list(map(len, inputs))),
            Augmenter(given.front_end, given.crowd, FOR_PHONES, rng),
            states=len(phones.mixtures),
            steps=steps,
            track=partial(track, label="phone network"),
        )

    return given.cache.fetch("phone-network", digest(given.key, phones, steps), PhoneNetwork, train)


def voice_network(given: TrainingSet, *, seed: int, filters: bool, steps: int) -> VoiceNetwork:
    def train() -> VoiceNetwork:
        from picasso.training.networks import train_voice_network

        numbers: dict[tuple[str, float], int] = {}
        inputs, voices, chances = [], [], []
        for each in given.speech:
            for version, frames in each.versions.items() if each.utterance.speaker else ():
                inputs.append(
                    network_input(frames)[widen(frames.speech, Hearing.voice_margin)].astype(np.float16)
                )
                voices.append(numbers.setdefault((each.utterance.speaker, version.speed), len(numbers)))
                chances.append(len(inputs[-1]) * _share(version))
        return train_voice_network(
            inputs,
            np.array(voices),
            # A speaker with much speech is drawn more often, but far less than in proportion.
            np.array(chances) / np.bincount(voices, chances)[voices] ** 0.6,
            Augmenter(given.front_end, given.crowd, FOR_VOICES, np.random.default_rng(seed)),
            filters=filters,
            steps=steps,
            seed=seed,
            track=partial(track, label=f"voice network {seed + 1}"),
        )

    return given.cache.fetch("voice-network", digest(given.key, seed, filters, steps), VoiceNetwork, train)


def _share(version: Version) -> float:
    """A simulated call is drawn less often than its recording, since the augmenter adds to both."""
    return 0.4 if version.call else 0.6
