"""From training speech to an `Extractor`, in cached stages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from picasso.batch.cache import Cache, digest
from picasso.corpus import Utterance
from picasso.engine.model import WorldModel
from picasso.errors import SettingError
from picasso.features import FrontEnd
from picasso.networks.embedder import Embedder
from picasso.networks.projection import Projection
from picasso.networks.speech import PhoneNetwork, SoundNetwork, VoiceNetwork
from picasso.parallel import Workers
from picasso.scoring import BackEnd
from picasso.training.calibration.back_ends import fit_back_ends
from picasso.training.networks.channels import Channels
from picasso.training.networks.distillation import teach
from picasso.training.networks.examples import make_examples, talkers_of
from picasso.training.networks.phone_labels import label_phones
from picasso.training.networks.stages import TrainingSet, phone_network, voice_network
from picasso.training.speech import Spoken, analyse_speech, sample_of
from picasso.training.units import inventories
from picasso.training.units.estimation import train_units
from picasso.training.units.inventories import Inventory
from picasso.world import Extractor, Lexicon, Take, Units
from picasso.world.voices import FrameVoice

# Frames for each Gaussian of the ALISP states, about five minutes. With more Gaussians the units fit only
# the voices that they have heard, and garbage takes the words of any other.
ALISP_FRAMES = 30_000
# With fewer speakers, a voice network only learns them by heart.
MIN_VOICES = 30
# A network takes at most one step for this many frames of the examples, so a small corpus trains quickly.
FRAMES_A_STEP = 800
SOUND_DIMENSIONS = 48


@dataclass(frozen=True)
class Plan:
    """What to train. A kind of unit with 0 Gaussians, or a network with 0 steps, is left out."""

    front_end: FrontEnd = field(default_factory=FrontEnd)
    lexicon: Lexicon = field(default_factory=dict)
    phone_gaussians: int = 16
    alisp_gaussians: int = 16
    word_gaussians: int = 8
    phone_steps: int = 4000
    voice_steps: int = 3800
    pupil_steps: int = 5000
    teacher: Embedder | None = None  # without one there is no pupil
    noises: Sequence[Utterance] = ()
    responses: Sequence[Utterance] = ()  # impulse responses

    @property
    def has_networks(self) -> bool:
        return bool(self.phone_steps or self.voice_steps)


def train_extractor(
    corpora: Sequence[Sequence[Utterance]],
    plan: Plan,
    *,
    base: WorldModel | None = None,
    workers: Workers,
    cache: Cache,
) -> tuple[Extractor, dict[str, BackEnd]]:
    """Phones and words need transcripts, and the voice networks need speakers. ALISP units need neither.

    A `base` gets the new units, and keeps all else that does not rest on those which they replace.
    """
    if plan.teacher and len({u.speaker for u in chain(*corpora)} - {""}) < MIN_VOICES:
        raise SettingError(
            f"a teacher needs {MIN_VOICES} named speakers to teach on; add some", settings=["teacher"]
        )
    channels = Channels.of(list(chain(*corpora)), plan.noises, plan.responses)
    spoken = analyse_speech(
        sample_of(corpora), plan.front_end, crowd=channels.crowd, workers=workers, cache=cache
    )
    key = digest([(s.text, s.speaker, s.frames.cepstra[::50], s.copies[0].cepstra[::50]) for s in spoken])
    units = _units(spoken, key, plan, workers, cache)
    back_ends = base.calibration.back_ends if base else {}
    if base and base.extractor.best not in units:
        return replace(base.extractor, units=base.extractor.units | units), back_ends
    if base:
        extractor = replace(base.extractor, units=base.extractor.units | units, sound_space=None)
    else:
        extractor = Extractor(plan.front_end, units, plan.lexicon, SoundNetwork.shipped(plan.front_end))
    if plan.has_networks:
        extractor = _with_networks(extractor, corpora, plan, channels, workers, cache)
    with threadpool_limits(1):
        key = digest(key, extractor)
        space = cache.fetch("sound-space", key, Projection, partial(_sound_space, extractor, spoken))
        fitted = cache.fetch("back-ends", key, dict[str, BackEnd], partial(fit_back_ends, extractor, spoken))
    return replace(extractor, sound_space=space), back_ends | fitted


def _sound_space(extractor: Extractor, speech: Sequence[Spoken]) -> Projection:
    """The principal directions of the frames of utterances that are about as short as passwords."""
    longest = max(200, np.median([len(each.frames) for each in speech]))
    short = [each for each in speech if len(each.frames) <= longest]
    takes = (Take(extractor, each.frames) for each in short[:: 1 + len(short) // 1000])
    return Projection.principal(
        np.concatenate([t.softened[t.frames.speech] for t in takes]), SOUND_DIMENSIONS
    )


def _units(
    spoken: Sequence[Spoken], key: str, plan: Plan, workers: Workers, cache: Cache
) -> dict[str, Units]:
    affordable = max(1, sum(len(s.frames) for s in spoken) // ALISP_FRAMES)
    kinds: dict[str, tuple[int, Callable[[], Inventory | None]]] = {
        "hmm": (plan.phone_gaussians, partial(inventories.phones, spoken, plan.lexicon)),
        "alisp": (min(plan.alisp_gaussians, affordable), partial(inventories.alisp, spoken)),
        "words": (plan.word_gaussians, partial(inventories.words, spoken)),
    }
    units: dict[str, Units] = {}
    for name, (gaussians, choose) in kinds.items():
        if gaussians:
            train = partial(_train_kind, name, choose, gaussians, workers)
            units |= cache.fetch(name, digest(key, gaussians, plan.lexicon), dict[str, Units], train)
    return units


def _train_kind(
    name: str, choose: Callable[[], Inventory | None], gaussians: int, workers: Workers
) -> dict[str, Units]:
    inventory = choose()
    if not inventory:
        return {}
    return {name: train_units(*inventory, gaussians=gaussians, workers=workers, label=f"units ({name})")}


def _with_networks(
    extractor: Extractor,
    corpora: Sequence[Sequence[Utterance]],
    plan: Plan,
    channels: Channels,
    workers: Workers,
    cache: Cache,
) -> Extractor:
    voices = talkers_of(corpora)
    examples = make_examples(voices, plan.front_end, channels, workers=workers, cache=cache)
    given = TrainingSet(examples, voices, plan.front_end, channels.crowd, cache)
    most = 1 + len(examples.times) // FRAMES_A_STEP
    # The longest goes first, so that two workers finish together.
    tasks: dict[str, Callable[[TrainingSet], PhoneNetwork | VoiceNetwork]] = {}
    if plan.voice_steps and len({voice.speaker for voice in voices} - {""}) >= MIN_VOICES:
        if plan.teacher:
            given = replace(
                given, lessons=teach(examples, voices, plan.teacher, workers=workers, cache=cache)
            )
            tasks["taught"] = partial(voice_network, pupil=True, steps=min(plan.pupil_steps, most))
        tasks["voice"] = partial(voice_network, pupil=False, steps=min(plan.voice_steps, most))
    if plan.phone_steps and (phones := extractor.units.get("hmm")):
        labels = label_phones(
            examples, voices, plan.front_end, phones, plan.lexicon, workers=workers, cache=cache
        )
        given = replace(given, labels=labels)
        tasks["phones"] = partial(
            phone_network, states=len(phones.mixtures), steps=min(plan.phone_steps, most)
        )
    trained: dict = dict(zip(tasks, workers.map(_run, given, tasks.values()), strict=True))
    heard_by = {name: FrameVoice(trained[name]) for name in ("voice", "taught") if name in trained}
    return replace(extractor, phone_network=trained.get("phones"), voices=dict(heard_by))


def _run(given: TrainingSet, task: Callable) -> PhoneNetwork | VoiceNetwork:
    return task(given)
