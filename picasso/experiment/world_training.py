"""From training speech to a `World`, in cached stages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from picasso.audio import RATE, simulate
from picasso.experiment.cache import Cache, digest
from picasso.experiment.spaces import Spaces, fit_spaces
from picasso.experiment.speech import CALLED, FOR_NETWORKS, RECORDED, Speech, Version
from picasso.features import FrontEnd
from picasso.parallel import Workers
from picasso.progress import track
from picasso.world import GARBAGE, PAUSE, Lexicon, Units, World, inventories
from picasso.world.inventories import Inventory, Spoken
from picasso.world.network import PhoneNetwork, VoiceNetwork, network_input
from picasso.world.unit_training import align_examples, carry_over, train_units

# The share of the phone network's frames that are synthetic sounds other than speech.
NON_SPEECH = 0.04
# With fewer speakers, a voice network only learns them by heart.
MIN_VOICES = 30


@dataclass(frozen=True)
class WorldPlan:
    """What to train. A kind of unit with 0 Gaussians, or a network with 0 steps, is left out."""

    front_end: FrontEnd = field(default_factory=FrontEnd)
    lexicon: Lexicon = field(default_factory=dict)
    phone_gaussians: int = 16
    alisp_gaussians: int = 16
    word_gaussians: int = 8
    phone_steps: int = 4000
    voice_steps: int = 6000

    @property
    def versions(self) -> tuple[Version, ...]:
        return FOR_NETWORKS if self.phone_steps or self.voice_steps else (RECORDED, CALLED)


def train_world(speech: Sequence[Speech], plan: WorldPlan, *, workers: Workers, cache: Cache) -> World:
    """Phones and words need transcripts, and the voice network needs speakers. ALISP units need neither."""
    spoken = [
        Spoken(each.utterance.text, each.utterance.speaker, each.versions[RECORDED], (each.versions[CALLED],))
        for each in speech
    ]
    key = digest([(s.text, s.speaker, s.frames.cepstra[::50], s.copies[0].cepstra[::50]) for s in spoken])
    kinds: dict[str, tuple[int, Callable[[], Inventory | None]]] = {
        "hmm": (plan.phone_gaussians, partial(inventories.phones, spoken, plan.lexicon)),
        "alisp": (plan.alisp_gaussians, partial(inventories.alisp, spoken)),
        "words": (plan.word_gaussians, partial(inventories.words, spoken)),
    }
    units: dict[str, Units] = {}
    for name, (gaussians, choose) in kinds.items():
        if gaussians:
            train = partial(_train_kind, name, choose, gaussians, workers)
            units |= cache.fetch(name, digest(key, gaussians, plan.lexicon), dict[str, Units], train)

    voices = len({each.utterance.speaker for each in speech} - {""})
    tasks = {
        _voice_network: plan.voice_steps and voices >= MIN_VOICES,
        _phone_network: plan.phone_steps and "hmm" in units,
    }
    wanted = [task for task, needed in tasks.items() if needed]
    materials = _Materials(speech, spoken, units, plan, cache, key)
    networks: dict[Callable, Any] = dict(zip(wanted, workers.map(_run, materials, wanted), strict=True))
    world = World(
        plan.front_end, units, plan.lexicon, networks.get(_phone_network), networks.get(_voice_network)
    )
    with threadpool_limits(1):
        spaces = cache.fetch("spaces", digest(key, world), Spaces, partial(fit_spaces, world, speech))
    return replace(world, sound_space=spaces.sound, voice_space=spaces.voice, timbre_space=spaces.timbre)


def _train_kind(
    name: str, choose: Callable[[], Inventory | None], gaussians: int, workers: Workers
) -> dict[str, Units]:
    inventory = choose()
    if not inventory:
        return {}
    return {name: train_units(*inventory, gaussians=gaussians, workers=workers, label=f"units ({name})")}


@dataclass(frozen=True)
class _Materials:
    speech: Sequence[Speech]
    spoken: Sequence[Spoken]
    units: dict[str, Units]
    plan: WorldPlan
    cache: Cache
    key: str


def _run(materials: _Materials, task: Callable) -> PhoneNetwork | VoiceNetwork:
    return task(materials)


def _phone_network(given: _Materials) -> PhoneNetwork:
    phones, plan = given.units["hmm"], given.plan

    def train() -> PhoneNetwork:
        from picasso.world.network_training import train_phone_network

        inventory = inventories.phones(given.spoken, plan.lexicon)
        assert inventory
        versions = {id(each.versions[RECORDED]): each.versions for each in given.speech}
        inputs, labels = [], []
        for example, states in zip(inventory[1], align_examples(phones, inventory[1]), strict=True):
            if states is None:
                continue
            for version, frames in versions[id(example.frames)].items():
                inputs.append(network_input(frames).astype(np.float16))
                labels.append(carry_over(states, example.frames, frames.times * version.speed))
        # Garbage among the phones is speech that the transcript missed. The network's garbage is not speech.
        labels = [np.where(states == GARBAGE, -1, states) for states in labels]
        rng, missing = np.random.default_rng(0), NON_SPEECH * sum(map(len, labels))
        while missing > 0:
            sound = simulate.non_speech(3 * RATE // 2, rng)
            if rng.random() < 0.6:
                sound = simulate.another_call(sound, simulate.coloured_noise(len(sound), rng), rng)
            frames = plan.front_end.analyse(sound)
            inputs.append(network_input(frames).astype(np.float16))
            labels.append(np.where(frames.speech, GARBAGE, PAUSE))
            missing -= len(frames)
        return train_phone_network(
            np.concatenate(inputs),
            np.concatenate(labels),
            states=len(phones.mixtures),
            steps=plan.phone_steps,
            track=partial(track, label="phone network"),
        )

    return given.cache.fetch(
        "phone-network", digest(given.key, phones, plan.phone_steps), PhoneNetwork, train
    )


def _voice_network(given: _Materials) -> VoiceNetwork:
    steps = given.plan.voice_steps

    def train() -> VoiceNetwork:
        from picasso.world.network_training import train_voice_network

        numbers: dict[tuple[str, float], int] = {}
        inputs, voices = [], []
        for each in given.speech:
            for version, frames in each.versions.items() if each.utterance.speaker else ():
                inputs.append(network_input(frames).astype(np.float16))
                voices.append(numbers.setdefault((each.utterance.speaker, version.speed), len(numbers)))
        progress = partial(track, label="voice network")
        return train_voice_network(inputs, np.array(voices), steps=steps, track=progress)

    return given.cache.fetch("voice-network", digest(given.key, steps), VoiceNetwork, train)
