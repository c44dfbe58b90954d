"""`picasso train`: corpora to a calibrated world model."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from importlib.util import find_spec

from picasso.client import Training
from picasso.corpus import Corpus, Utterance
from picasso.errors import SettingError
from picasso.experiment.cache import Cache
from picasso.experiment.calibrating import calibrate, measure_conditions
from picasso.experiment.development import conditions, hold_out
from picasso.experiment.prompting import calibrate_prompts
from picasso.experiment.speech import Speech, analyse_speech, crowd_of
from picasso.experiment.world_training import WorldPlan, train_world
from picasso.parallel import Workers
from picasso.verifier import WorldModel
from picasso.world import World

# With fewer development speakers, a base model's calibration is better than a new one.
MIN_SPEAKERS_TO_RECALIBRATE = 8


def speaker_key(corpus: Corpus, utterance: Utterance) -> str:
    return f"{corpus.name}/{utterance.speaker}"


def training_part(corpus: Corpus) -> Corpus:
    """The `train` split, or everything in a corpus that has no splits."""
    if not any(utterance.split for utterance in corpus.values()):
        return corpus
    if not (part := corpus.select(split="train")):
        raise SettingError(f"{corpus.name}: has splits, but none named train; mark the speakers to train on")
    return part


def train_model(
    corpora: Sequence[Corpus],
    plan: WorldPlan,
    *,
    base: WorldModel | None = None,
    training: Training | None = None,
    unseen: Collection[str] = (),
    keep_held_out: bool = False,
    workers: Workers,
    cache: Cache,
) -> WorldModel:
    """Train without some speakers, calibrate on those, and then train on everyone with that calibration.

    With a `base`, its phones and networks are kept, and only ALISP units and words are learned. Its
    calibration is kept too, unless there are enough new speakers who repeat a text. The corpora named
    in `unseen` are held out whole, so the calibration meets words that the units have never heard.
    `keep_held_out` skips the last step, and leaves the held-out speakers free for experiments.
    """
    if base:
        plan = replace(plan, front_end=base.world.front_end, phone_gaussians=0, phone_steps=0, voice_steps=0)
    if (plan.phone_steps or plan.voice_steps) and not find_spec("torch"):
        raise SettingError("the networks need PyTorch; install the `train` extra, or give --no-networks")
    training = training or (base.training if base else Training())
    known = set(base.speakers if base else ())
    fresh = [Corpus(c.name, (u for u in c.values() if speaker_key(c, u) not in known)) for c in corpora]
    development = hold_out(fresh, unseen=unseen)
    held = {speaker_key(corpus, u) for corpus in development for u in corpus.values()}
    if base and len(held) < MIN_SPEAKERS_TO_RECALIBRATE:
        development, held = [], set()
    if not (base or development):
        raise SettingError(
            "calibration needs at least 8 speakers who each say a text three times; "
            "fill in the columns speaker and text, or leave out --from-scratch"
        )

    keys = {u: speaker_key(corpus, u) for corpus in corpora for u in corpus.values()}
    if not (others := [utterance for utterance, key in keys.items() if key not in held]):
        raise SettingError("no speech is left to train on; add a corpus that is not held out")
    crowd = crowd_of(others)
    speech = analyse_speech(
        list(keys), plan.front_end, plan.versions, crowd=crowd, workers=workers, cache=cache
    )

    def world_of(part: Sequence[Speech]) -> World:
        world = train_world(part, plan, crowd=crowd, workers=workers, cache=cache)
        return replace(base.world, units=base.world.units | world.units) if base else world

    world = world_of([each for each in speech if keys[each.utterance] not in held])
    speakers = tuple(sorted(known | {key for utterance, key in keys.items() if utterance.speaker}))
    if base and not development:
        return replace(base, world=world, transcriber="alisp", speakers=speakers)
    trials = [condition for corpus in development for condition in conditions(corpus)]
    measured = measure_conditions(world, training, trials, crowd=crowd, workers=workers, cache=cache)
    model = replace(calibrate(world, training, measured), speakers=speakers)
    model = calibrate_prompts(model, development, crowd=crowd, workers=workers, cache=cache)
    if keep_held_out:
        return model
    final = world_of(speech)
    # Too few speakers for a voice network before, and enough now: the calibration knows nothing of it.
    return replace(model, world=final if world.voice_networks else replace(final, voice_networks=()))
