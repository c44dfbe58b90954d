"""From training speech to an `Extractor`, in cached stages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from threadpoolctl import threadpool_limits

from picasso.batch.cache import Cache, digest
from picasso.corpus import Utterance
from picasso.errors import SettingError
from picasso.features import FrontEnd
from picasso.networks.embedder import WeSpeaker
from picasso.networks.speech import PhoneNetwork, SoundNetwork, VoiceNetwork
from picasso.parallel import Workers
from picasso.training import inventories
from picasso.training.examples import TrainingSet, phone_network, voice_network
from picasso.training.inventories import Inventory
from picasso.training.labels import label_reel
from picasso.training.reel import record_reel, voices_of
from picasso.training.spaces import Spaces, fit_spaces
from picasso.training.speech import Spoken, analyse_speech, sample_of
from picasso.training.surroundings import Surroundings
from picasso.training.teaching import teach
from picasso.training.units import train_units
from picasso.world import Extractor, Lexicon, Units

# Frames for each Gaussian of the ALISP states, about five minutes. With more Gaussians the units fit only
# the voices that they have heard, and garbage takes the words of any other.
ALISP_FRAMES = 30_000
# With fewer speakers, a voice network only learns them by heart.
MIN_VOICES = 30
# A network takes at most one step for this many frames of the reel, so a small corpus trains quickly.
FRAMES_A_STEP = 800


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
    teacher: WeSpeaker | None = None  # without one there is no pupil
    noises: Sequence[Utterance] = ()
    responses: Sequence[Utterance] = ()  # impulse responses

    @property
    def has_networks(self) -> bool:
        return bool(self.phone_steps or self.voice_steps)


def train_extractor(
    corpora: Sequence[Sequence[Utterance]],
    plan: Plan,
    *,
    base: Extractor | None = None,
    workers: Workers,
    cache: Cache,
) -> Extractor:
    """Phones and words need transcripts, and the voice networks need speakers. ALISP units need neither.

    A `base` gets the new units, and keeps all else that does not rest on those which they replace.
    """
    if plan.teacher and len({u.speaker for u in chain(*corpora)} - {""}) < MIN_VOICES:
        raise SettingError(
            f"a teacher needs {MIN_VOICES} named speakers to teach on; add some", settings=["teacher"]
        )
    surroundings = Surroundings.of(list(chain(*corpora)), plan.noises, plan.responses)
    spoken = analyse_speech(
        sample_of(corpora), plan.front_end, crowd=surroundings.crowd, workers=workers, cache=cache
    )
    key = digest([(s.text, s.speaker, s.frames.cepstra[::50], s.copies[0].cepstra[::50]) for s in spoken])
    units = _units(spoken, key, plan, workers, cache)
    if base and base.best not in units:
        return replace(base, units=base.units | units)
    if base:
        extractor = replace(base, units=base.units | units, **vars(Spaces()))
    else:
        extractor = Extractor(plan.front_end, units, plan.lexicon, SoundNetwork.shipped(plan.front_end))
    if plan.has_networks:
        extractor = _with_networks(extractor, corpora, plan, surroundings, workers, cache)
    with threadpool_limits(1):
        spaces = cache.fetch("spaces", digest(key, extractor), Spaces, partial(fit_spaces, extractor, spoken))
    return replace(extractor, **vars(spaces))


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
    surroundings: Surroundings,
    workers: Workers,
    cache: Cache,
) -> Extractor:
    voices = voices_of(corpora)
    reel = record_reel(voices, plan.front_end, surroundings, workers=workers, cache=cache)
    given, most = (
        TrainingSet(reel, voices, plan.front_end, surroundings.crowd, cache),
        1 + len(reel.times) // FRAMES_A_STEP,
    )
    # The longest goes first, so that two workers finish together.
    tasks: dict[str, Callable[[TrainingSet], PhoneNetwork | VoiceNetwork]] = {}
    if plan.voice_steps and len({voice.speaker for voice in voices} - {""}) >= MIN_VOICES:
        if plan.teacher:
            given = replace(given, lessons=teach(reel, voices, plan.teacher, workers=workers, cache=cache))
            tasks["pupil"] = partial(voice_network, pupil=True, steps=min(plan.pupil_steps, most))
        tasks["speaker"] = partial(voice_network, pupil=False, steps=min(plan.voice_steps, most))
    if plan.phone_steps and (phones := extractor.units.get("hmm")):
        labels = label_reel(reel, voices, plan.front_end, phones, plan.lexicon, workers=workers, cache=cache)
        given = replace(given, labels=labels)
        tasks["phones"] = partial(
            phone_network, states=len(phones.mixtures), steps=min(plan.phone_steps, most)
        )
    trained: dict = dict(zip(tasks, workers.map(_run, given, tasks.values()), strict=True))
    return replace(
        extractor,
        phone_network=trained.get("phones"),
        voice_networks=(trained["speaker"],) if "speaker" in trained else (),
        pupil=trained.get("pupil"),
    )


def _run(given: TrainingSet, task: Callable) -> PhoneNetwork | VoiceNetwork:
    return task(given)
