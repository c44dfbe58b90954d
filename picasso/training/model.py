"""`picasso train`: corpora to a calibrated world model."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain

from picasso.audio.recording import Samples
from picasso.batch.cache import Cache
from picasso.corpus import Corpus, Utterance
from picasso.corpus.public import refuse_eval_speakers
from picasso.engine.model import WorldModel
from picasso.errors import SettingError
from picasso.formats.earlier import with_raw_voices
from picasso.parallel import Workers
from picasso.scoring import BackEnd
from picasso.training.calibration.conditions import conditions
from picasso.training.calibration.fitting import passwords_for
from picasso.training.calibration.held_out import hold_out, of_passwords
from picasso.training.calibration.passwords import calibrate, in_proportion, measure_conditions
from picasso.training.calibration.prompts import calibrate_prompts
from picasso.training.calibration.words import cut_words
from picasso.training.extractor import Plan, train_extractor
from picasso.training.speech import crowd_of
from picasso.world import Extractor

# With fewer development speakers, a base model's calibration is better than a new one.
MIN_SPEAKERS_TO_RECALIBRATE = 8
# Where development trials are plenty, each transcriber but the first is calibrated on this part of them.
OTHER_TRANSCRIBERS = 0.4


def speaker_key(corpus: Corpus, utterance: Utterance) -> str:
    return f"{corpus.name}/{utterance.speaker}"


def speaker_keys(corpora: Sequence[Corpus]) -> set[str]:
    return {speaker_key(corpus, u) for corpus in corpora for u in corpus.values() if u.speaker}


def unheard(corpora: Sequence[Corpus], model: WorldModel) -> list[Corpus]:
    """Each corpus without the speakers that `model` was fitted on."""
    known = set(model.speakers)
    return [Corpus(c.name, (u for u in c.values() if speaker_key(c, u) not in known)) for c in corpora]


def training_part(corpus: Corpus) -> Corpus:
    """The `train` split, or everything in a corpus that has no splits."""
    refuse_eval_speakers(corpus)
    if not any(utterance.split for utterance in corpus.values()):
        return corpus
    if not (part := corpus.select(split="train")):
        raise SettingError(f"{corpus.name}: has splits, but none named train; mark the speakers to train on")
    return part


def train_model(
    corpora: Sequence[Corpus],
    plan: Plan,
    *,
    base: WorldModel | None = None,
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
        base = with_raw_voices(base)
        plan = replace(
            plan, front_end=base.extractor.front_end, phone_gaussians=0, phone_steps=0, voice_steps=0
        )
    if plan.has_networks and not find_spec("torch"):
        raise SettingError(
            "the networks need PyTorch; install the `train` extra, or leave them out",
            settings=["no_networks"],
        )
    development = hold_out(of_passwords(unheard(corpora, base)) if base else corpora, unseen=unseen)
    held = speaker_keys(development)
    if base and len(held) < MIN_SPEAKERS_TO_RECALIBRATE:
        development, held = [], set()
        if base.extractor.best == "alisp":
            raise SettingError(
                "the base model has only ALISP units, and new ones need a new calibration; "
                f"give {2 * MIN_SPEAKERS_TO_RECALIBRATE} new speakers who each say a text three times",
                settings=["base"],
            )
    if not (base or development):
        raise SettingError(
            "calibration needs at least 8 speakers who each say a text three times; "
            "fill in the columns speaker and text, or build on a trained model",
            settings=["from_scratch"],
        )

    names = {utterance.speaker for corpus in development for utterance in corpus.values()}
    others = [part for corpus in corpora if (part := [u for u in corpus.values() if u.speaker not in names])]
    if not others:
        raise SettingError("no speech is left to train on; add a corpus that is not held out")

    extractor, back_ends = train_extractor(others, plan, base=base, workers=workers, cache=cache)
    speakers = tuple(sorted(speaker_keys(corpora).union(base.speakers if base else ())))
    if base and not development:
        # The calibration that is kept was not fitted for the new ALISP units, so they cannot be the default.
        default = extractor.best if base.calibration.transcriber == "alisp" else base.calibration.transcriber
        return WorldModel(
            extractor, replace(base.calibration, transcriber=default, extractor_id=""), speakers
        )
    crowd = crowd_of(list(chain(*others)))
    model = calibrated(extractor, back_ends, development, speakers, crowd=crowd, workers=workers, cache=cache)
    if keep_held_out:
        return model
    everyone = [list(corpus.values()) for corpus in corpora]
    final, back_ends = train_extractor(everyone, plan, base=base, workers=workers, cache=cache)
    # There may have been too few speakers for voice networks before: the calibration knows nothing of those.
    return WorldModel(
        replace(final, voices={name: final.voices[name] for name in extractor.voices}),
        replace(model.calibration, back_ends={name: back_ends[name] for name in extractor.voices}),
        speakers,
    )


def calibrated(
    extractor: Extractor,
    back_ends: dict[str, BackEnd],
    development: Sequence[Corpus],
    speakers: tuple[str, ...],
    *,
    crowd: Samples,
    workers: Workers,
    cache: Cache,
) -> WorldModel:
    """`development` holds speakers whom `extractor` has never heard."""
    words = [cut_words(corpus, extractor, workers=workers, cache=cache) for corpus in development]
    trials = [
        replace(condition, cut=cut is not corpus)
        for corpus, cut in zip(development, words, strict=True)
        for condition in conditions(cut)
    ]
    if not trials:
        raise SettingError("no held-out speaker repeats a word that can be cut out; add takes of short texts")
    start = passwords_for(back_ends)
    measured = {
        name: measure_conditions(
            extractor,
            back_ends,
            in_proportion(trials, part=1 if name == extractor.best else OTHER_TRANSCRIBERS),
            start.reads,
            [name],
            crowd=crowd,
            workers=workers,
            cache=cache,
        )
        for name in extractor.transcribers
    }
    model = WorldModel(extractor, replace(calibrate(measured, start), back_ends=back_ends), speakers)
    return calibrate_prompts(model, words, crowd=crowd, workers=workers, cache=cache)
