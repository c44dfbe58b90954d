"""From training speech to a `Extractor`, in cached stages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from threadpoolctl import threadpool_limits

from picasso.audio.recording import Samples
from picasso.batch.cache import Cache, digest
from picasso.features import FrontEnd
from picasso.networks.speech import PhoneNetwork, SoundNetwork, VoiceNetwork
from picasso.parallel import Workers
from picasso.training import inventories
from picasso.training.examples import TrainingSet, phone_network, voice_network
from picasso.training.inventories import Inventory, Spoken
from picasso.training.spaces import Spaces, fit_spaces
from picasso.training.speech import CALLED, FOR_NETWORKS, RECORDED, Speech, Version
from picasso.training.units import train_units
from picasso.world import Extractor, Lexicon, Units

# Whether each voice network starts with filters, and its share of `voice_steps`: a step without them is
# quicker. On a few hundred speakers, several brief and unlike networks do better than one long one.
VOICE_NETWORKS = ((True, 1.0), (False, 1.4), (True, 1.0))
# Frames for each Gaussian of the ALISP states, about five minutes. With more Gaussians the units fit only
# the voices that they have heard, and garbage takes the words of any other.
ALISP_FRAMES = 30_000
# With fewer speakers, a voice network only learns them by heart.
MIN_VOICES = 30


@dataclass(frozen=True)
class Plan:
    """What to train. A kind of unit with 0 Gaussians, or a network with 0 steps, is left out."""

    front_end: FrontEnd = field(default_factory=FrontEnd)
    lexicon: Lexicon = field(default_factory=dict)
    phone_gaussians: int = 16
    alisp_gaussians: int = 16
    word_gaussians: int = 8
    phone_steps: int = 4000
    voice_steps: int = 2800

    @property
    def versions(self) -> tuple[Version, ...]:
        return FOR_NETWORKS if self.phone_steps or self.voice_steps else (RECORDED, CALLED)


def train_extractor(
    speech: Sequence[Speech], plan: Plan, *, crowd: Samples, workers: Workers, cache: Cache
) -> Extractor:
    """Phones and words need transcripts, and the voice networks need speakers. ALISP units need neither."""
    spoken = [
        Spoken(each.utterance.text, each.utterance.speaker, each.versions[RECORDED], (each.versions[CALLED],))
        for each in speech
    ]
    key = digest([(s.text, s.speaker, s.frames.cepstra[::50], s.copies[0].cepstra[::50]) for s in spoken])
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

    given = TrainingSet(speech, spoken, plan.front_end, plan.lexicon, crowd, cache, key)
    tasks: list[Callable[[TrainingSet], PhoneNetwork | VoiceNetwork]] = []
    if plan.phone_steps and "hmm" in units:
        tasks.append(partial(phone_network, phones=units["hmm"], steps=plan.phone_steps))
    if plan.voice_steps and len({each.utterance.speaker for each in speech} - {""}) >= MIN_VOICES:
        tasks += (
            partial(voice_network, seed=seed, filters=filters, steps=round(share * plan.voice_steps))
            for seed, (filters, share) in enumerate(VOICE_NETWORKS)
        )
    networks = list(workers.map(_run, given, tasks))
    phones = next((each for each in networks if isinstance(each, PhoneNetwork)), None)
    voices = tuple(each for each in networks if isinstance(each, VoiceNetwork))
    extractor = Extractor(
        plan.front_end, units, plan.lexicon, SoundNetwork.shipped(plan.front_end), phones, voices
    )
    with threadpool_limits(1):
        spaces = cache.fetch("spaces", digest(key, extractor), Spaces, partial(fit_spaces, extractor, speech))
    return replace(extractor, sound_space=spaces.sound, voice_space=spaces.voice, timbre_space=spaces.timbre)


def _train_kind(
    name: str, choose: Callable[[], Inventory | None], gaussians: int, workers: Workers
) -> dict[str, Units]:
    inventory = choose()
    if not inventory:
        return {}
    return {name: train_units(*inventory, gaussians=gaussians, workers=workers, label=f"units ({name})")}


def _run(given: TrainingSet, task: Callable) -> PhoneNetwork | VoiceNetwork:
    return task(given)
